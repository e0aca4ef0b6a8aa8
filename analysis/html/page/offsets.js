// Draws an object's accesses by offset and time, above strips of its pages' nodes and first touches.
import {localityColour, nodePalette, rankPalette, threadPalette} from './colours.js';
import {svg} from './dom.js';
import {
    drawAxis,
    drawLegend,
    label,
    localityLegend,
    paletteLegend,
    Patches,
    plate,
    textWidth,
    uprightLabel,
} from './drawing.js';
import {sheet} from './figure.js';
import {axisOf, chosenCells, POINT_STEPS, tallyAll} from './tally.js';
import {visitMarksByKey, withTip} from './tips.js';
import {BYTE_UNITS, NO_NODE, nodeName, percent, unitFor} from './words.js';

const PLOT_LEFT = 84,
    PLOT_TOP = 6,
    PLOT_BOTTOM = 270,
    STRIP_HEIGHT = 24,
    FEWEST_PARTS = 16;

/** @typedef {'thread' | 'rank' | 'locality'} PointColour */

/**
 * The amounts by key in equal parts of the block: as many parts as the cells fill without chance gaps.
 * @param {Cube} cube
 * @param {number[]} cells
 * @param {string} key
 */
function stripParts(cube, cells, key) {
    const {first, last, weight, [key]: keys} = cube.columns;
    const {size, kept} = axisOf(cube, 'last');
    /** @param {number} length */
    function divide(length) {
        /** @type {Map<number, number>[]} */
        const parts = d3.range(length).map(() => new Map());
        for (const cell of cells) {
            const from = Math.floor((first[cell] * length) / size),
                to = Math.floor((last[cell] * length) / size);
            for (let part = from; part <= to; part++)
                parts[part].set(
                    keys[cell],
                    (parts[part].get(keys[cell]) || 0) + weight[cell] / (to - from + 1),
                );
        }
        return {parts, filled: parts.filter(part => part.size > 0).length / length};
    }
    const coarse = divide(FEWEST_PARTS);
    for (let length = Math.min(kept, axisOf(cube, 'first').kept); length > FEWEST_PARTS; length /= 2) {
        const fine = divide(length);
        if (fine.filled >= coarse.filled) return fine.parts;
    }
    return coarse.parts;
}

/**
 * @param {Map<number, number>[]} parts
 * @param {{title: string, top: number, right: number, colourOf: (key: number) => string,
 *          nameOf: (key: number) => string, absent: string}} strip
 */
function drawStrip(parts, {title, top, right, colourOf, nameOf, absent}) {
    const patches = new Patches(),
        step = (right - PLOT_LEFT) / parts.length,
        middle = top + STRIP_HEIGHT / 2;
    /**
     * Neighbours that read the same.
     * @type {{from: number, length: number, shares: string[], sole: string}[]}
     */
    const runs = [];
    parts.forEach((part, index) => {
        const amounts = [...part].sort(([a], [b]) => a - b),
            whole = d3.sum(part.values());
        patches.stack(
            amounts.map(([key, amount]) => [colourOf(key), amount]),
            whole,
            PLOT_LEFT + index * step,
            top,
            step,
            STRIP_HEIGHT,
        );
        const shares = amounts
            .sort(([, a], [, b]) => b - a)
            .slice(0, 4)
            .map(([key, amount]) => `${nameOf(key)}: ${percent(amount / whole)}`);
        if (runs.length > 0 && String(runs[runs.length - 1].shares) === String(shares))
            runs[runs.length - 1].length++;
        else runs.push({from: index, length: 1, shares, sole: part.size === 1 ? nameOf(amounts[0][0]) : ''});
    });
    return svg(
        'g.strip',
        {},
        label('.title.end', PLOT_LEFT - 8, middle, title),
        svg('rect.track', {x: PLOT_LEFT, y: top, width: right - PLOT_LEFT, height: STRIP_HEIGHT}),
        patches.draw(),
        parts.every(part => part.size === 0)
            ? label('.faint.middle', (PLOT_LEFT + right) / 2, middle, absent)
            : runs.map(({from, length, shares, sole}) => [
                  sole &&
                      textWidth(sole) + 16 < length * step &&
                      plate(PLOT_LEFT + (from + length / 2) * step, middle, sole),
                  withTip(
                      svg('rect.target', {
                          x: PLOT_LEFT + from * step,
                          y: top,
                          width: length * step,
                          height: STRIP_HEIGHT,
                      }),
                      () => [
                          `${percent(from / parts.length)} to ` +
                              `${percent((from + length) / parts.length)} of the block`,
                          ...(shares.length > 0 ? shares : ['not seen']),
                      ],
                  ),
              ]),
    );
}

/**
 * In interleaved layers, so that no colour hides the others where they mix.
 * @param {Cube} cube
 * @param {number[]} cells
 * @param {(cell: number) => string} colourOf
 * @param {number} right
 * @param {number[]} span of time, in steps
 */
function drawPoints(cube, cells, colourOf, right, span) {
    const x = d3.scaleLinear([0, POINT_STEPS], [PLOT_LEFT, right]);
    const y = d3.scaleLinear(span, [PLOT_BOTTOM, PLOT_TOP]);
    const {offset, time} = cube.columns,
        layers = 8;
    const size = Math.max(2.4, Math.min(6, 170 / Math.sqrt(cells.length)));
    return svg(
        'g.points',
        {'stroke-width': size},
        d3.range(layers).map(layer =>
            d3
                .groups(
                    cells.filter(cell => cell % layers === layer),
                    colourOf,
                )
                .map(([colour, group]) =>
                    svg('path', {
                        stroke: colour,
                        d: group
                            .map(cell => `M${x(offset[cell]).toFixed(1)} ${y(time[cell]).toFixed(1)}h.01`)
                            .join(''),
                    }),
                ),
        ),
    );
}

/**
 * The steps of time in which @p object is used, with a margin.
 * @param {Cube} points
 * @param {number} object
 */
function spanInUse(points, object) {
    const [first = 0, last = POINT_STEPS] = d3.extent(
        chosenCells(points, {object}),
        cell => points.columns.time[cell],
    );
    const margin = Math.max((last - first) / 40, POINT_STEPS / 200);
    return [Math.max(0, first - margin), Math.min(POINT_STEPS, last + margin)];
}

/**
 * In bytes if all blocks have one size.
 * @param {ObjectRow} object
 */
function offsetScale({smallest_block: smallest, largest_block: largest}) {
    if (smallest !== largest || largest === 0)
        return {length: 100, title: 'Offset within the block (% of its size)'};
    const unit = unitFor(largest / 4, BYTE_UNITS);
    return {length: largest / unit.size, title: `Offset within the block (${unit.name})`};
}

/**
 * @param {Facts} facts
 * @param {{object: number, rank: number | null, points: number[], hasStrips: boolean,
 *     colour: PointColour}} shown
 * @param {number} width
 */
export function drawOffsets(facts, {object, rank, points: cells, hasStrips, colour}, width) {
    const {points, pages, touchers} = facts.cubes,
        right = width - 18;
    const [pageCells, touchCells] = [pages, touchers].map(cube =>
        !hasStrips
            ? []
            : chosenCells(cube, {object}).filter(cell => rank === null || cube.columns.rank[cell] === rank),
    );
    const threads = threadPalette(
        new Set([
            ...cells.map(cell => points.columns.thread[cell]),
            ...touchCells.map(cell => touchers.columns.thread[cell]),
        ]),
    );
    const pageParts = stripParts(pages, pageCells, 'node');
    // A look that found no node says nothing against those that found one.
    pageParts.forEach(part => part.size > 1 && part.delete(NO_NODE));
    const seen = new Set(pageParts.flatMap(part => [...part.keys()]));
    const allNodes = nodePalette(new Set(pages.columns.node));
    const nodes = {...allNodes, keys: allNodes.keys.filter(node => allNodes.ordered || seen.has(node))};
    const rankOf = (/** @type {number} */ cell) => facts.ranks[points.columns.rank[cell]];
    const ranks = rankPalette(new Set(cells.map(rankOf)));
    /** @type {Record<PointColour, (cell: number) => string>} */
    const colourers = {
        thread: cell => threads.of(points.columns.thread[cell]),
        rank: cell => ranks.of(rankOf(cell)),
        locality: cell => localityColour(points.columns.locality[cell]),
    };

    const span = spanInUse(points, object);
    const seconds = span.map(step => (step / POINT_STEPS) * facts.run.seconds);
    const nodesTop = PLOT_BOTTOM + 8,
        touchesTop = nodesTop + STRIP_HEIGHT + 4,
        bottom = touchesTop + STRIP_HEIGHT + 3;
    const {length, title} = offsetScale(facts.objects[object]),
        absent = hasStrips ? 'not seen' : 'not in this page';
    const legend = drawLegend(
        [
            colour === 'locality' ? localityLegend(tallyAll(points, cells)) : [],
            colour === 'rank' ? paletteLegend('Rank', ranks) : [],
            [
                ...paletteLegend('Thread', threads),
                ...paletteLegend('Node', nodes),
                ...(seen.has(NO_NODE) ? [{name: 'unknown node', colours: [nodes.of(NO_NODE)]}] : []),
            ],
        ],
        width < 500 ? 4 : PLOT_LEFT,
        bottom + 46,
        width,
    );
    const drawing = sheet(
        'The accesses to the object by offset and time',
        {width, height: legend.bottom},
        svg('rect.plot', {
            x: PLOT_LEFT,
            y: PLOT_TOP,
            width: right - PLOT_LEFT,
            height: PLOT_BOTTOM - PLOT_TOP,
        }),
        drawAxis('left', d3.scaleLinear(seconds, [PLOT_BOTTOM, PLOT_TOP]), PLOT_LEFT),
        uprightLabel(22, (PLOT_TOP + PLOT_BOTTOM) / 2, 'Time since the start (s)'),
        drawPoints(points, cells, colourers[colour], right, span),
        cells.length === 0 &&
            label('.faint.middle', (PLOT_LEFT + right) / 2, PLOT_BOTTOM / 2, 'no samples with an offset'),
        drawStrip(pageParts, {
            title: 'Pages on',
            top: nodesTop,
            right,
            colourOf: nodes.of,
            nameOf: nodeName,
            absent,
        }),
        drawStrip(stripParts(touchers, touchCells, 'thread'), {
            title: 'First touch',
            top: touchesTop,
            right,
            colourOf: threads.of,
            nameOf: key => `thread ${key}`,
            absent,
        }),
        drawAxis('bottom', d3.scaleLinear([0, length], [PLOT_LEFT, right]), bottom),
        label('.title.middle', (PLOT_LEFT + right) / 2, bottom + 33, title),
        legend.element,
    );
    visitMarksByKey(drawing);
    return drawing;
}
