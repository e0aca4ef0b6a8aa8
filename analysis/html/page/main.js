// Draws the page, and draws it again when the choice or the width changes.
import {byId, fill, html} from './dom.js';
import {drawFilters, drawMasthead, followSystemTheme} from './header.js';
import {drawMachine} from './machine.js';
import {drawObject} from './object.js';
import {drawObjects} from './objects.js';
import {unpack} from './payload.js';
import {drawQuality} from './quality.js';
import {drawSource} from './source.js';
import {drawTimeline} from './timeline.js';
import {hideTip} from './tips.js';
import {drawVerdict} from './verdict.js';

/**
 * By the id of their element.
 * @type {Record<string, (element: HTMLElement, view: View) => void>}
 */
const PARTS = {
    masthead: drawMasthead,
    filters: drawFilters,
    verdict: drawVerdict,
    machine: drawMachine,
    objects: drawObjects,
    object: drawObject,
    timeline: drawTimeline,
    source: drawSource,
    quality: drawQuality,
};

/**
 * The control that has the focus keeps it, and keeps its place on the screen.
 * @param {() => void} draw
 */
function keepingPlace(draw) {
    const focused = /** @type {HTMLElement} */ (document.activeElement),
        {key} = focused.dataset;
    const anchor =
        key && focused.closest('main')
            ? focused
            : [...document.querySelectorAll('section')].find(
                  section => section.getBoundingClientRect().bottom > 100,
              );
    const top = anchor?.getBoundingClientRect().top,
        atStart = scrollY === 0;
    hideTip();
    draw();
    /** @type {HTMLElement | null} */
    const successor = key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
    successor?.focus({preventScroll: true});
    const landmark = anchor === focused ? successor : anchor;
    if (landmark && top !== undefined && !atStart) scrollBy(0, landmark.getBoundingClientRect().top - top);
}

/** @param {Facts} facts */
function showRun(facts) {
    /** @param {string[]} ids */
    const drawParts = ids => keepingPlace(() => ids.forEach(id => PARTS[id](byId(id), view)));
    /** @type {View} */
    const view = {
        facts,
        choice: {object: null, region: null},
        choose(change) {
            Object.assign(view.choice, change);
            drawParts(Object.keys(PARTS));
        },
        redraw: id => drawParts([id]),
    };
    view.choose({});
    let width = byId('verdict').clientWidth;
    const fit = () => {
        if (width === byId('verdict').clientWidth) return;
        width = byId('verdict').clientWidth;
        drawParts(['machine', 'object', 'timeline']);
    };
    const setPaper = (/** @type {boolean} */ paper) => {
        document.body.classList.toggle('paper', paper);
        fit();
    };
    addEventListener('resize', fit);
    addEventListener('beforeprint', () => setPaper(true));
    addEventListener('afterprint', () => setPaper(false));
    addEventListener('keydown', event => {
        if (event.key !== 'Escape') return;
        hideTip();
        if (Object.values(view.choice).some(key => key !== null)) view.choose({object: null, region: null});
    });
    addEventListener('wheel', hideTip);
}

followSystemTheme();
fill(byId('status'), 'Reading the run…');
unpack(byId('data').textContent || '')
    .then(showRun)
    .then(
        () => byId('status').remove(),
        error => {
            fill(
                byId('status'),
                html('strong', {}, 'This page cannot be shown. '),
                `It needs a browser from 2023 or later, and must have been copied whole. (${error})`,
            );
            throw error;
        },
    );
