// How far the page can be trusted: what was sampled, inferred, lost and left out.
import {fill, html, terms} from './dom.js';
import {bar, swatch} from './table.js';
import {axisOf} from './tally.js';
import {assumptionsText, prose} from './verdict.js';
import {bandwidth, capitalised, count, fraction, percent} from './words.js';

const BUSIEST_SOCKETS = 8;
/** With more steps than this, the whole run shows no loss of detail on any screen. */
const VISIBLE_STEPS = 4096;

/** @param {Run} run */
function coverage(run) {
    /** @type {[string, number, number, number][]} */
    const rows = [
        ['Samples kept', run.samples, 0, run.samples + run.lost],
        ['with an address', run.addressed, run.address_inferred, run.samples],
        [
            run.prediction ? 'of those, node predicted' : 'of those, node known',
            run.node_known,
            run.node_inferred,
            run.addressed,
        ],
        ['of those, object known', run.object_known, run.object_inferred, run.addressed],
    ];
    return html(
        'div.coverage',
        {},
        rows.map(
            ([title, known, inferred, whole]) =>
                whole > 0 && [
                    html('span', {}, title),
                    bar([
                        ['var(--local)', fraction(known - inferred, whole)],
                        ['var(--near)', fraction(inferred, whole)],
                    ]),
                    html('span.number', {}, percent(fraction(known, whole))),
                    html('span.number.quiet', {}, count(known)),
                ],
        ),
        html(
            'span.key',
            {},
            html('span', {}, swatch('var(--local)'), 'seen'),
            html('span', {}, swatch('var(--near)'), 'inferred'),
        ),
    );
}

/**
 * What the page leaves out to stay small.
 * @param {Facts} facts
 */
function reductions({objects, regions, lines, all, hosts, run, lanes, nestings, cubes}) {
    const coarser = (/** @type {Cube} */ cube, /** @type {string} */ name) =>
        cube.axes.some(axis => axis.name === name && axis.kept < axis.size);
    const joinsNestings = (/** @type {Cube} */ cube) => axisOf(cube, 'nesting').kept < nestings.length;
    const steps = Math.min(axisOf(cubes.activity, 'time').kept, axisOf(cubes.remote, 'time').kept);
    const figures = Object.entries({
        machine: cubes.threads,
        matrix: cubes.flows,
        levels: cubes.levels,
        source: cubes.lines,
        timeline: cubes.remote,
    })
        .filter(([, cube]) => ['object', 'region'].some(name => coarser(cube, name)) || joinsNestings(cube))
        .map(([name]) => name);
    return [
        objects.length < all.objects &&
            `${count(objects.length)} of ${count(all.objects)} objects are listed`,
        regions.length < all.regions &&
            `${count(regions.length)} of ${count(all.regions)} regions are listed`,
        lines.length < all.lines && `${count(lines.length)} of ${count(all.lines)} lines are listed`,
        hosts.length < run.hosts && `${count(hosts.length)} of ${count(run.hosts)} hosts are drawn`,
        objects.some(object => object.plotted_share < 1) && 'objects are drawn from a part of their samples',
        [cubes.pages, cubes.touchers].some(cube => cube.axes.some(axis => axis.kept < axis.size)) &&
            'the strips below objects have less detail',
        lanes.some(lane => lane.thread === null) && 'the timeline sums the threads of a rank',
        steps <= VISIBLE_STEPS && `the timeline has ${count(steps)} steps`,
        cubes.totals.columns.nesting.includes(nestings.length) &&
            'regions nest in so many ways that a filter misses some inner ones',
        figures.length > 0 &&
            `only the costliest objects and regions filter these parts: ${figures.join(', ')}`,
    ].filter(Boolean);
}

/** @param {Advice['waiting']} waiting */
function imbalances({rank_imbalance: ranks, thread_imbalance: threads}) {
    return [
        ranks > 0 ? `the mean rank works ${percent(ranks)} less than the busiest` : [],
        threads > 0 ? `the mean thread works ${percent(threads)} less than its rank’s busiest` : [],
    ].flat();
}

/** @param {Run} run */
function bandwidthList(run) {
    const sockets = run.bandwidth
        .filter(socket => socket.total !== null)
        .sort((a, b) => (b.total || 0) - (a.total || 0));
    return (
        sockets.length > 0 &&
        html(
            'ul',
            {},
            sockets
                .slice(0, BUSIEST_SOCKETS)
                .map(socket =>
                    html(
                        'li',
                        {},
                        `${socket.host || 'host'}, socket ${socket.socket}, ` +
                            `${socket.memory || 'memory'}: ${bandwidth(socket.total || 0)}`,
                        socket.peak !== null && `, at most ${bandwidth(socket.peak)}`,
                    ),
                ),
            sockets.length > BUSIEST_SOCKETS &&
                html('li.quiet', {}, `and ${count(sockets.length - BUSIEST_SOCKETS)} more`),
        )
    );
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawQuality(section, {facts}) {
    const {run, advice, remarks} = facts,
        reduced = reductions(facts);
    /** @param {string[]} texts */
    const list = texts =>
        texts.length > 0 &&
        html(
            'ul',
            {},
            texts.map(text => html('li', {}, prose(text))),
        );
    const labelled = d3
        .groups(remarks, remark => remark.label)
        .map(
            ([title, group]) =>
                /** @type {[string, Content]} */ ([title, list(group.map(remark => remark.text))]),
        );
    const started = new Date(facts.started * 1000);
    fill(
        section,
        html('h2', {}, 'Data quality'),
        html(
            'div.card',
            {},
            run.samples > 0 && coverage(run),
            terms([
                ...labelled,
                [
                    'Meaning',
                    run.unit === 'nanoseconds' &&
                        run.samples > 0 &&
                        'Shares are of CPU time, cache hits included. They are not memory traffic.',
                ],
                ['Not judged', list(advice.limits)],
                ['Imbalance', list(imbalances(advice.waiting))],
                [
                    'Prediction',
                    advice.prediction &&
                        (advice.conclusive || run.prediction) &&
                        `${run.prediction ? 'The page is' : 'The advice also covers'} a prediction ` +
                            `for “${advice.prediction.machine}”. ${assumptionsText(advice.prediction)}`,
                ],
                [
                    'Reduced',
                    reduced.length > 0 &&
                        `${capitalised(reduced.join('; '))}. This keeps the page small. ` +
                            'Its tables still count every sample.',
                ],
                ['Bandwidth', bandwidthList(run)],
                ['Command', run.command && html('code', {}, run.command)],
                ['MPI', run.mpi_library],
                [
                    'Started',
                    facts.started > 86400 && `${started.toISOString().slice(0, 19).replace('T', ' ')} UTC`,
                ],
                ['Made by', `numatrace ${facts.version}`],
            ]),
        ),
    );
}
