// Tables that sort by any column, and the bars in their cells.
import {localityColour} from './colours.js';
import {button, fill, html} from './dom.js';
import {LOCALITIES} from './tally.js';
import {withTip} from './tips.js';
import {count, percent} from './words.js';

const FIRST_ROWS = 10;

/**
 * A column without `value` does not sort. One of `text` sorts upwards first, and one of numbers downwards.
 * @template Item
 * @typedef {{title: string, text?: boolean, value?: (item: Item) => number | string | null,
 *            cell: (item: Item) => Content}} Column
 */

/** @type {Map<string, {title: string, falling: boolean, whole: boolean}>} */
const tableStates = new Map();

/**
 * Unknown values come last, either way.
 * @param {any} a
 * @param {any} b
 * @param {boolean} falling
 */
function compareValues(a, b, falling) {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === 'string' ? a.localeCompare(b, 'en', {numeric: true}) : a - b;
    return falling ? -order : order;
}

/**
 * @template Item
 * @param {string} name unique in the page
 * @param {(Column<Item> | false)[]} wanted
 * @param {Item[]} items
 * @param {{order?: string, chosen?: (item: Item) => boolean}} options `order` is the title to sort by at
 *     first
 */
export function sortableTable(name, wanted, items, {order = '', chosen = () => false} = {}) {
    // A column in which nothing is known is left out.
    const isBlank = (/** @type {Column<Item>} */ column) => items.every(item => !column.cell(item));
    const columns = wanted.flatMap(column => (column && !isBlank(column) ? column : []));
    const holder = html('div', {id: `${name}-table`});
    const state = tableStates.get(name) || {title: order, falling: true, whole: false};
    tableStates.set(name, state);

    /**
     * @param {string} key of the control, which keeps the focus
     * @param {Partial<typeof state>} change
     */
    function update(key, change) {
        Object.assign(state, change);
        draw();
        /** @type {HTMLElement} */ (holder.querySelector(`[data-key="${key}"]`)).focus({preventScroll: true});
    }

    /** @param {Column<Item>} column */
    function heading({title, text, value}) {
        const key = `${name}-by-${title}`,
            active = title === state.title;
        const sort = () => update(key, {title, falling: active ? !state.falling : !text});
        return html(
            text ? 'th' : 'th.number',
            {scope: 'col', 'aria-sort': active && (state.falling ? 'descending' : 'ascending')},
            value ? button(key, title, sort) : title,
        );
    }

    function draw() {
        const value = columns.find(column => column.title === state.title)?.value;
        const sorted = value
            ? [...items].sort((a, b) => compareValues(value(a), value(b), state.falling))
            : items;
        const long = items.length > FIRST_ROWS + 2,
            key = `${name}-more`;
        const shown = sorted.filter(
            (item, index) => !long || state.whole || index < FIRST_ROWS || chosen(item),
        );
        fill(
            holder,
            html(
                'div.scroll',
                {},
                html(
                    'table',
                    {'aria-label': name},
                    html('thead', {}, html('tr', {}, columns.map(heading))),
                    html(
                        'tbody',
                        {},
                        shown.map(item =>
                            html(
                                chosen(item) ? 'tr.chosen' : 'tr',
                                {},
                                columns.map(column =>
                                    html(column.text ? 'td' : 'td.number', {}, column.cell(item)),
                                ),
                            ),
                        ),
                    ),
                ),
            ),
            long &&
                button(
                    key,
                    state.whole ? 'Show fewer' : `Show all ${count(items.length)}`,
                    () => update(key, {whole: !state.whole}),
                    {class: 'more'},
                ),
        );
    }

    draw();
    return holder;
}

/** @param {[string, number][]} parts colours, and their parts of the whole length */
export function bar(parts) {
    return html(
        'span.bar',
        {},
        parts
            .filter(([, share]) => share > 0)
            .map(([colour, share]) => {
                const part = html('span');
                Object.assign(part.style, {background: colour, width: `${100 * share}%`});
                return part;
            }),
    );
}

/** @typedef {import('./tally.js').Tally} Tally */

/** @param {Tally} tally */
export function localityLines(tally) {
    return LOCALITIES.flatMap((name, locality) =>
        tally.weights[locality] > 0 ? `${percent(tally.share(locality))} ${name}` : [],
    );
}

/**
 * As long as @p share, and divided by locality.
 * @param {Tally} tally
 * @param {number} share
 */
export function localityBar(tally, share) {
    const parts = tally.weights.map(
        (weight, locality) =>
            /** @type {[string, number]} */ ([
                locality < LOCALITIES.length ? localityColour(locality) : 'var(--no-address)',
                tally.weight && (share * weight) / tally.weight,
            ]),
    );
    return withTip(bar(parts), () => [percent(share), localityLines(tally).join(', ') || 'no addresses']);
}

/**
 * The colours of localityBar() that occur in @p tally.
 * @param {Tally} tally
 */
export function localityKey(tally) {
    return html(
        'span.key',
        {},
        [...LOCALITIES, 'no address'].map(
            (name, locality) =>
                tally.weights[locality] > 0 &&
                html('span', {}, swatch(`var(--${name.replace(' ', '-')})`), name),
        ),
    );
}

/** @param {string} colour */
export function swatch(colour) {
    const element = html('span.swatch');
    element.style.background = colour;
    return element;
}

/** @param {Tally} tally */
export function remoteText({remote}) {
    return remote === null ? '–' : html(remote >= 0.2 ? 'span.much' : 'span', {}, percent(remote));
}

/**
 * The columns that tables of samples share.
 * @param {number} whole the weight that shares are of
 * @param {{latency: boolean, remote?: boolean, samples?: boolean}} wanted
 * @returns {(Column<{tally: Tally}> | false)[]}
 */
export function tallyColumns(whole, {latency, remote = true, samples = true}) {
    const share = (/** @type {Tally} */ tally) => whole && tally.weight / whole;
    return [
        {
            title: 'Share',
            value: ({tally}) => tally.weight,
            cell: ({tally}) =>
                html('span.share', {}, localityBar(tally, share(tally)), percent(share(tally))),
        },
        remote && {title: 'Remote', value: ({tally}) => tally.remote, cell: ({tally}) => remoteText(tally)},
        latency && {
            title: 'Latency, cycles',
            value: ({tally}) => tally.latency,
            cell: ({tally}) => (tally.latency === null ? '–' : count(tally.latency)),
        },
        samples && {
            title: 'Samples',
            value: ({tally}) => tally.samples,
            cell: ({tally}) => count(tally.samples),
        },
    ];
}
