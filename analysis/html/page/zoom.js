// Zooms and moves a drawing along its horizontal axis, by pointer, buttons and keys.
import {button} from './dom.js';

const MOST_ZOOM = 2048;
/** Kept across redraws. `start` is the part of the whole that lies left of the view. */
const zoomed = {factor: 1, start: 0};

/**
 * Calls @p paint at once, and then whenever the view changes. Gives the buttons.
 * @param {SVGElement} drawing takes the keys
 * @param {SVGElement} area takes the pointer
 * @param {number[]} extent from left to right
 * @param {(from: number, to: number) => void} paint takes parts of the whole
 */
export function makeZoomable(drawing, area, [left, right], paint) {
    const target = d3.select(area),
        whole = d3.scaleLinear([0, 1], [left, right]);
    const behaviour = d3
        .zoom()
        .scaleExtent([1, MOST_ZOOM])
        .duration(0)
        .extent([
            [left, 0],
            [right, 0],
        ])
        .translateExtent([
            [left, 0],
            [right, 0],
        ])
        // The plain wheel goes on scrolling the page.
        .filter(event => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
        .on('zoom', ({transform}) => {
            const [from, to] = transform.rescaleX(whole).domain();
            Object.assign(zoomed, {factor: transform.k, start: from});
            paint(Math.max(from, 0), Math.min(to, 1));
        });
    const scale = (/** @type {number} */ factor) => target.call(behaviour.scaleBy, factor);
    const move = (/** @type {number} */ views) =>
        target.call(behaviour.translateBy, (-views * (right - left)) / zoomed.factor, 0);
    const reset = () => target.call(behaviour.transform, d3.zoomIdentity);
    /** @type {Record<string, () => void>} */
    const keys = {
        '+': () => scale(2),
        '=': () => scale(2),
        '-': () => scale(0.5),
        0: reset,
        ArrowLeft: () => move(-0.25),
        ArrowRight: () => move(0.25),
    };
    drawing.tabIndex = 0;
    drawing.addEventListener('keydown', event => {
        if (keys[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            keys[event.key]();
        }
    });
    target
        .call(behaviour)
        .call(
            behaviour.transform,
            d3.zoomIdentity.translate(left, 0).scale(zoomed.factor).translate(-whole(zoomed.start), 0),
        );
    return [
        button('zoom-in', '+', keys['+'], {'aria-label': 'Zoom in'}),
        button('zoom-out', '−', keys['-'], {'aria-label': 'Zoom out'}),
        button('zoom-reset', 'Whole run', reset),
    ];
}
