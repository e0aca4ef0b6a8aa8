// One object: where in it each thread works, where its pages lie, and what is known of it.
import {fill, html, menu, terms} from './dom.js';
import {cardRow, figure, predictedTag, roomIn} from './figure.js';
import {firstTouch, objectSize} from './objects.js';
import {drawOffsets} from './offsets.js';
import {sourceLink} from './source.js';
import {chosenCells, POINT_STEPS, resolves, scopeText} from './tally.js';
import {count, duration, objectName, percent, shortened, sizeText, things} from './words.js';

const STACK_STEPS = 6,
    FACTS_WIDTH = 300,
    LEAST_ARRAY = 1 << 16;
/** @type {{rank: number | null, colour: import('./offsets.js').PointColour}} */
const plotOptions = {rank: null, colour: 'thread'};

/**
 * The chosen one, or else the first of the findings, or else the costliest array.
 * @param {View} view
 */
function shownObject({facts: {objects, advice}, choice}) {
    if (choice.object !== null) return choice.object;
    const isArray = (/** @type {ObjectRow} */ {kind, largest_block: size}) =>
        (kind === 'heap' || kind === 'static') && size >= LEAST_ARRAY;
    const blamed = advice.findings
        .flatMap(finding => finding.object_ids.slice(0, 1))
        .map(id => objects.findIndex(object => object.object_id === id));
    return (
        [
            ...blamed,
            objects.findIndex(isArray),
            objects.findIndex(object => object.largest_block > 0),
            0,
        ].find(position => position >= 0) || 0
    );
}

/**
 * @param {View} view
 * @param {ObjectRow} object
 */
function objectFacts(view, object) {
    const {latency, allocation_stack: steps} = object;
    // What calls main is the C library's start.
    const stack = steps.slice(0, steps.findIndex(step => step.function === 'main') + 1 || steps.length);
    return terms([
        ['Kind', [object.kind, object.allocator && `, by ${object.allocator}`]],
        [
            'Size',
            object.bytes > 0 && [
                objectSize(object),
                object.bytes_all_ranks > object.bytes &&
                    ` in a rank, ${sizeText(object.bytes_all_ranks)} in all`,
            ],
        ],
        [
            'Blocks',
            object.allocations > 0 &&
                `${count(object.allocations)}, living ${duration(object.lifetime_seconds || 0)}`,
        ],
        ['Site', object.site && sourceLink(view, 'object-site', object.site, object.site_source)],
        ['First touch', firstTouch(view, 'object-touch', object) || 'not seen'],
        ['Page size', object.placement.page_size !== null && sizeText(object.placement.page_size)],
        ['Writes', percent(object.store_share)],
        ['Other socket', object.other_socket > 0 && percent(object.other_socket)],
        [
            'Moved',
            object.moved_samples > 0 &&
                `${things(object.moved_samples, 'sample')} found a page on a new node`,
        ],
        [
            'Latency',
            latency.mean !== null && `${count(latency.mean)} cycles; 99% within ${count(latency.p99 || 0)}`,
        ],
        [
            'Allocated in',
            stack.length > 0 &&
                html(
                    'ul.stack',
                    {},
                    stack
                        .slice(0, STACK_STEPS)
                        .map(step =>
                            html(
                                'li',
                                {title: step.function},
                                step.function && html('code', {}, shortened(step.function, 48)),
                                ' ',
                                html('span.quiet', {}, step.place),
                            ),
                        ),
                    stack.length > STACK_STEPS &&
                        html('li.quiet', {}, `and ${things(stack.length - STACK_STEPS, 'caller')}`),
                ),
        ],
    ]);
}

/**
 * @param {View} view
 * @param {number} position
 * @param {number} room
 */
function offsetsFigure({facts, choice, redraw}, position, room) {
    const {points, pages, touchers} = facts.cubes,
        object = facts.objects[position];
    const all = chosenCells(points, {object: position});
    const ranks = [...new Set(all.map(cell => points.columns.rank[cell]))];
    const rank = plotOptions.rank !== null && ranks.includes(plotOptions.rank) ? plotOptions.rank : null;
    const cells = chosenCells(points, {object: position, region: choice.region}).filter(
        cell => rank === null || points.columns.rank[cell] === rank,
    );
    const placed = cells.filter(cell => points.columns.offset[cell] < POINT_STEPS);
    const hasStrips = [pages, touchers].every(
        cube => resolves(cube, 'object', position) && (rank === null || resolves(cube, 'rank', rank)),
    );
    const set = (/** @type {Partial<typeof plotOptions>} */ change) => {
        Object.assign(plotOptions, change);
        redraw('object');
    };
    /** @type {[number | null, string][]} */
    const rankNames = ranks.map(key => [key, String(facts.ranks[key])]);
    /** @type {import('./offsets.js').PointColour[]} */
    const colours = facts.run.ranks > 1 ? ['thread', 'rank', 'locality'] : ['thread', 'locality'];
    return figure(facts, {
        name: 'object',
        title: html('span', {}, 'Inside ', html('code', {}, shortened(objectName(facts, position), 60))),
        controls: [
            ranks.length > 1 &&
                menu('rank', 'Rank', [[null, 'all'], ...rankNames], rank, key => set({rank: key})),
            menu(
                'colour',
                'Colour',
                colours.map(name => [name, name]),
                plotOptions.colour,
                colour => set({colour}),
            ),
        ],
        drawing: drawOffsets(
            facts,
            {object: position, rank, points: placed, hasStrips, colour: plotOptions.colour},
            room,
        ),
        caption: [
            'A point is a sampled access, and a gap in a strip was not sampled. Data is misplaced where ' +
                'the threads that use it run on other nodes than its pages lie on.',
            rank === null && ranks.length > 1 && ' All ranks are laid over each other.',
            object.plotted_share < 1 &&
                ` To keep the page small, ${percent(object.plotted_share)} of the samples are drawn, ` +
                    'chosen at random.',
            placed.length < cells.length &&
                ` Left out for want of an offset: ${things(cells.length - placed.length, 'sample')}.`,
            !hasStrips &&
                ' To keep the page small, it holds no strips for this ' +
                    (resolves(pages, 'object', position) && resolves(touchers, 'object', position)
                        ? 'rank.'
                        : 'object.'),
            scopeText(facts, points, {region: choice.region}),
            choice.region !== null && ' The strips are of the whole run.',
        ],
    });
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawObject(section, view) {
    section.hidden = view.facts.objects.length === 0;
    if (section.hidden) return;
    const position = shownObject(view),
        room = roomIn(section),
        beside = room >= 900;
    const cards = cardRow(
        beside && [room - FACTS_WIDTH + 22, FACTS_WIDTH],
        offsetsFigure(view, position, beside ? room - FACTS_WIDTH - 16 : room),
        html(
            'aside.card',
            {},
            html('header', {}, html('h3', {}, 'In the whole run', predictedTag(view.facts))),
            objectFacts(view, view.facts.objects[position]),
        ),
    );

    fill(section, cards);
}
