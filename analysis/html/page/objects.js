// The table of objects.
import {button, fill, html, note} from './dom.js';
import {predictedTag} from './figure.js';
import {sourceLink} from './source.js';
import {localityKey, sortableTable, tallyColumns} from './table.js';
import {chosenCells, NO_ADDRESS, scopeText, tallyAll, tallyBy} from './tally.js';
import {count, objectName, percent, sizeText, weightNouns} from './words.js';

/** @param {ObjectRow} object */
export function objectSize(object) {
    return object.bytes ? (object.bytes_estimated ? '~' : '') + sizeText(object.bytes) : '';
}

/**
 * @param {View} view
 * @param {string} key
 * @param {ObjectRow} object
 */
export function firstTouch(view, key, {first_touch: line, touch_source: source, placement}) {
    if (line) return [placement.estimated && '~', sourceLink(view, key, line, source)];
    if (placement.origin === 'inherited') return 'inherited';
    return placement.function && `in ${placement.function}`;
}

/**
 * A name that chooses its row, or gives the choice up.
 * @param {View} view
 * @param {keyof Choice} key
 * @param {number} position
 * @param {string} name
 */
export function chooser({choice, choose}, key, position, name) {
    const chosen = choice[key] === position;
    return button(`${key}-${position}`, name, () => choose({[key]: chosen ? null : position}), {
        class: 'link name',
        title: name,
        'aria-pressed': String(chosen),
    });
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawObjects(section, view) {
    const {facts, choice} = view,
        cube = facts.cubes.totals,
        scope = {region: choice.region};
    const cells = chosenCells(cube, scope).filter(cell => cube.columns.locality[cell] !== NO_ADDRESS);
    const total = tallyAll(cube, cells),
        tallies = tallyBy(cube, cells, cell => cube.columns.object[cell]);
    const items = facts.objects.flatMap((object, position) => {
        const tally = tallies.get(position);
        return tally ? {object, position, tally, name: objectName(facts, position)} : [];
    });
    const heading = html('h2', {}, 'Objects');
    if (cells.length === 0) {
        fill(
            section,
            heading,
            html(
                'p.card.empty',
                {},
                'No sample has a data address, so no object is seen in use.',
                scopeText(facts, cube, scope),
            ),
        );
        return;
    }
    const others = tallies.get(facts.objects.length);
    fill(
        section,
        heading,
        html(
            'div.card',
            {},
            html('header', {}, html('h3', {}, 'Which data is used', predictedTag(facts)), localityKey(total)),
            sortableTable(
                'objects',
                [
                    {
                        title: 'Object',
                        text: true,
                        value: item => item.name,
                        cell: item => chooser(view, 'object', item.position, item.name),
                    },
                    ...tallyColumns(total.weight, {latency: total.timed > 0}),
                    {
                        title: 'Size',
                        value: ({object}) => object.bytes || null,
                        cell: ({object}) => objectSize(object),
                    },
                    {
                        title: 'Kind',
                        text: true,
                        value: ({object}) => object.kind,
                        cell: ({object}) => object.kind,
                    },
                    {
                        title: 'Site',
                        text: true,
                        value: ({object}) => object.site,
                        cell: ({object, position}) =>
                            object.site &&
                            sourceLink(view, `site-${position}`, object.site, object.site_source),
                    },
                    {
                        title: 'First touch',
                        text: true,
                        value: ({object}) => object.first_touch,
                        cell: ({object, position}) => firstTouch(view, `touch-${position}`, object),
                    },
                ],
                items,
                {order: 'Share', chosen: item => item.position === choice.object},
            ),
            note(
                `Shares of the ${weightNouns(facts.run).addressed}. ` +
                    'Choose an object to filter the page by it.',
                scopeText(facts, cube, scope),
                others &&
                    ` The page lists the ${count(facts.objects.length)} costliest ` +
                        `of ${count(facts.all.objects)} ` +
                        `objects; the others have ${percent(others.weight / total.weight)}.`,
            ),
        ),
    );
}
