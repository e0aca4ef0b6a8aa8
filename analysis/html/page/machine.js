// Who uses which memory: the drawing of a host, the matrix of nodes, and the levels that served the accesses.
import {fill, html, menu, note} from './dom.js';
import {cardRow, figure, roomIn} from './figure.js';
import {drawHost} from './host.js';
import {matrixFigure, matrixWidth} from './matrix.js';
import {bar, sortableTable, tallyColumns} from './table.js';
import {chosenCells, scopeText, tallyBy} from './tally.js';
import {prose} from './verdict.js';
import {count, fraction, percent, weightNouns} from './words.js';

/** Between two cards: their borders, insets and gap. */
const CARD_SEAM = 54;
let shownHost = 0;

/**
 * @param {View} view
 * @param {number} room
 */
function hostFigure({facts, choice, redraw}, room) {
    const {hosts, run} = facts;
    const pick = (/** @type {number} */ position) => {
        shownHost = position;
        redraw('machine');
    };
    const names = hosts.map(
        (host, position) => /** @type {[number, string]} */ ([position, host.name || `host ${host.id}`]),
    );
    return figure(facts, {
        name: 'machine',
        title: 'Who uses which memory',
        controls: hosts.length > 1 && menu('host', 'Host', names, shownHost, pick),
        drawing: drawHost(facts, hosts[shownHost], choice, room),
        caption: [
            `Threads${run.ranks > 1 ? ' (r: rank, t: thread)' : ''} stand where they mostly ran.`,
            run.addressed > 0 && ` Bands divide the host’s ${weightNouns(run).addressed}.`,
            scopeText(facts, facts.cubes.threads, choice),
            hosts.length < run.hosts &&
                ` Of ${count(run.hosts)} hosts, the page holds the ` +
                    `${hosts.length} with most remote accesses.`,
            hosts[shownHost].nodes.length === 1 &&
                !run.prediction &&
                prose(' With one node, nothing can be remote; `--on MACHINE` predicts for another machine.'),
        ],
    });
}

/** @param {View} view */
function levelsCard({facts, choice}) {
    const cube = facts.cubes.levels;
    const levels = [...tallyBy(cube, chosenCells(cube, choice), cell => cube.columns.level[cell])]
        .map(([level, tally]) => ({...facts.levels[level], tally}))
        .sort((a, b) => a.distance - b.distance);
    const weight = d3.sum(levels, level => level.tally.weight),
        cycles = d3.sum(levels, level => level.tally.cycles);
    /**
     * @param {string} title
     * @param {(level: typeof levels[0]) => number} value
     */
    const shareColumn = (title, value) => ({
        title,
        value,
        cell: (/** @type {typeof levels[0]} */ level) =>
            html('span.share', {}, bar([['var(--muted)', value(level)]]), percent(value(level))),
    });
    return (
        levels.length > 0 &&
        html(
            'div.card',
            {},
            html('header', {}, html('h3', {}, 'What served the accesses')),
            sortableTable(
                'levels',
                [
                    {title: 'Level', text: true, value: level => level.distance, cell: level => level.name},
                    shareColumn('Share', level => fraction(level.tally.weight, weight)),
                    cycles > 0 && shareColumn('Share of cycles', level => level.tally.cycles / cycles),
                    ...tallyColumns(weight, {latency: cycles > 0, remote: false}).slice(1),
                ],
                levels,
            ),
            note('As the hardware told.', scopeText(facts, cube, choice)),
        )
    );
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawMachine(section, view) {
    const {facts} = view,
        room = roomIn(section),
        host = facts.hosts[shownHost];
    const matrixRoom = matrixWidth(facts),
        rest = room - matrixRoom - CARD_SEAM;
    const hasMatrix = facts.run.addressed > 0;
    const beside = hasMatrix && host && rest >= Math.max(480, 130 * host.nodes.length);
    const cards = cardRow(
        beside && [rest + 38, matrixRoom + 38],
        host && hostFigure(view, beside ? rest : room),
        hasMatrix && matrixFigure(view, beside ? matrixRoom : room),
    );

    fill(section, html('h2', {}, 'Machine'), cards, levelsCard(view));
}
