// What the figures are drawn with: labels, axes, legends, and many rectangles in few elements.
import {localityColour} from './colours.js';
import {printable, svg} from './dom.js';
import {LOCALITIES} from './tally.js';
import {percent, shortened} from './words.js';

const LEGEND_LINE = 20;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));

/**
 * Of text in a figure.
 * @param {string} text
 */
export function textWidth(text) {
    ruler.font = '500 12px Inter, system-ui, sans-serif';
    return ruler.measureText(printable(text)).width;
}

/**
 * @param {string} classes as in ".strong.middle"
 * @param {number} x
 * @param {number} y of the text's middle
 * @param {string} text
 */
export function label(classes, x, y, text) {
    return svg(`text${classes}`, {x, y, dy: '0.35em'}, text);
}

/**
 * A label that reads upwards.
 * @param {number} x
 * @param {number} y
 * @param {string} text
 */
export function uprightLabel(x, y, text) {
    return svg('g', {transform: `translate(${x} ${y}) rotate(-90)`}, label('.title.middle', 0, 0, text));
}

/**
 * @param {'left' | 'bottom'} side
 * @param {d3.Scale} scale
 * @param {number} position across the axis
 * @param {{spacing?: number, format?: (value: number) => string}} options
 */
export function drawAxis(side, scale, position, {spacing = side === 'left' ? 45 : 100, format} = {}) {
    const [from, to] = scale.range(),
        left = side === 'left';
    const group = svg('g.axis', {transform: left ? `translate(${position} 0)` : `translate(0 ${position})`});
    const axis = (left ? d3.axisLeft : d3.axisBottom)(scale)
        .tickSizeOuter(0)
        .ticks(Math.max(2, Math.abs(to - from) / spacing));
    d3.select(group).call(format ? axis.tickFormat(format) : axis);
    return group;
}

/** Gathers rectangles into one path for each colour, and joins those that continue the last one. */
export class Patches {
    constructor() {
        /** @type {Map<string, number[][]>} */
        this.byColour = new Map();
    }

    /**
     * @param {string} colour
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    add(colour, x, y, width, height) {
        const boxes = this.byColour.get(colour) || [],
            last = boxes[boxes.length - 1];
        if (last && last[1] === y && last[3] === height && Math.abs(last[0] + last[2] - x) < 0.01)
            last[2] += width;
        else if (height > 0 && width > 0)
            this.byColour.set(colour, boxes).get(colour)?.push([x, y, width, height]);
    }

    /**
     * Divides a rectangle from the top down, in whole pixels.
     * @param {[string, number][]} parts colours and their amounts
     * @param {number} whole the amount that fills it
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    stack(parts, whole, x, y, width, height) {
        let sum = 0,
            top = 0;
        for (const [colour, amount] of parts) {
            const bottom = Math.min(height, Math.round((height * (sum += amount)) / whole));
            this.add(colour, x, y + top, width, bottom - top);
            top = bottom;
        }
    }

    draw() {
        const rounded = (/** @type {number} */ value) => Math.round(value * 10) / 10;
        return svg(
            'g.patches',
            {},
            [...this.byColour].map(([colour, boxes]) =>
                svg('path', {
                    fill: colour,
                    d: boxes
                        .map(
                            ([x, y, width, height]) =>
                                `M${rounded(x)} ${y}H${rounded(x + width)}v${height}H${rounded(x)}z`,
                        )
                        .join(''),
                }),
            ),
        );
    }
}

/**
 * An entry with several colours is a ramp from `name` to `end`; one with none is a heading.
 * @typedef {{name: string, colours: string[], end?: string}} LegendEntry
 */

/** @param {LegendEntry} entry */
function legendEntry({name, colours, end}) {
    const text = shortened(name, 44);
    if (colours.length === 0) return {width: textWidth(text) - 4, parts: label('.title', 0, 0, text)};
    if (end === undefined) {
        const swatch = svg('rect', {y: -5.5, width: 11, height: 11, rx: 2, fill: colours[0]});
        return {width: 15 + textWidth(text), parts: [swatch, label('', 15, 0, text)]};
    }
    const start = textWidth(text) + 6,
        length = 110,
        ramp = new Patches(),
        step = length / colours.length;
    colours.forEach((colour, index) => ramp.add(colour, start + index * step, -5, step, 10));
    return {
        width: start + length + 5 + textWidth(end),
        parts: [label('.end', start - 5, 0, text), ramp.draw(), label('', start + length + 5, 0, end)],
    };
}

/**
 * Each of @p groups starts a line.
 * @param {LegendEntry[][]} groups
 * @param {number} left
 * @param {number} top
 * @param {number} right
 */
export function drawLegend(groups, left, top, right) {
    const element = svg('g.legend');
    let y = top - LEGEND_LINE / 2;
    for (const group of groups) {
        let x = Infinity;
        for (const entry of group) {
            const {width, parts} = legendEntry(entry);
            if (entry.colours.length === 0) x += 16;
            if (x + width > right) {
                x = left;
                y += LEGEND_LINE;
            }
            element.append(svg('g', {transform: `translate(${x} ${y})`}, parts));
            x += width + 14;
        }
    }
    return {element, bottom: y + LEGEND_LINE / 2};
}

/**
 * The localities that occur.
 * @param {import('./tally.js').Tally} tally
 * @returns {LegendEntry[]}
 */
export function localityLegend(tally) {
    return LOCALITIES.flatMap((name, locality) =>
        tally.weights[locality] > 0
            ? {name: `${name} ${percent(tally.share(locality))}`, colours: [localityColour(locality)]}
            : [],
    );
}

/**
 * @param {string} heading
 * @param {import('./colours.js').Palette} palette
 * @returns {LegendEntry[]}
 */
export function paletteLegend(heading, {keys, ordered, of}) {
    const entries = ordered
        ? [{name: String(keys[0]), colours: keys.map(of), end: String(keys[keys.length - 1])}]
        : keys.map(key => ({name: String(key), colours: [of(key)]}));
    return keys.length > 0 ? [{name: heading, colours: []}, ...entries] : [];
}

/**
 * A label that can be read on any colour.
 * @param {number} x of its middle
 * @param {number} y
 * @param {string} text
 */
export function plate(x, y, text) {
    const width = textWidth(text) + 10;
    return [
        svg('rect.plate', {x: x - width / 2, y: y - 8, width, height: 16, rx: 8}),
        label('.value.middle', x, y, text),
    ];
}
