// The table of regions.
import {regionPalette} from './colours.js';
import {html, note} from './dom.js';
import {predictedTag} from './figure.js';
import {chooser} from './objects.js';
import {localityKey, sortableTable, swatch, tallyColumns} from './table.js';
import {chosenCells, scopeText, Tally, tallyAll, tallyBy} from './tally.js';
import {count, duration, fraction, percent, regionName, weightNouns} from './words.js';

/** @param {View} view */
export function regionsCard(view) {
    const {facts, choice} = view,
        cube = facts.cubes.totals,
        scope = {object: choice.object};
    const cells = chosenCells(cube, scope),
        total = tallyAll(cube, cells);
    const tallies = tallyBy(cube, cells, cell => cube.columns.region[cell]),
        {entries, positions} = regionPalette(facts);
    const items = facts.regions
        .map((region, position) => ({
            region,
            position,
            tally: tallies.get(position) || new Tally(),
            name: regionName(facts, position),
        }))
        .filter(item => choice.object === null || item.tally.samples > 0);
    // Visits are counted by thread and region alone.
    const visited = choice.object === null && facts.regions.some(region => region.visits);
    const others = tallies.get(facts.regions.length) || new Tally();
    return (
        items.length > 0 &&
        html(
            'div.card',
            {},
            html('header', {}, html('h3', {}, 'Regions', predictedTag(facts)), localityKey(total)),
            sortableTable(
                'regions',
                [
                    {
                        title: 'Region',
                        text: true,
                        value: item => item.name,
                        cell: ({position, name}) => [
                            swatch(entries[positions[position]].colour),
                            chooser(view, 'region', position, name),
                        ],
                    },
                    ...(total.samples > 0 ? tallyColumns(total.weight, {latency: total.timed > 0}) : []),
                    visited && {
                        title: 'Visits',
                        value: ({region}) => region.visits || null,
                        cell: ({region}) => (region.visits ? count(region.visits) : ''),
                    },
                    visited && {
                        title: 'Time',
                        value: ({region}) => region.seconds || null,
                        cell: ({region}) => (region.seconds ? duration(region.seconds) : ''),
                    },
                ],
                items,
                {order: 'Share', chosen: item => item.position === choice.region},
            ),
            note(
                total.samples > 0 && `Shares of the ${weightNouns(facts.run).all}, without inner regions.`,
                visited && ' Time is summed over threads, with inner regions.',
                ' Choose a region to filter the page by it and those inside it.',
                scopeText(facts, cube, scope),
                facts.all.regions > facts.regions.length &&
                    ` The page lists the ${facts.regions.length} costliest of ` +
                        `${count(facts.all.regions)} regions; ` +
                        `the others have ${percent(fraction(others.weight, total.weight))}.`,
            ),
        )
    );
}
