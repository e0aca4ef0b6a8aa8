// Which colour stands for what. style.css gives the values, for light and dark.
import {LOCALITIES} from './tally.js';
import {NO_NODE} from './words.js';

const CATEGORIES = 8,
    REGION_HUES = 5;
/** The part of viridis that shows on white and on black. */
const ORDERED = ['#6a4fb0', '#3b6fb6', '#2a8f9d', '#27ad81', '#7ccd55', '#e3d321'];
export const HEAT_STEPS = 10;

/** @param {number} locality */
export function localityColour(locality) {
    return `var(--${LOCALITIES[locality]})`;
}

/**
 * Distinct colours for a few things; for more, steps of one ramp.
 * @param {string} palette
 * @param {number[]} keys
 */
function paletteFor(palette, keys) {
    const ordered = keys.length > CATEGORIES,
        ramp = d3.interpolateRgbBasis(ORDERED);
    const colours = new Map(
        keys.map((key, index) => [
            key,
            ordered ? ramp(Math.round((63 * index) / (keys.length - 1)) / 63) : `var(--${palette}-${index})`,
        ]),
    );
    return {keys, ordered, of: (/** @type {number} */ key) => colours.get(key) || 'var(--unknown)'};
}

/** @typedef {ReturnType<typeof paletteFor>} Palette */

/**
 * Low thread numbers have the same colour in every figure.
 * @param {Set<number>} threads
 */
export function threadPalette(threads) {
    const keys = [...threads].sort((a, b) => a - b),
        last = keys[keys.length - 1];
    return {...paletteFor('thread', last < CATEGORIES ? d3.range(last + 1) : keys), keys};
}

/** @param {Set<number>} ranks */
export function rankPalette(ranks) {
    return paletteFor(
        'thread',
        [...ranks].sort((a, b) => a - b),
    );
}

/** @param {Set<number>} nodes */
export function nodePalette(nodes) {
    return paletteFor(
        'node',
        [...nodes].filter(node => node !== NO_NODE).sort((a, b) => a - b),
    );
}

/** @param {number} step from 0 to HEAT_STEPS */
export function heatColour(step) {
    return `var(--heat-${step})`;
}

/**
 * The timeline's colours, and the position among them of each region. The costliest regions of the program's
 * own have one each, and the rest share theirs by family.
 * @param {Facts} facts
 */
export function regionPalette(facts) {
    const own = facts.regions.filter(region => region.family === 'work').slice(0, REGION_HUES);
    const families = {work: 'other regions', outside: 'outside regions', mpi: 'MPI', wait: 'OpenMP waiting'};
    const entries = [
        ...own.map((region, index) => ({name: region.name || 'unknown', colour: `var(--region-${index})`})),
        ...Object.entries(families).map(([family, name]) => ({name, colour: `var(--${family})`})),
    ];
    const positions = facts.regions.map(region =>
        own.includes(region)
            ? own.indexOf(region)
            : own.length + Object.keys(families).indexOf(region.family),
    );
    return {entries, positions: [...positions, own.length]};
}
