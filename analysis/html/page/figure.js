// A figure's frame: its title, controls and caption, and saving it as a file.
import {button, html, svg} from './dom.js';

const LEAST_ROOM = 280;
/** What style.css decides, and a saved figure must carry itself. */
const SAVED_STYLES = [
    'fill',
    'fill-opacity',
    'stroke',
    'stroke-width',
    'stroke-dasharray',
    'stroke-linecap',

    'stroke-opacity',

    'shape-rendering',
    'font-family',
    'font-size',
    'font-weight',
    'text-anchor',
];

/**
 * One that is wider than @p room scrolls.
 * @param {string} name for those who cannot see it
 * @param {{width: number, height: number, room?: number}} size
 * @param {Content[]} content
 */
export function sheet(name, {width, height, room = width}, ...content) {
    return svg(
        width > room ? 'svg.wide' : 'svg',
        {width, height, viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': name},
        content,
    );
}

/**
 * @param {SVGElement} drawing
 * @param {string} name
 * @param {Prediction | null} prediction
 */
function saveFigure(drawing, name, prediction) {
    const copy = /** @type {SVGElement} */ (drawing.cloneNode(true));
    const copies = [copy, ...copy.querySelectorAll('*')];
    [drawing, ...drawing.querySelectorAll('*')].forEach((element, index) => {
        const style = getComputedStyle(element);
        SAVED_STYLES.forEach(property =>
            copies[index].setAttribute(property, style.getPropertyValue(property)),
        );
    });
    copy.prepend(
        svg('rect', {width: '100%', height: '100%', fill: getComputedStyle(drawing).backgroundColor}),
    );
    if (prediction) {
        const height = Number(copy.getAttribute('height')) + 20;
        copy.setAttribute('height', String(height));
        copy.setAttribute('viewBox', `0 0 ${copy.getAttribute('width')} ${height}`);
        const style = {fill: getComputedStyle(drawing).color, 'font-size': 11};
        copy.append(svg('text', {x: 4, y: height - 5, ...style}, `Predicted for ${prediction.machine}`));
    }
    const file = new Blob([new XMLSerializer().serializeToString(copy)], {type: 'image/svg+xml'});
    html('a', {href: URL.createObjectURL(file), download: `${name}.svg`}).click();
}

/**
 * Marks what rests on predicted CPUs and nodes.
 * @param {Facts} facts
 */
export function predictedTag(facts) {
    return facts.run.prediction && html('span.tag.predicted', {}, 'predicted');
}

/**
 * @param {Facts} facts
 * @param {{name: string, title: Content, controls?: Content, drawing: SVGElement, caption: Content}} parts
 */
export function figure(facts, {name, title, controls, drawing, caption}) {
    drawing.dataset.key = `${name}-drawing`;
    return html(
        'figure.card',
        {id: `${name}-figure`},
        html(
            'header',
            {},
            html('h3', {}, title, predictedTag(facts)),
            html(
                'div.controls',
                {},
                controls,
                button(`save-${name}`, 'Save SVG', () => saveFigure(drawing, name, facts.run.prediction)),
            ),
        ),
        html('div.scroll', {}, drawing),
        html('figcaption', {}, caption),
    );
}

/**
 * The width that a card in @p section leaves for its drawing.
 * @param {HTMLElement} section
 */
export function roomIn(section) {
    const inset = parseFloat(getComputedStyle(section).getPropertyValue('--inset'));
    return Math.max(LEAST_ROOM, section.clientWidth - 2 * inset - 2);
}

/**
 * Cards below each other; or side by side, if their @p widths are given.
 * @param {number[] | false} widths
 * @param {Content[]} content
 */
export function cardRow(widths, ...content) {
    const row = html('div.cards', {}, content);
    if (widths) row.style.gridTemplateColumns = widths.map(width => `minmax(0, ${width}fr)`).join(' ');
    return row;
}
