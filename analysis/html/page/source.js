// The costliest lines, and the source around them.
import {button, byId, fill, html, menu, note} from './dom.js';
import {predictedTag} from './figure.js';
import {annotatedText} from './annotated.js';
import {localityKey, sortableTable, tallyColumns} from './table.js';
import {chosenCells, scopeText, tallyAll, tallyBy} from './tally.js';
import {prose} from './verdict.js';
import {count, objectName, percent, shortened, weightNouns} from './words.js';

const FILE_STATES = {
    read: '',
    newer:
        'This file is newer than the program. If it was changed, ' +
        'the figures may stand beside the wrong lines.',
    shorter:
        'This file has changed since the program was built: it lacks lines that the program has. ' +
        'The figures ' +
        'may stand beside the wrong lines.',
    missing:
        'The source was not there when this page was made. ' +
        '`numatrace html --source-dir DIR` looks elsewhere.',
    unreadable: 'The source could not be read as text when this page was made.',
    omitted: 'The source was left out with `--no-source`.',
    'no-room': 'To keep the page small, the text of this file was left out.',
};
/** @type {{file: number | null, line: number}} */
let shownSource = {file: null, line: 0};

/**
 * @param {View} view
 * @param {string} key
 * @param {string} text
 * @param {SourceLine | null} source
 */
export function sourceLink({redraw}, key, text, source) {
    if (!source) return html('code.name', {title: text}, text);
    return button(
        `source-${key}`,
        text,
        () => {
            shownSource = {file: source[0], line: source[1]};
            redraw('source');
            const row = /** @type {HTMLElement} */ (byId('source').querySelector('.sought'));
            row.focus({preventScroll: true});
            row.scrollIntoView({block: 'center'});
        },
        {class: 'link name', title: text},
    );
}

/**
 * What happens at lines besides their samples.
 * @param {View} view
 * @returns {import('./annotated.js').Remark[]}
 */
function sourceRemarks({facts, choice}) {
    const notable = (/** @type {number} */ position) => facts.objects[position].share >= 0.05;
    const positions =
        choice.object === null ? d3.range(facts.objects.length).filter(notable) : [choice.object];
    return [
        ...facts.advice.findings.map(({source}, index) => ({
            source,
            text: `finding ${index + 1}`,
            urgent: true,
        })),
        ...positions.flatMap(position => {
            const object = facts.objects[position],
                name = shortened(objectName(facts, position), 24);
            return [
                {
                    source: object.site_source,
                    text: `${object.kind === 'heap' ? 'allocates' : 'declares'} ${name}`,
                },
                {source: object.touch_source, text: `first touches ${name}`},
            ];
        }),
    ].flatMap(({source, ...remark}) => (source ? {file: source[0], line: source[1], ...remark} : []));
}

/** @typedef {Facts['lines'][0] & {tally: import('./tally.js').Tally, position: number}} SampledLine */

/**
 * @param {View} view
 * @param {SampledLine[]} lines
 * @param {number} whole
 */
function fileCard(view, lines, whole) {
    const {files} = view.facts,
        remarks = sourceRemarks(view);
    const weights = files.map(() => 0);
    lines.forEach(({source, tally}) => source && (weights[source[0]] += tally.weight));
    const order = d3.range(files.length).sort((a, b) => weights[b] - weights[a]);
    const usual = order.find(file => files[file].text.length > 0 && weights[file] > 0);
    const shown = shownSource.file !== null ? shownSource.file : usual === undefined ? order[0] : usual;
    const pick = (/** @type {number} */ file) => {
        shownSource = {file, line: 0};
        view.redraw('source');
    };
    /** @type {[number, string][]} */
    const names = order.map(file => [
        file,
        `${files[file].path.split('/').pop()} (${percent(whole && weights[file] / whole)})`,
    ]);
    const tallies = new Map(
        lines.flatMap(({source, tally}) => (source && source[0] === shown ? [[source[1], tally]] : [])),
    );
    const {path, state} = files[shown];
    return html(
        'div.card',
        {id: 'file'},
        html(
            'header',
            {},
            html('h3', {}, html('code', {}, path)),
            files.length > 1 && html('div.controls', {}, menu('file', 'File', names, shown, pick)),
        ),
        state !== 'read' && html('p.banner', {}, prose(FILE_STATES[state])),
        annotatedText(
            files[shown],
            tallies,
            whole,
            remarks.filter(remark => remark.file === shown),
            shownSource.line,
        ),
    );
}

/**
 * @param {HTMLElement} section
 * @param {View} view
 */
export function drawSource(section, view) {
    const {facts, choice} = view,
        cube = facts.cubes.lines,
        cells = chosenCells(cube, choice);
    const total = tallyAll(cube, cells),
        tallies = tallyBy(cube, cells, cell => cube.columns.line[cell]);
    const lines = facts.lines.flatMap((line, position) => {
        const tally = tallies.get(position);
        return tally ? {...line, tally, position} : [];
    });
    const others = tallies.get(facts.lines.length);
    fill(
        section,
        html('h2', {}, 'Source'),
        cells.length === 0
            ? html('p.card.empty', {}, 'No line has samples.', scopeText(facts, cube, choice))
            : html(
                  'div.card',
                  {},
                  html(
                      'header',
                      {},
                      html('h3', {}, 'The costliest lines', predictedTag(facts)),
                      localityKey(total),
                  ),
                  sortableTable(
                      'lines',
                      [
                          {
                              title: 'Line',
                              text: true,
                              value: line => line.name,
                              cell: line => sourceLink(view, `line-${line.position}`, line.name, line.source),
                          },
                          ...tallyColumns(total.weight, {latency: false, samples: false}),
                          {
                              title: 'Function',
                              text: true,
                              value: line => line.function,
                              cell: line =>
                                  line.function && html('code.name', {title: line.function}, line.function),
                          },
                          {
                              title: 'Module',
                              text: true,
                              value: line => line.module,
                              cell: line => line.module && html('span.name', {}, line.module),
                          },
                      ],
                      lines,
                      {order: 'Share'},
                  ),
                  note(
                      `Shares of the ${weightNouns(facts.run).all}.`,
                      scopeText(facts, cube, choice),
                      others &&
                          ` The page lists the ${count(facts.lines.length)} ` +
                              `costliest of ${count(facts.all.lines)} ` +
                              `lines; the others have ${percent(others.weight / total.weight)}.`,
                      facts.files.length === 0 &&
                          prose(' No source is shown, as the code has no line numbers; `-g` gives them.'),
                  ),
              ),
        facts.files.length > 0 && fileCard(view, lines, total.weight),
    );
}
