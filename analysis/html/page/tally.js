// Filters the cubes by the reader's choice, and adds their cells up.
import {fraction, objectName, regionName, shortened} from './words.js';

export const LOCALITIES = ['local', 'near', 'remote', 'unknown'];
export const REMOTE = 2,
    UNKNOWN = 3,
    NO_ADDRESS = 4;
/** The steps of a point's time and offset, as in ../sums.c. An offset past the last is unknown. */
export const POINT_STEPS = 1 << 16;

export class Tally {
    constructor() {
        /** Weight by locality, and last that without an address. */
        this.weights = [0, 0, 0, 0, 0];
        this.samples = 0;
        this.timed = 0;
        this.cycles = 0;
    }

    /**
     * @param {Cube} cube
     * @param {number} cell
     */
    add({columns}, cell) {
        this.weights[columns.locality ? columns.locality[cell] : UNKNOWN] += columns.weight[cell];
        if (columns.samples) {
            this.samples += columns.samples[cell];
            this.timed += columns.timed[cell];
            this.cycles += columns.cycles[cell];
        }
    }

    get weight() {
        return d3.sum(this.weights);
    }

    get addressed() {
        return d3.sum(this.weights.slice(0, NO_ADDRESS));
    }

    /**
     * The part of the addressed weight.
     * @param {number} locality
     */
    share(locality) {
        return fraction(this.weights[locality], this.addressed);
    }

    /** Null if nothing tells where the pages lay. */
    get remote() {
        return this.addressed > this.weights[UNKNOWN] ? this.share(REMOTE) : null;
    }

    get latency() {
        return this.timed ? this.cycles / this.timed : null;
    }
}

/**
 * @param {Cube} cube
 * @param {string} name
 */
export function axisOf(cube, name) {
    return /** @type {Axis} */ (cube.axes.find(axis => axis.name === name));
}

/**
 * Whether @p cube tells that key from the others.
 * @param {Cube} cube
 * @param {string} name
 * @param {number} key
 * @returns {boolean}
 */
export function resolves(cube, name, key) {
    const axis = axisOf(cube, name);
    if (!axis || (axis.size > 0 && key >= axis.kept)) return false;
    if (name !== 'region') return true;
    return cube.nestings.every(
        (around, nesting) => !around.includes(key) || resolves(cube, 'nesting', nesting),
    );
}

/**
 * Whether a cell has that key. A region also has the cells of those that are nested in it.
 * @param {Cube} cube
 * @param {string} name
 * @param {number} key
 * @returns {(cell: number) => boolean}
 */
function hasKey({columns, nestings}, name, key) {
    const keys = columns[name];
    if (name !== 'region') return cell => keys[cell] === key;
    const within = nestings.map(around => around.includes(key));
    return cell => keys[cell] === key || within[columns.nesting[cell]];
}

/**
 * The cells that pass @p choice. A part of the choice that the cube cannot follow is left aside.
 * @param {Cube} cube
 * @param {Partial<Choice>} choice
 */
export function chosenCells(cube, choice) {
    let cells = d3.range(cube.count);
    for (const [name, key] of Object.entries(choice))
        if (key !== null && resolves(cube, name, key)) cells = cells.filter(hasKey(cube, name, key));
    return cells;
}

/**
 * @param {Cube} cube
 * @param {number[]} cells
 */
export function tallyAll(cube, cells) {
    const tally = new Tally();
    cells.forEach(cell => tally.add(cube, cell));
    return tally;
}

/**
 * @param {Cube} cube
 * @param {number[]} cells
 * @param {(cell: number) => number} keyOf
 */
export function tallyBy(cube, cells, keyOf) {
    return new Map(d3.groups(cells, keyOf).map(([key, group]) => [key, tallyAll(cube, group)]));
}

/**
 * The weight from each node of CPUs to each node of memory.
 * @param {Cube} cube
 * @param {number[]} cells
 */
export function flowsOf(cube, cells) {
    const {cpu_node: from, node: to, locality} = cube.columns;
    return d3
        .groups(
            cells.filter(cell => locality[cell] !== NO_ADDRESS),
            cell => from[cell] * 0x10000 + to[cell],
        )
        .map(([, group]) => ({from: from[group[0]], to: to[group[0]], tally: tallyAll(cube, group)}));
}

/** @typedef {ReturnType<typeof flowsOf>[0]} Flow */

/**
 * Sentences for a caption: what the figure is limited to, and what it cannot be limited to.
 * @param {Facts} facts
 * @param {Cube} cube
 * @param {Partial<Choice>} choice
 */
export function scopeText(facts, cube, choice) {
    return Object.entries(choice)
        .map(([name, key]) => {
            if (key === null) return '';
            const chosen = shortened(name === 'object' ? objectName(facts, key) : regionName(facts, key), 60);
            if (!resolves(cube, name, key))
                return ` Not limited to ${chosen}: to keep the page small, this joins lesser ${name}s.`;
            const holds = name === 'region' && cube.nestings.some(around => around.includes(key));
            return ` Only the ${name} ${chosen}${holds ? ', with those inside it' : ''}.`;
        })
        .join('');
}
