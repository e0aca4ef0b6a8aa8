// The timeline of ranks and threads, with their regions and remote share.
import {HEAT_STEPS, heatColour, localityColour, regionPalette} from './colours.js';
import {fill, html, menu, svg} from './dom.js';
import {drawAxis, drawLegend, label, textWidth} from './drawing.js';
import {figure, roomIn, sheet} from './figure.js';
import {
    CURVE_HEIGHT,
    CURVE_TOP,
    drawLaneFrames,
    drawRegionLanes,
    drawRemoteCurve,
    drawRemoteLanes,
    laneRowName,
    lanesName,
    rowCapacities,
} from './lanes.js';
import {Raster, timeGrain} from './raster.js';
import {regionsCard} from './regions.js';
import {axisOf, chosenCells, LOCALITIES, POINT_STEPS, REMOTE, resolves, scopeText, UNKNOWN} from './tally.js';
import {hideTip, showTip} from './tips.js';
import {duration, percent, things} from './words.js';
import {makeZoomable} from './zoom.js';

const MOST_ROWS = 64,
    MOST_PAIRED_ROWS = 16,
    LANES_OF_PAGE = 32;
/** @type {{page: number | null, shows: 'both' | 'regions' | 'remote'}} */
const timelineOptions = {page: null, shows: 'both'};

/** @param {Facts} facts */
function hasRemote(facts) {
    return facts.total.locality.remote > 0;
}

/**
 * The time in which a row has a few of @p samples. Shorter columns would show chance, and not the program.
 * @param {Cube} cube
 * @param {number[]} cells
 * @param {number} samples
 * @param {number} perRow
 */
function sampledGrain(cube, cells, samples, perRow) {
    const stretch = POINT_STEPS / 64,
        {lane, time} = cube.columns;
    const busy = new Set(
        cells.map(cell => Math.floor(lane[cell] / perRow) * 64 + Math.floor(time[cell] / stretch)),
    );
    return Math.min(stretch, (3 * busy.size * stretch) / Math.max(samples, 1));
}

/**
 * The sums by time know no objects, so an object is drawn from its points.
 * @param {View} view
 * @param {number} perRow
 */
function timelineSeries({facts, choice}, perRow) {
    const {activity, remote, points} = facts.cubes,
        {entries, positions} = regionPalette(facts);
    const whole = choice.object === null;
    const cube = whole ? remote : points;
    const all = chosenCells(cube, {object: choice.object});
    const grain = sampledGrain(cube, all, whole ? facts.run.addressed : all.length, perRow);
    const localities = {cube, cells: chosenCells(cube, choice), grain};
    const regions = whole ? {cube: activity, cells: chosenCells(activity, choice), grain: 1} : localities;
    const regionOf = regions.cube.columns.region,
        localityOf = localities.cube.columns.locality;
    // All of the timeline follows the choice of a region, or none of it.
    const unresolved = [regions.cube, localities.cube].find(
        own => choice.region !== null && !resolves(own, 'region', choice.region),
    );
    if (unresolved) for (const series of [regions, localities]) series.cells = chosenCells(series.cube, {});
    return {
        entries,
        unresolved,
        regions: {
            ...regions,
            keys: entries.length,
            keyOf: (/** @type {number} */ cell) => positions[regionOf[cell]],
        },
        localities: {
            ...localities,
            keys: LOCALITIES.length,
            keyOf: (/** @type {number} */ cell) => localityOf[cell],
        },
    };
}

/**
 * @param {Facts} facts
 * @param {number} width
 */
function laneLayout(facts, width) {
    const {page} = timelineOptions,
        shows = hasRemote(facts) ? timelineOptions.shows : 'regions';
    const first = (page || 0) * LANES_OF_PAGE;
    const end = page === null ? facts.lanes.length : Math.min(first + LANES_OF_PAGE, facts.lanes.length);
    const perRow = 2 ** Math.max(0, Math.ceil(Math.log2((end - first) / MOST_ROWS)));
    const rows = {first, end, perRow, count: Math.ceil((end - first) / perRow)};
    const names = d3
        .range(rows.count)
        .map(row => laneRowName(facts, rows, row))
        .map(name => (width < 600 ? name.replace(/(r)anks? |(t)hreads? |,/g, '$1$2') : name));
    const left = Math.ceil(Math.max(40, ...names.map(textWidth))) + 10;
    return {...rows, names, left, right: width - 14, ...stackTiers(rows.count, shows)};
}

/**
 * A few rows each have their remote share right below their regions. Many make two panels.
 * @param {number} rows
 * @param {typeof timelineOptions.shows} shows
 */
function stackTiers(rows, shows) {
    const top = shows === 'regions' ? 4 : CURVE_TOP + CURVE_HEIGHT + 14;
    const split = shows === 'both' && rows > MOST_PAIRED_ROWS;
    const pitch = Math.min(42, Math.floor((split ? 320 : 480) / rows));
    const height = pitch < 8 ? pitch : pitch - Math.ceil(pitch / 7);
    if (split) {
        const heat = {top: top + rows * pitch + 14, height};
        return {
            pitch,
            regions: {top, height},
            heat,
            frames: [{top, height}, heat],
            bottom: heat.top + rows * pitch,
        };
    }
    const regions = {top, height: {both: Math.round(height * 0.7), regions: height, remote: 0}[shows]};
    const heat = {top: top + regions.height, height: height - regions.height};
    return {pitch, regions, heat, frames: [{top, height}], bottom: top + rows * pitch};
}

/**
 * @param {ReturnType<typeof timelineSeries>} series
 * @param {import('./lanes.js').LaneLayout} layout
 */
function timelineLegend({entries, regions, localities}, layout) {
    const present = new Set(regions.cells.map(regions.keyOf));
    const unknown = localities.cells.some(cell => localities.keyOf(cell) === UNKNOWN);
    return [
        layout.regions.height > 0
            ? entries
                  .filter((_, key) => present.has(key))
                  .map(({name, colour}) => ({name, colours: [colour]}))
            : [],
        layout.heat.height > 0
            ? [
                  {name: 'Remote share', colours: []},
                  {name: '0%', colours: d3.range(HEAT_STEPS + 1).map(heatColour), end: '100%'},
                  ...(unknown ? [{name: 'node unknown', colours: [localityColour(UNKNOWN)]}] : []),
              ]
            : [],
    ];
}

/**
 * @param {Facts} facts
 * @param {ReturnType<typeof timelineSeries>} series
 * @param {ReturnType<typeof laneLayout>} layout
 * @param {number} width
 */
function drawTimelineSheet(facts, series, layout, width) {
    const {left, right, bottom, pitch, names, frames} = layout;
    const {seconds} = facts.run;
    const colours = series.entries.map(entry => entry.colour);
    const timed = series.regions.cube === facts.cubes.activity;
    const capacities = rowCapacities(facts, layout).map(capacity => (timed ? capacity : 0));
    const top = Math.min(CURVE_TOP, frames[0].top);
    const moving = svg('g');
    const area = svg('rect.target.movable', {x: left, y: top, width: right - left, height: bottom - top});
    const legend = drawLegend(timelineLegend(series, layout), width < 600 ? 4 : left, bottom + 44, width);
    const drawing = sheet(
        'The regions and the remote share of each thread over time',
        {width, height: legend.bottom},
        layout.heat.height > 0 && [
            svg('rect.plot', {x: left, y: CURVE_TOP, width: right - left, height: CURVE_HEIGHT}),
            drawAxis('left', d3.scaleLinear([0, 1], [CURVE_TOP + CURVE_HEIGHT, CURVE_TOP]), left, {
                spacing: 28,
                format: share => `${100 * share}%`,
            }),
            label('.title', left, CURVE_TOP - 12, 'Remote share of all lanes'),
        ],
        frames.map(tier => drawLaneFrames(names, layout, tier)),
        moving,
        area,
        label('.title.middle', (left + right) / 2, bottom + 32, 'Time since the start (s)'),
        legend.element,
    );

    /** @type {(x: number, row: number) => string[]} */
    let explain;
    const buttons = makeZoomable(drawing, area, [left, right], (from, to) => {
        const span = [from * POINT_STEPS, to * POINT_STEPS],
            x = d3.scaleLinear(span, [left, right]);
        const most = (right - left) / (layout.count > 16 ? 3 : 1.5);
        const regions = new Raster(series.regions, layout, span, most);
        const remote = new Raster(series.localities, layout, span, most);
        const curve = new Raster(series.localities, {...layout, perRow: Infinity, count: 1}, span, most);
        fill(
            moving,
            layout.heat.height > 0 && drawRemoteCurve(curve, x, layout),
            layout.regions.height > 0 && drawRegionLanes(regions, x, layout, colours, capacities),
            layout.heat.height > 0 && drawRemoteLanes(remote, x, layout),
            drawAxis('bottom', d3.scaleLinear([from * seconds, to * seconds], [left, right]), bottom),
        );
        explain = (position, row) => {
            const step = x.invert(position),
                localities = row < 0 ? curve : remote;
            const amounts = row < 0 ? [] : [...regions.at(row, regions.columnAt(step))];
            const whole = Math.max(d3.sum(amounts), (capacities[row] || 0) * regions.step);
            const weights = localities.at(Math.max(row, 0), localities.columnAt(step)),
                addressed = d3.sum(weights);
            return [
                `${row < 0 ? 'All lanes' : names[row]}, at ${duration((step / POINT_STEPS) * seconds)}`,
                ...amounts.map((amount, key) =>
                    amount > 0 ? `${series.entries[key].name}: ${percent(amount / whole)}` : '',
                ),
                addressed > weights[UNKNOWN]
                    ? `remote: ${percent(weights[REMOTE] / addressed)}`
                    : 'no node known',
            ];
        };
    });
    area.addEventListener('pointermove', event => {
        const [x, y] = d3.pointer(event, drawing);
        const tier = frames.filter(frame => frame.top <= y).pop();
        const row = tier ? Math.min(Math.floor((y - tier.top) / pitch), layout.count - 1) : -1;
        showTip(explain(x, row), event.clientX, event.clientY);
    });
    area.addEventListener('pointerleave', hideTip);
    return {drawing, buttons};
}

/** @param {View} view */
function timelineMenus({facts, redraw}) {
    const {lanes, run} = facts;
    const set = (/** @type {Partial<typeof timelineOptions>} */ change) => {
        Object.assign(timelineOptions, change);
        redraw('timeline');
    };
    /** @type {[number | null, string][]} */
    const pages = d3
        .range(Math.ceil(lanes.length / LANES_OF_PAGE))
        .map(page => [
            page,
            lanesName(
                lanes[page * LANES_OF_PAGE],
                lanes[Math.min((page + 1) * LANES_OF_PAGE, lanes.length) - 1],
                run.ranks > 1,
            ),
        ]);
    /** @type {[typeof timelineOptions.shows, string][]} */
    const contents = [
        ['both', 'both'],
        ['regions', 'regions'],
        ['remote', 'remote share'],
    ];
    return [
        pages.length > 1 &&
            menu('lanes', 'Lanes', [[null, 'all'], ...pages], timelineOptions.page, page => set({page})),
        hasRemote(facts) && menu('shows', 'Show', contents, timelineOptions.shows, shows => set({shows})),
    ];
}

/**
 * @param {View} view
 * @param {number} width
 */
function timelineFigure(view, width) {
    const {facts, choice} = view,
        layout = laneLayout(facts, width),
        series = timelineSeries(view, layout.perRow);
    const {drawing, buttons} = drawTimelineSheet(facts, series, layout, width);
    const grain = Math.max(timeGrain(series.regions.cube), timeGrain(series.localities.cube));
    const {kept, size} = axisOf(series.regions.cube, 'region');
    const plotted = choice.object === null ? 1 : facts.objects[choice.object].plotted_share;
    return figure(facts, {
        name: 'timeline',
        title: 'Regions and remote share over time',
        drawing,
        controls: [timelineMenus(view), buttons],
        caption: [
            layout.regions.height === 0
                ? 'A lane shows the remote share of its accesses.'
                : [
                      choice.object === null
                          ? 'A lane shows the time in each region'
                          : 'A lane shows the regions of its accesses',
                      layout.heat.height > 0 ? ', and below that its remote share.' : '.',
                  ],
            (facts.from_digests || facts.run.imported) && ' It is drawn from samples alone.',
            !hasRemote(facts) && ' No access is known to be remote.',
            layout.perRow > 1 && ` A row sums ${things(layout.perRow, 'lane')}; “Lanes” shows them singly.`,
            facts.lanes[0].thread === null && ' The threads of a rank are summed.',
            ` Time is in steps of ${duration((grain / POINT_STEPS) * facts.run.seconds)}.`,
            scopeText(facts, series.unresolved || series.regions.cube, choice),
            kept < size && ` Beyond the costliest ${things(kept, 'region')}, all count as others.`,
            plotted < 1 && ` It is drawn from ${percent(plotted)} of that object’s samples.`,
            html(
                'span.screen',
                {},
                ' Zoom with Ctrl and the wheel or a double click, and drag to move; ' +
                    'or use the keys +, −, 0 and the arrows.',
            ),
        ],
    });
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawTimeline(section, view) {
    const {activity, remote} = view.facts.cubes;
    fill(
        section,
        html('h2', {}, 'Timeline'),
        activity.count + remote.count > 0 && view.facts.run.seconds > 0
            ? timelineFigure(view, roomIn(section))
            : html('p.card.empty', {}, 'The run has neither regions nor samples over time.'),
        regionsCard(view),
    );
}
