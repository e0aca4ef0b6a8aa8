// The text of one source file, with each line's figures beside it.
import {button, html} from './dom.js';
import {localityBar, remoteText} from './table.js';
import {percent} from './words.js';

const NEAR_LINES = 3,
    NOTABLE_SHARE = 0.005;

/**
 * @typedef {{file: number, line: number, text: string, urgent?: boolean}} Remark
 * @typedef {import('./tally.js').Tally} LineTally
 */

/**
 * Sets comments and directives apart, as far as one line tells.
 * @param {string} text
 * @param {boolean} fortran
 */
function tinted(text, fortran) {
    if ((fortran ? /^\s*(#|!\$)/ : /^\s*#/).test(text)) return html('span.directive', {}, text);
    const code = fortran
        ? /^("[^"]*"|'[^']*'|[^!"'])*(?=!)/
        : /^\s*(?=\*(\s|\/|$))|^("[^"]*"|[^"/]|\/(?![/*]))*(?=\/\/|\/\*)/;
    const start = code.exec(text)?.[0].length;
    if (start === undefined) return text;
    const close = fortran || text.startsWith('//', start) ? -1 : text.indexOf('*/', start);
    const end = close < 0 ? text.length : close + 2;
    return [text.slice(0, start), html('span.comment', {}, text.slice(start, end)), text.slice(end)];
}

/**
 * Shows the notable lines and their neighbours. The other lines that the page holds are folded.
 * @param {SourceFile} file
 * @param {Map<number, LineTally>} tallies by line
 * @param {number} whole the weight that shares are of
 * @param {Remark[]} remarks
 * @param {number} sought the line that the reader asked for, or 0
 */
export function annotatedText(file, tallies, whole, remarks, sought) {
    const texts = new Map(file.text),
        fortran = /\.(f\d*|for|ftn|fpp)$/i.test(file.path);
    const heaviest = Math.max(0, ...[...tallies.values()].map(tally => tally.weight));
    const notable = [
        ...[...tallies]
            .filter(([, {weight}]) => weight >= Math.min(NOTABLE_SHARE * whole, heaviest))
            .map(([line]) => line),
        ...remarks.map(remark => remark.line),
        ...(sought ? [sought] : []),
    ];
    const numbers = [...new Set([...texts.keys(), ...tallies.keys(), ...notable])].sort((a, b) => a - b);
    const isOpen = (/** @type {number} */ number) =>
        notable.some(line => Math.abs(line - number) <= NEAR_LINES);

    /**
     * @param {number} number
     * @param {number} index
     */
    function drawLine(number, index) {
        const tally = tallies.get(number),
            share = tally && whole ? tally.weight / whole : 0;
        const own = remarks.filter(remark => remark.line === number);
        const classes = [
            number === sought && '.sought',
            own.some(remark => remark.urgent) && '.blamed',
            index > 0 && numbers[index - 1] !== number - 1 && '.after-gap',
        ];
        return html(
            `tr${classes.filter(Boolean).join('')}`,
            {tabindex: -1},
            html('td.number', {}, tally && html('span.share', {}, localityBar(tally, share), percent(share))),
            html('td.number', {}, tally && remoteText(tally)),
            html('td.number.quiet', {}, String(number)),
            html(
                'td.text',
                {},
                html('code', {}, tinted(texts.get(number) || '', fortran)),
                own
                    .slice(0, 4)
                    .map(({text, urgent}) => html(urgent ? 'span.tag.urgent' : 'span.tag', {}, text)),
            ),
        );
    }

    /** @param {number[]} indices */
    function drawFold(indices) {
        const unfold = () => {
            const rows = indices.map(index => drawLine(numbers[index], index));
            fold.replaceWith(...rows);
            rows[0].focus({preventScroll: true});
        };
        const [first, last] = [numbers[indices[0]], numbers[indices[indices.length - 1]]];
        const fold = html(
            'tr.fold',
            {},
            html('td', {colspan: 3}),
            html('td', {}, button(`fold-${first}`, `⋯ lines ${first}–${last}`, unfold, {class: 'link'})),
        );
        return fold;
    }

    let stretch = 0;
    const stretches = d3.groups(d3.range(numbers.length), index =>
        isOpen(numbers[index]) ? (stretch += 2) : stretch + 1,
    );
    return html(
        'div.scroll',
        {},
        html(
            'table.code',
            {'aria-label': file.path},
            html(
                'thead',
                {},
                html(
                    'tr',
                    {},
                    ['Share', 'Remote', 'Line'].map(title => html('th.number', {}, title)),
                    html('th'),
                ),
            ),
            html(
                'tbody',
                {},
                stretches.map(([, indices]) =>
                    indices.length > 2
                        ? drawFold(indices)
                        : indices.map(index => drawLine(numbers[index], index)),
                ),
            ),
        ),
    );
}
