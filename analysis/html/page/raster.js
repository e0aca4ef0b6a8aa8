// Sums the cells of a cube into the rows and columns that the timeline shows.
import {axisOf, POINT_STEPS} from './tally.js';

/**
 * The cells that a part of the timeline is drawn from.
 * @typedef {{cube: Cube, cells: number[], keyOf: (cell: number) => number, keys: number,
 *     grain: number}} Series
 * `grain` is the shortest time, in steps, that is worth a column.
 */

/**
 * The lanes from `first` up to `end`, `perRow` of them in a row.
 * @typedef {{first: number, end: number, perRow: number, count: number}} LaneRows
 */

/**
 * The steps of time that @p cube keeps together.
 * @param {Cube} cube
 */
export function timeGrain(cube) {
    const {size, kept} = axisOf(cube, 'time');
    return size ? size / kept : 1;
}

/** A column is a power of two of steps long, so it holds whole cells, and stays as the view moves. */
export class Raster {
    /**
     * @param {Series} series
     * @param {LaneRows} rows
     * @param {number[]} span the visible steps
     * @param {number} most columns
     */
    constructor({cube, cells, keyOf, keys, grain}, rows, [from, to], most) {
        this.step = 2 ** Math.ceil(Math.log2(Math.max(grain, timeGrain(cube), (to - from) / most)));
        this.first = Math.max(0, Math.floor(from / this.step));
        this.columns = Math.ceil(Math.min(to, POINT_STEPS) / this.step) - this.first;
        this.keys = keys;
        this.sums = new Float64Array(rows.count * this.columns * keys);
        const {lane, time, weight} = cube.columns;
        for (const cell of cells) {
            const column = Math.floor(time[cell] / this.step) - this.first;
            if (column < 0 || column >= this.columns || lane[cell] < rows.first || lane[cell] >= rows.end)
                continue;
            const row = Math.floor((lane[cell] - rows.first) / rows.perRow);
            this.sums[(row * this.columns + column) * keys + keyOf(cell)] += weight[cell];
        }
    }

    /**
     * The amounts by key.
     * @param {number} row
     * @param {number} column
     */
    at(row, column) {
        const start = (row * this.columns + column) * this.keys;
        return this.sums.subarray(start, start + this.keys);
    }

    /**
     * The first step of a column.
     * @param {number} column
     */
    start(column) {
        return (this.first + column) * this.step;
    }

    /** @param {number} step */
    columnAt(step) {
        return Math.max(0, Math.min(this.columns - 1, Math.floor(step / this.step) - this.first));
    }
}
