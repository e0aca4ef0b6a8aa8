// The verdict and the findings, as `numatrace advise` gives them.
import {button, byId, fill, html, note, terms} from './dom.js';
import {predictedTag} from './figure.js';
import {sourceLink} from './source.js';
import {bar, localityBar} from './table.js';
import {chosenCells, NO_ADDRESS, REMOTE, tallyAll, UNKNOWN} from './tally.js';
import {capitalised, count, objectName, percent, sizeText, things, weightNouns} from './words.js';

const OBJECTS_OF_FINDING = 8,
    NOTHING_TO_FIX = 'Nothing worth fixing.',
    NOTHING_SEEN = 'Nothing worth fixing was seen, but this run cannot be judged.';

/**
 * What costs the time, for the kinds whose name cannot start that sentence.
 * @type {Record<string, string>}
 */
const CAUSES = {
    'touch-mismatch': 'First touch by the wrong threads',
    'shared-read-mostly': 'Data that several nodes read',
    'shared-by-all': 'Data that several nodes write',
    'unpinned-threads': 'Leaving threads unpinned',
    'foreign-window': 'A misplaced MPI window',
    'slow-tier': 'Hot data in slow memory',
    'fast-tier': 'Not using the fast memory',
};

/** @param {Finding} finding */
function kindName(finding) {
    return capitalised(finding.kind.replace(/-/g, ' '));
}

/** @param {Facts} facts */
function headline({advice: {findings, verdict, in_doubt: inDoubt, prediction}}) {
    if (findings.length === 0)
        return [
            html('h2', {}, inDoubt ? NOTHING_SEEN : NOTHING_TO_FIX),
            html('p', {}, prose((verdict || '').replace(NOTHING_TO_FIX, '').trim())),
        ];
    const [first] = findings;
    const cost = `${first.predicted ? 'would cost' : 'costs'} up to ${percent(first.gain_bound)}`;
    const predicted = findings.filter(finding => finding.predicted).length;
    const measured = findings.length - predicted;
    const forecast = prediction ? `predicted for “${prediction.machine.split('/').pop()}”` : 'predicted';
    const counts = [
        measured > 0 && `${things(measured, 'finding')} measured`,
        predicted > 0 && `${things(predicted, 'finding')} ${forecast}`,
    ];
    return [
        html('h2', {}, `${CAUSES[first.kind] || kindName(first)} ${cost} of the run time.`),
        html('p', {}, `${counts.filter(Boolean).join(', and ')}.`),
    ];
}

/**
 * @param {Content} title
 * @param {string} value
 * @param {Content} picture
 * @param {string} meaning
 */
function tile(title, value, picture, meaning) {
    return html(
        'div.tile',
        {},
        html('h3', {}, title),
        html('strong', {}, value),
        picture,
        html('p', {}, meaning),
    );
}

/** @param {Facts} facts */
function tiles(facts) {
    const {memory_share: memory, waiting} = facts.advice;
    const {totals} = facts.cubes;
    const nouns = weightNouns(facts.run);
    const addressed = tallyAll(totals, chosenCells(totals, {}));
    addressed.weights[NO_ADDRESS] = 0;
    const known = addressed.remote !== null;
    const doubt = addressed.share(UNKNOWN) >= 0.05 ? `; ${percent(addressed.share(UNKNOWN))} unknown` : '';
    const judged = facts.advice.conclusive && facts.run.addressed > 0;
    return html(
        'div.tiles',
        {},
        tile(
            ['Remote', predictedTag(facts)],
            known ? percent(addressed.share(REMOTE)) : 'unknown',
            localityBar(addressed, 1),
            known ? `of the ${nouns.addressed}${doubt}` : 'no sample tells its node',
        ),
        tile(
            'Beyond the caches',
            judged ? percent(memory) : 'unknown',
            bar([['var(--muted)', judged ? memory : 0]]),
            'of the program’s own work',
        ),
        !facts.run.imported &&
            facts.run.threads > 1 &&
            tile(
                'Waiting',
                percent(waiting.mpi_share + waiting.openmp_share),
                bar([
                    ['var(--mpi)', waiting.mpi_share],
                    ['var(--muted)', waiting.openmp_share],
                ]),
                `${percent(waiting.mpi_share)} MPI, ${percent(waiting.openmp_share)} OpenMP`,
            ),
    );
}

/**
 * Sets what stands in backquotes as code.
 * @param {string} text
 */
export function prose(text) {
    // A line must not break after the dashes of an option.
    const words = (/** @type {string} */ code) =>
        code.split(/( )/).map(word => (word === ' ' ? word : html('span.word', {}, word)));
    return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html('code', {}, words(part)) : part));
}

/**
 * @param {View} view
 * @param {Finding} finding
 * @param {number} number
 */
function objectsOfFinding({facts, choose}, finding, number) {
    const listed = finding.objects.slice(0, OBJECTS_OF_FINDING).map((object, index) => {
        const position = facts.objects.findIndex(row => row.object_id === finding.object_ids[index]);
        const show = () => {
            choose({object: position});
            byId('object').scrollIntoView();
        };
        const details = [
            object.bytes && sizeText(object.bytes),
            object.site !== object.name && object.site,
            object.via && `via ${object.via}`,
            `${percent(object.share)} of the work affected`,
        ];
        return html(
            'li',
            {},
            position < 0
                ? html('code', {}, object.name)
                : button(`finding-${number}-${index}`, objectName(facts, position), show, {class: 'link'}),
            ' ',
            html('span.quiet', {}, details.filter(Boolean).join(' · ')),
        );
    });
    const rest = finding.object_ids.length - listed.length;
    return (
        listed.length > 0 &&
        html('ul', {}, listed, rest > 0 && html('li.quiet', {}, `and ${count(rest)} more`))
    );
}

/**
 * @param {View} view
 * @param {Finding} finding
 * @param {number} number
 */
function findingCard(view, finding, number) {
    return html(
        'article.card.finding',
        {},
        html(
            'header',
            {},
            html(
                'h3',
                {},
                html('span.ordinal', {}, String(number)),
                kindName(finding),
                finding.where && [
                    ' at ',
                    sourceLink(view, `finding-${number}`, finding.where, finding.source),
                ],
                finding.predicted && html('span.tag.predicted', {}, 'predicted'),
            ),
            html('span.gain', {}, 'gain at most ', html('strong', {}, percent(finding.gain_bound))),
        ),
        terms([
            ['Problem', prose(finding.problem)],
            ['Data', objectsOfFinding(view, finding, number)],
            ['Evidence', prose(finding.evidence)],
            ['Fix', prose(finding.fix)],
            ['Model', html('span.quiet', {}, prose(finding.gain_model))],
        ]),
    );
}

/** @param {Prediction} prediction */
export function assumptionsText(prediction) {
    return `It assumes: ${prediction.assumptions.join('; ')}.`;
}

/** @param {Facts} facts */
function banners({run, remarks, from_digests: fromDigests}) {
    return [
        run.prediction &&
            html(
                'p.banner.predicted',
                {},
                html('strong', {}, 'Predicted, not measured. '),
                `CPUs, nodes and remote shares are a prediction for “${run.prediction.machine}”. `,
                assumptionsText(run.prediction),
            ),
        fromDigests &&
            html(
                'p.banner',
                {},
                html('strong', {}, 'Not merged. '),
                prose(
                    'This page is from the run’s digests, with fewer samples; `numatrace merge` gives all.',
                ),
            ),
        remarks
            .filter(remark => remark.warns)
            .map(remark =>
                html('p.banner', {}, html('strong', {}, 'Warning. '), prose(capitalised(remark.text)), '.'),
            ),
    ];
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawVerdict(section, view) {
    const {facts, choice} = view,
        {findings} = facts.advice;
    const cards = findings.flatMap((finding, index) =>
        choice.object === null || finding.object_ids.includes(facts.objects[choice.object].object_id)
            ? findingCard(view, finding, index + 1)
            : [],
    );
    fill(
        section,
        banners(facts),
        html(
            'div.summary',
            {},
            html('div.headline', {}, headline(facts)),
            facts.run.samples > 0 && tiles(facts),
        ),
        cards,
        (choice.object !== null || choice.region !== null) &&
            note(
                'The figures above are of the whole run.',
                choice.object !== null &&
                    cards.length < findings.length &&
                    ` Not shown: ${things(findings.length - cards.length, 'finding')} that ` +
                        `${objectName(facts, choice.object)} has no part in.`,
            ),
    );
}
