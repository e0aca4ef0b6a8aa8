// Draws one host: a column for each node, with its threads above, its memory below, and bands between them.
import {localityColour} from './colours.js';
import {svg} from './dom.js';
import {drawLegend, label, localityLegend, Patches, plate, textWidth} from './drawing.js';
import {sheet} from './figure.js';
import {localityLines} from './table.js';
import {chosenCells, flowsOf, LOCALITIES, REMOTE, tallyAll, tallyBy} from './tally.js';
import {visitMarksByKey, withTip} from './tips.js';
import {capitalised, fraction, NO_NODE, nodeName, percent, sizeText, things} from './words.js';

const NARROWEST_COLUMN = 44,
    WIDEST_COLUMN = 300,
    ROOMY_COLUMN = 125;
const CPUS_TOP = 26,
    BAND_HEIGHT = 120,
    MEMORY_HEIGHT = 58;

/**
 * @typedef {{thread: Thread, tally: import('./tally.js').Tally, flows: import('./tally.js').Flow[]}} Seat
 * @typedef {{node: MachineNode, seats: Seat[], x: number, width: number}} NodeColumn
 * @typedef {{width: number, height: number, named: boolean, perRow: number}} ChipSize
 */

/**
 * The threads of @p host by the node where each mostly ran.
 * @param {Facts} facts
 * @param {Host} host
 * @param {number[]} chosen
 */
function seatsByNode(facts, host, chosen) {
    const cube = facts.cubes.threads,
        {thread: threadOf, cpu_node: cpuNode} = cube.columns;
    const all = new Map(d3.groups(chosenCells(cube, {}), cell => threadOf[cell]));
    const chosenOf = new Map(d3.groups(chosen, cell => threadOf[cell]));
    const only = host.nodes.filter(node => node.has_cpus);
    const seats = facts.threads.flatMap((thread, position) => {
        if (thread.host !== host.id) return [];
        const visited = [...tallyBy(cube, all.get(position) || [], cell => cpuNode[cell])];
        const bound = only.length === 1 && visited.length === 0 ? only[0].number : thread.bound_node;
        const node =
            visited.length > 0 ? visited[d3.maxIndex(visited, ([, tally]) => tally.weight)][0] : bound;
        const cells = chosenOf.get(position) || [];
        return {node, thread, tally: tallyAll(cube, cells), flows: flowsOf(cube, cells)};
    });
    return new Map(d3.groups(seats, seat => seat.node));
}

/**
 * The host's nodes by socket, and after them any that only the samples name.
 * @param {Host} host
 * @param {Set<number>} withCpus
 * @param {Set<number>} withMemory
 */
function nodesToDraw(host, withCpus, withMemory) {
    const socket = (/** @type {MachineNode} */ node) =>
        node.package < 0 ? Number.MAX_SAFE_INTEGER : node.package;
    const nodes = [...host.nodes].sort((a, b) => socket(a) - socket(b) || a.number - b.number);
    for (const number of [...withCpus, ...withMemory].sort((a, b) => a - b))
        if (!nodes.some(node => node.number === number))
            nodes.push({
                number,
                has_cpus: withCpus.has(number),
                has_memory: withMemory.has(number),
                cpus: 0,
                memory: null,
                bytes: 0,
                package: -1,
            });
    return nodes;
}

/**
 * Memory of an unknown node gets a column only if it serves much.
 * @param {import('./tally.js').Flow[]} flows
 * @param {number} whole
 */
function flowsToDraw(flows, whole) {
    const known = flows.filter(flow => flow.to !== NO_NODE);
    return d3.sum(known, flow => flow.tally.weight) > 0.95 * whole ? known : flows;
}

/**
 * The largest size at which @p most threads take a few rows.
 * @param {number} room
 * @param {number} most
 * @param {string} longest
 */
function chipSize(room, most, longest) {
    const sizes = [
        {width: Math.ceil(textWidth(longest)) + 14, height: 28, named: true, rows: 3},
        {width: 16, height: 16, named: false, rows: 6},
        {width: 9, height: 9, named: false, rows: Infinity},
    ].map(size => ({...size, perRow: Math.floor((room + 3) / (size.width + 3))}));
    return sizes.find(size => size.perRow * size.rows >= most) || sizes[2];
}

/**
 * @param {Seat} seat
 * @param {string} name
 * @param {ChipSize} size
 * @param {number} x
 * @param {number} y
 */
function drawChip({thread, tally, flows}, name, {width, height, named}, x, y) {
    const parts = new Patches(),
        top = named ? height - 8 : 0;
    let left = x;
    LOCALITIES.forEach((_, locality) => {
        parts.add(localityColour(locality), left, y + top, width * tally.share(locality), height - top);
        left += width * tally.share(locality);
    });
    const chip = svg(
        'g',
        {},
        svg('rect.chip', {x, y, width, height, rx: 2}),
        parts.draw(),
        named && label('.middle', x + width / 2, y + top / 2 + 0.5, name),
    );
    return withTip(chip, () => [
        `Rank ${thread.rank}, thread ${thread.thread}`,
        thread.affinity ? `may run on CPUs ${thread.affinity}` : '',
        localityLines(tally).join(', ') || 'no sampled accesses',
        ...d3
            .groups(flows, flow => flow.to)
            .map(([to, group]) => ({to, share: d3.sum(group, flow => flow.tally.weight) / tally.addressed}))
            .sort((a, b) => b.share - a.share)
            .slice(0, 4)
            .map(({to, share}) => `${percent(share)} to the memory of ${nodeName(to)}`),
    ]);
}

/** @param {NodeColumn} column */
function columnTitle({node, width}) {
    if (width >= 62) return capitalised(nodeName(node.number));
    return node.number === NO_NODE ? '?' : String(node.number);
}

/**
 * @param {NodeColumn} column
 * @param {ChipSize} size
 * @param {number} bottom
 * @param {(thread: Thread) => string} nameOf
 */
function drawCpus(column, size, bottom, nameOf) {
    const {node, seats, x, width} = column,
        middle = x + width / 2;
    if (!node.has_cpus && seats.length === 0)
        return (
            width >= 62 &&
            node.number !== NO_NODE &&
            label('.faint.middle', middle, (CPUS_TOP + bottom) / 2, 'no CPUs')
        );
    const perRow = Math.min(size.perRow, seats.length),
        left = middle - (perRow * (size.width + 3) - 3) / 2;
    const roomy = width >= ROOMY_COLUMN && node.cpus > 0;
    return [
        svg('rect.box', {x, y: CPUS_TOP, width, height: bottom - CPUS_TOP, rx: 5}),
        roomy
            ? [
                  label('.strong', x + 9, CPUS_TOP + 15, columnTitle(column)),
                  label('.end', x + width - 9, CPUS_TOP + 15, things(node.cpus, 'CPU')),
              ]
            : label('.strong.middle', middle, CPUS_TOP + 15, columnTitle(column)),
        seats.map((seat, index) =>
            drawChip(
                seat,
                nameOf(seat.thread),
                size,
                Math.round(left + (index % perRow) * (size.width + 3)),
                CPUS_TOP + 30 + Math.floor(index / perRow) * (size.height + 3),
            ),
        ),
    ];
}

/**
 * @param {NodeColumn} column
 * @param {number} top
 * @param {number | null} served its part of the accesses
 */
function drawMemory(column, top, served) {
    const {node, x, width} = column,
        middle = x + width / 2,
        roomy = width >= ROOMY_COLUMN;
    if (!node.has_memory)
        return width >= 75 && label('.faint.middle', middle, top + MEMORY_HEIGHT / 2, 'no memory');
    const alone = !node.has_cpus && node.number !== NO_NODE,
        kind = node.memory === 'unknown' ? '' : node.memory || '';
    const contents = [kind, node.bytes > 0 && sizeText(node.bytes)].filter(Boolean).join(', ');
    const share = served === null ? '' : percent(served);
    const details = [roomy ? contents : kind, roomy && share ? `serves ${share}` : share].filter(Boolean);
    const first = top + MEMORY_HEIGHT / 2 - 8 * details.length;
    const box = svg(
        'g',
        {},
        svg(alone ? 'rect.box.memory-only' : 'rect.box', {x, y: top, width, height: MEMORY_HEIGHT, rx: 5}),
        label(
            '.strong.middle',
            middle,
            first,
            columnTitle(column) + (alone && width >= 150 ? ', memory only' : ''),
        ),
        details.map((text, line) => label('.middle', middle, first + 16 * (line + 1), text)),
    );
    return withTip(box, () => [
        `Memory of ${nodeName(node.number)}`,
        alone ? 'memory only: it has no CPUs' : '',
        contents,
        share && `serves ${share} of the accesses`,
    ]);
}

/**
 * @param {NodeColumn[]} columns
 * @param {import('./tally.js').Flow[]} flows
 * @param {number} whole
 * @param {number} top
 */
function drawBands(columns, flows, whole, top) {
    const columnOf = new Map(columns.map(column => [column.node.number, column]));
    const middle = (/** @type {number} */ node) => {
        const column = /** @type {NodeColumn} */ (columnOf.get(node));
        return column.x + column.width / 2;
    };
    const bands = flows.flatMap(({from, to, tally}) =>
        tally.weights.flatMap((weight, locality) =>
            weight > 0 ? {from, to, locality, weight, start: 0, end: 0} : [],
        ),
    );
    const leaving = d3.groups(bands, band => band.from),
        arriving = d3.groups(bands, band => band.to);
    const heaviest = Math.max(
        ...[...leaving, ...arriving].map(([, group]) => d3.sum(group, band => band.weight)),
    );
    const scale = Math.min(columns[0].width - 12, 150) / heaviest;
    /**
     * @param {typeof leaving} groups
     * @param {'start' | 'end'} edge
     * @param {'from' | 'to'} far
     */
    function lineUp(groups, edge, far) {
        for (const [node, group] of groups) {
            let x = middle(node) - (scale * d3.sum(group, band => band.weight)) / 2;
            for (const band of group.sort((a, b) => middle(a[far]) - middle(b[far]))) {
                band[edge] = x;
                x += scale * band.weight;
            }
        }
    }
    lineUp(leaving, 'start', 'to');
    lineUp(arriving, 'end', 'from');
    const bottom = top + BAND_HEIGHT,
        half = top + BAND_HEIGHT / 2;
    // Remote bands come last, to lie on top.
    bands.sort((a, b) => Number(a.locality === REMOTE) - Number(b.locality === REMOTE));
    return [
        bands.map(({from, to, locality, weight, start, end}) => {
            const width = scale * weight,
                colour = localityColour(locality);
            // A slanted band would look thinner than it is, if its edges bent at the same height.
            const bend =
                Math.sign(end - start) * Math.min(width / 2, Math.abs(end - start) / 6, BAND_HEIGHT / 4);
            const d =
                `M${start} ${top}C${start} ${half + bend} ${end} ${half + bend} ${end} ${bottom}h${width}` +
                `C${end + width} ${half - bend} ${start + width} ${half - bend} ${start + width} ${top}z`;
            return withTip(
                svg(`path.band.${LOCALITIES[locality]}`, {
                    d,
                    fill: colour,
                    stroke: width < 4 ? colour : 'none',
                }),
                () => [
                    `CPUs of ${nodeName(from)} → memory of ${nodeName(to)}`,
                    `${percent(weight / whole)}, ${LOCALITIES[locality]}`,
                ],
            );
        }),
        bands.map(
            ({weight, start}) =>
                scale * weight >= 42 &&
                plate(start + (scale * weight) / 2, top + 12, percent(weight / whole)),
        ),
    ];
}

/**
 * @param {NodeColumn[]} columns
 * @param {number} bottom
 * @param {number} margin
 */
function drawSockets(columns, bottom, margin) {
    return d3
        .groups(columns, column => column.node.package)
        .map(([socket, group]) => {
            const x = group[0].x - margin,
                width = group[group.length - 1].x + group[0].width + margin - x;
            return (
                socket >= 0 && [
                    svg('rect.socket', {x, y: 1, width, height: bottom + margin, rx: 8}),
                    label(
                        '.faint.middle',
                        x + width / 2,
                        13,
                        width >= 66 ? `Socket ${socket}` : `S${socket}`,
                    ),
                ]
            );
        });
}

/**
 * @param {Facts} facts
 * @param {Host} host
 * @param {Choice} choice
 * @param {number} room
 */
export function drawHost(facts, host, choice, room) {
    const cube = facts.cubes.threads;
    const cells = chosenCells(cube, choice).filter(
        cell => facts.threads[cube.columns.thread[cell]].host === host.id,
    );
    const seats = seatsByNode(facts, host, cells),
        total = tallyAll(cube, cells),
        flows = flowsToDraw(flowsOf(cube, cells), total.addressed);
    const nodes = nodesToDraw(
        host,
        new Set([...seats.keys(), ...flows.map(flow => flow.from)]),
        new Set(flows.map(flow => flow.to)),
    );
    const pitch = Math.max(NARROWEST_COLUMN, Math.min(WIDEST_COLUMN, Math.floor(room / nodes.length)));
    const width = Math.max(room, pitch * nodes.length),
        gap = pitch < 70 ? 8 : pitch < 150 ? 14 : 24;
    const columns = nodes.map((node, index) => ({
        node,
        seats: seats.get(node.number) || [],
        width: pitch - gap,
        x: Math.round((width - pitch * nodes.length + gap) / 2) + index * pitch,
    }));

    const threads = facts.threads.filter(thread => thread.host === host.id);
    const prefix = threads.length > 2 * nodes.length || pitch < 180 ? 't' : 'thread ';
    const nameOf = (/** @type {Thread} */ {rank, thread}) =>
        facts.run.ranks > 1 ? `r${rank} t${thread}` : `${prefix}${thread}`;
    const most = Math.max(1, ...columns.map(column => column.seats.length));
    const longest = threads.map(nameOf).reduce((a, b) => (b.length > a.length ? b : a), 'r0 t0');
    const size = chipSize(pitch - gap - (pitch < 70 ? 2 : 12), most, longest);
    const cpusBottom = CPUS_TOP + 36 + Math.ceil(most / size.perRow) * (size.height + 3);
    const memoryTop = cpusBottom + (flows.length > 0 ? BAND_HEIGHT : 24),
        bottom = memoryTop + MEMORY_HEIGHT;
    const served = (/** @type {number} */ node) =>
        flows.every(flow => flow.to === NO_NODE)
            ? null
            : fraction(
                  d3.sum(flows, flow => (flow.to === node ? flow.tally.weight : 0)),
                  total.addressed,
              );
    const alone = nodes.some(node => !node.has_cpus && node.number !== NO_NODE);
    const legend = drawLegend(
        [
            [
                ...localityLegend(total),
                ...(alone ? [{name: 'memory-only node', colours: ['var(--memory-only)']}] : []),
            ],
        ],
        columns[0].x,
        bottom + 16,
        width,
    );
    const drawing = sheet(
        `The nodes of the host, with its ${things(threads.length, 'thread')}`,
        {width, height: legend.bottom, room},
        drawSockets(columns, bottom, Math.floor(gap / 3)),
        columns.map(column => drawCpus(column, size, cpusBottom, nameOf)),
        flows.length > 0 && drawBands(columns, flows, total.addressed, cpusBottom),
        columns.map(column => drawMemory(column, memoryTop, served(column.node.number))),
        legend.element,
    );
    visitMarksByKey(drawing);
    return drawing;
}
