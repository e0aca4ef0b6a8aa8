// The matrix of the CPUs' nodes against the memory's nodes, over all hosts.
import {localityColour} from './colours.js';
import {svg} from './dom.js';
import {drawLegend, label, localityLegend, uprightLabel} from './drawing.js';
import {figure, sheet} from './figure.js';
import {localityLines} from './table.js';
import {chosenCells, flowsOf, scopeText, tallyAll} from './tally.js';
import {visitMarksByKey, withTip} from './tips.js';
import {NO_NODE, nodeName, percent, weightNouns} from './words.js';

const MATRIX_LEFT = 50,
    MATRIX_TOP = 54,
    LARGEST_CELL = 80,
    NUMBERED_CELL = 42,
    SMALLEST_CELL = 20;

/**
 * Idle nodes are shown too: that is how serial placement looks.
 * @param {Facts} facts
 */
function matrixNodes(facts) {
    const nodes = facts.hosts.flatMap(host => host.nodes),
        {columns} = facts.cubes.flows;
    /**
     * @param {Float64Array} sampled
     * @param {'has_cpus' | 'has_memory'} trait
     */
    const numbers = (sampled, trait) =>
        [
            ...new Set([...new Set(sampled), ...nodes.filter(node => node[trait]).map(node => node.number)]),
        ].sort((a, b) => a - b);
    const alone = new Map(nodes.filter(node => !node.has_cpus).map(node => [node.number, node.memory]));
    return {
        sources: numbers(columns.cpu_node, 'has_cpus'),
        targets: numbers(columns.node, 'has_memory'),
        alone,
    };
}

/**
 * The least width in which its cells have room for their numbers.
 * @param {Facts} facts
 */
export function matrixWidth(facts) {
    return Math.max(290, MATRIX_LEFT + 2 + (NUMBERED_CELL + 4) * matrixNodes(facts).targets.length);
}

/**
 * @param {View} view
 * @param {number} room
 */
export function matrixFigure({facts, choice}, room) {
    const cube = facts.cubes.flows,
        cells = chosenCells(cube, choice),
        total = tallyAll(cube, cells);
    const flows = flowsOf(cube, cells),
        {sources, targets, alone} = matrixNodes(facts);
    const size = Math.max(
        SMALLEST_CELL,
        Math.min(LARGEST_CELL, Math.floor((room - MATRIX_LEFT - 2) / targets.length)),
    );
    const height = Math.max(SMALLEST_CELL, Math.min(size, Math.floor(220 / sources.length)));
    const width = Math.max(room, MATRIX_LEFT + 2 + size * targets.length);
    const left = MATRIX_LEFT + Math.max(0, Math.floor((width - size * targets.length) / 2) - MATRIX_LEFT);
    const bottom = MATRIX_TOP + height * sources.length;
    const largest = Math.max(...flows.map(flow => flow.tally.weight));
    const x = (/** @type {number} */ node) => left + size * targets.indexOf(node);
    const y = (/** @type {number} */ node) => MATRIX_TOP + height * sources.indexOf(node);
    const box = (/** @type {number} */ from, /** @type {number} */ to) => ({
        x: x(to) + 1,
        y: y(from) + 1,
        width: size - 2,
        height: height - 2,
        rx: 3,
    });
    const numberOf = (/** @type {number} */ node) => (node === NO_NODE ? '?' : String(node));

    /** @param {import('./tally.js').Flow} flow */
    function drawCell({from, to, tally}) {
        const share = percent(tally.weight / total.weight);
        const colour = localityColour(d3.maxIndex(tally.weights));
        return withTip(
            svg(
                'g.cell',
                {'data-from': from, 'data-to': to},
                svg('rect', {
                    ...box(from, to),
                    fill: colour,
                    'fill-opacity': 0.12 + (0.6 * tally.weight) / largest,
                }),
                size >= NUMBERED_CELL &&
                    label('.value.middle', x(to) + size / 2, y(from) + height / 2, share),
            ),
            () => [
                `CPUs of ${nodeName(from)} → memory of ${nodeName(to)}`,
                share,
                localityLines(tally).join(', '),
            ],
        );
    }

    const legend = drawLegend([localityLegend(total)], left, bottom + 10, width);
    const drawing = sheet(
        'Accesses by the node of the CPU and the node of the memory',
        {width, height: legend.bottom, room},
        label('.title.middle', left + (size * targets.length) / 2, 10, 'Node of the memory'),
        uprightLabel(left - 40, (MATRIX_TOP + bottom) / 2, 'Node of the CPU'),
        targets.map(node => [
            alone.has(node) &&
                svg('rect.memory-only', {
                    x: x(node) + 1,
                    y: MATRIX_TOP - 23,
                    width: size - 2,
                    height: 20,
                    rx: 3,
                }),
            label('.middle', x(node) + size / 2, MATRIX_TOP - 13, numberOf(node)),
        ]),
        sources.map(from => [
            label('.end', left - 7, y(from) + height / 2, numberOf(from)),
            targets.map(to => svg('rect.track', box(from, to))),
        ]),
        flows.sort((a, b) => a.from - b.from || a.to - b.to).map(drawCell),
        legend.element,
    );
    visitMarksByKey(drawing);
    return figure(facts, {
        name: 'matrix',
        title: 'Node by node',
        drawing,
        caption: [
            'Shares of the ' +
                `${weightNouns(facts.run).addressed}${facts.run.hosts > 1 ? ' of all hosts' : ''}. ` +
                'Good placement fills the diagonal.',
            alone.size > 0 && ' Framed nodes are memory only.',
            [...sources, ...targets].includes(NO_NODE) && ' “?” is an unknown node.',
            scopeText(facts, cube, choice),
        ],
    });
}
