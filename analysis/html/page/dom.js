// Builds elements. Text only ever becomes a text node or an attribute's value, and is never parsed.

/** Control codes, and the marks that break a line or reorder it. */
// eslint-disable-next-line no-control-regex
const STEERING = /[\u0000-\u0008\u000a-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/**
 * Shows such characters as their bytes, as the terminal's reports do.
 * @param {string} text
 */
export function printable(text) {
    return text.replace(STEERING, character =>
        Array.from(
            new TextEncoder().encode(character),
            byte => `\\x${byte.toString(16).padStart(2, '0')}`,
        ).join(''),
    );
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function append(parent, content) {
    if (Array.isArray(content)) content.forEach(part => append(parent, part));
    else if (content) parent.append(typeof content === 'string' ? printable(content) : content);
}

/**
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
    parent.replaceChildren();
    append(parent, content);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content} content
 */
function furnish(element, attributes, content) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function') element.addEventListener(name, value);
        else if (value !== null && value !== undefined && value !== false)
            element.setAttribute(name, printable(String(value)));
    }
    append(element, content);
    return element;
}

/**
 * An attribute whose value is a function is a listener. `data-key` names a control across redraws.
 * @param {string} tag with classes, as in "p.note"
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function html(tag, attributes = {}, ...content) {
    const [name, ...classes] = tag.split('.');
    return furnish(document.createElement(name), {class: classes.join(' ') || null, ...attributes}, content);
}

/**
 * As html().
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
    const [name, ...classes] = tag.split('.');
    return furnish(
        document.createElementNS('http://www.w3.org/2000/svg', name),
        {class: classes.join(' ') || null, ...attributes},
        content,
    );
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Content[]} content */
export function note(...content) {
    return html('p.note', {}, content);
}

/**
 * A list of terms; one without a value is left out.
 * @param {[string, Content][]} entries
 */
export function terms(entries) {
    return html(
        'dl',
        {},
        entries.map(([term, value]) => value && [html('dt', {}, term), html('dd', {}, value)]),
    );
}

/**
 * @param {string} key
 * @param {Content} label
 * @param {() => void} click
 * @param {Attributes} attributes
 */
export function button(key, label, click, attributes = {}) {
    return html('button', {type: 'button', 'data-key': key, click, ...attributes}, label);
}

/**
 * @template T
 * @param {string} key
 * @param {string} label
 * @param {[T, string][]} options values and their names
 * @param {T} current
 * @param {(value: T) => void} pick
 */
export function menu(key, label, options, current, pick) {
    const change = (/** @type {{target: HTMLSelectElement}} */ event) =>
        pick(options[event.target.selectedIndex][0]);
    return html(
        'label.menu',
        {},
        html('span', {}, label),
        html(
            'select',
            {'data-key': key, change},
            options.map(([value, name]) => html('option', {selected: value === current}, name)),
        ),
    );
}
