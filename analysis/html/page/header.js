// The top of the page: which run this is, the theme, and the filters.
import {button, fill, html, menu} from './dom.js';
import {predictedTag} from './figure.js';
import {duration, objectName, regionName, shortened, things} from './words.js';

/** @param {boolean} dark */
function setTheme(dark) {
    document.documentElement.classList.toggle('dark', dark);
}

export function followSystemTheme() {
    const dark = matchMedia('(prefers-color-scheme: dark)');
    setTheme(dark.matches);
    dark.addEventListener('change', () => setTheme(dark.matches));
}

/**
 * @param {HTMLElement} header
 * @param {View} view
 */
export function drawMasthead(header, {facts}) {
    const {run} = facts,
        program = run.program || 'unknown program';
    const switchTheme = () => setTheme(!document.documentElement.classList.contains('dark'));
    const figures = [
        things(run.ranks, 'rank'),
        things(run.threads, 'thread'),
        things(run.hosts, 'host'),
        duration(run.seconds),
        run.samples > 0 ? `${things(run.samples, 'sample')} (${run.sampler})` : 'no samples',
    ];
    document.title = `${program}${run.prediction ? ' (predicted)' : ''} · numatrace`;
    fill(
        header,
        html('h1', {}, html('span.brand', {}, 'numatrace'), ' ', program),
        html('p', {}, figures.join(' · ')),
        button('theme', 'Light / dark', switchTheme),
    );
}

/**
 * @param {HTMLElement} holder
 * @param {View} view
 */
export function drawFilters(holder, {facts, choice, choose}) {
    /**
     * @param {keyof Choice} key
     * @param {string} title
     * @param {number} length
     * @param {(facts: Facts, position: number) => string} nameOf
     */
    function filter(key, title, length, nameOf) {
        /** @type {[number | null, string][]} */
        const options = d3.range(length).map(position => [position, shortened(nameOf(facts, position), 70)]);
        const element = menu(key, title, [[null, 'all'], ...options], choice[key], value =>
            choose({[key]: value}),
        );
        element.classList.toggle('active', choice[key] !== null);
        return length > 0 && element;
    }
    fill(
        holder,
        predictedTag(facts),
        filter('object', 'Object', facts.objects.length, objectName),
        filter('region', 'Region', facts.regions.length, regionName),
        button('clear', 'Clear', () => choose({object: null, region: null}), {
            title: 'Escape',
            'aria-disabled': String(choice.object === null && choice.region === null),
        }),
    );
}
