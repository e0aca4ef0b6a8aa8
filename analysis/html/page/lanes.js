// Draws the timeline's lanes and its curve of the remote share, for one stretch of time.
import {HEAT_STEPS, heatColour, localityColour} from './colours.js';
import {svg} from './dom.js';
import {label, Patches} from './drawing.js';
import {POINT_STEPS, REMOTE, UNKNOWN} from './tally.js';

export const CURVE_TOP = 22,
    CURVE_HEIGHT = 56;

/**
 * The rows of regions, or those of the remote share: the top of the first, and the height of each.
 * @typedef {{top: number, height: number}} Tier
 */

/**
 * @typedef {import('./raster.js').Raster} Raster
 * @typedef {import('./raster.js').LaneRows & {left: number, right: number, pitch: number, regions: Tier,
 *     heat: Tier}} LaneLayout
 */

/**
 * @param {Lane} first
 * @param {Lane} last
 * @param {boolean} manyRanks
 */
export function lanesName(first, last, manyRanks) {
    if (first.first_rank !== last.last_rank) return `ranks ${first.first_rank}–${last.last_rank}`;
    if (first.thread === null) return `rank ${first.first_rank}`;
    const threads = first === last ? `thread ${first.thread}` : `threads ${first.thread}–${last.thread}`;
    return manyRanks ? `rank ${first.first_rank}, ${threads}` : threads;
}

/**
 * @param {Facts} facts
 * @param {import('./raster.js').LaneRows} rows
 * @param {number} row
 */
export function laneRowName({lanes, run}, {first, end, perRow}, row) {
    const lane = first + row * perRow;
    return lanesName(lanes[lane], lanes[Math.min(lane + perRow, end) - 1], run.ranks > 1);
}

/**
 * Where rows are too thin for a name each, some are named by their first lane.
 * @param {string[]} names
 * @param {LaneLayout} layout
 * @param {Tier} tier
 */
export function drawLaneFrames(names, {left, right, pitch}, {top, height}) {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / pitch)));
    return names.map((name, row) => [
        svg('rect.track', {x: left, y: top + row * pitch, width: right - left, height}),
        row % every === 0 &&
            label(
                '.end',
                left - 7,
                top + row * pitch + height / 2,
                every > 1 ? name.replace(/s( \d+)–\d+|–\d+/, '$1') : name,
            ),
    ]);
}

/**
 * @param {Raster} raster
 * @param {d3.Scale} x from steps
 * @param {LaneLayout} layout
 * @returns {{column: number, left: number, width: number}[]}
 */
function visibleColumns(raster, x, layout) {
    return d3.range(raster.columns).map(column => {
        const left = Math.max(layout.left, x(raster.start(column)));
        return {column, left, width: Math.min(layout.right, x(raster.start(column + 1))) - left};
    });
}

/**
 * A lane is filled as far as its threads were in regions. A tall one is divided among them, and a thin one
 * shows the chief.
 * @param {Raster} raster
 * @param {d3.Scale} x
 * @param {LaneLayout} layout
 * @param {string[]} colours
 * @param {number[]} capacities for each row, the amount that fills one step; 0 if any amount does
 */
export function drawRegionLanes(raster, x, layout, colours, capacities) {
    const patches = new Patches();
    const columns = visibleColumns(raster, x, layout);
    const {top, height} = layout.regions;
    for (let row = 0; row < layout.count; row++) {
        for (const {column, left, width} of columns) {
            const amounts = raster.at(row, column);
            const sum = d3.sum(amounts);
            if (sum === 0) continue;
            const part = sum / Math.max(sum, capacities[row] * raster.step);
            const filled = Math.max(1, Math.round(height * part));
            const y = top + row * layout.pitch + height - filled;
            if (height < 10) patches.add(colours[d3.maxIndex(amounts)], left, y, width, filled);
            else
                patches.stack(
                    colours.map((colour, key) => [colour, amounts[key]]),
                    sum,
                    left,
                    y,
                    width,
                    filled,
                );
        }
    }
    return patches.draw();
}

/**
 * @param {Raster} raster of localities
 * @param {d3.Scale} x
 * @param {LaneLayout} layout
 */
export function drawRemoteLanes(raster, x, layout) {
    const patches = new Patches(),
        columns = visibleColumns(raster, x, layout);
    for (let row = 0; row < layout.count; row++) {
        for (const {column, left, width} of columns) {
            const amounts = raster.at(row, column),
                whole = d3.sum(amounts);
            const colour =
                amounts[UNKNOWN] > whole / 2
                    ? localityColour(UNKNOWN)
                    : heatColour(Math.round((HEAT_STEPS * amounts[REMOTE]) / whole));
            if (whole > 0)
                patches.add(colour, left, layout.heat.top + row * layout.pitch, width, layout.heat.height);
        }
    }
    return patches.draw();
}

/**
 * @param {Raster} raster of localities, with one row
 * @param {d3.Scale} x
 * @param {LaneLayout} layout
 */
export function drawRemoteCurve(raster, x, layout) {
    const patches = new Patches();
    for (const {column, left, width} of visibleColumns(raster, x, layout)) {
        const amounts = raster.at(0, column),
            whole = d3.sum(amounts);
        if (whole > 0)
            patches.stack(
                [
                    ['none', whole - amounts[UNKNOWN] - amounts[REMOTE]],
                    [localityColour(UNKNOWN), amounts[UNKNOWN]],
                    [localityColour(REMOTE), amounts[REMOTE]],
                ],
                whole,
                left,
                CURVE_TOP,
                width,
                CURVE_HEIGHT,
            );
    }
    return patches.draw();
}

/**
 * The nanoseconds that the threads of each row have in one step.
 * @param {Facts} facts
 * @param {import('./raster.js').LaneRows} rows
 */
export function rowCapacities({lanes, run}, {first, end, perRow, count}) {
    return d3.range(count).map(row => {
        const own = lanes.slice(first + row * perRow, Math.min(first + (row + 1) * perRow, end));
        return (d3.sum(own, lane => lane.threads) * run.seconds * 1e9) / POINT_STEPS;
    });
}
