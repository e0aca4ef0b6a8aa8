// The details of a mark, shown under the pointer or reached with the arrow keys.
import {byId, fill, html} from './dom.js';

/** @type {WeakMap<Element, () => string[]>} */
const tipsOfMarks = new WeakMap();

/**
 * @param {string[]} lines the first is the heading
 * @param {number} x
 * @param {number} y
 */
export function showTip(lines, x, y) {
    const tip = byId('tip'),
        gap = 14;
    fill(
        tip,
        lines.filter(Boolean).map(line => html('div', {}, line)),
    );
    tip.hidden = false;
    const below = y + gap + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - tip.offsetWidth - 2 * gap))}px`;
    tip.style.top = `${below ? y + gap : y - gap - tip.offsetHeight}px`;
}

export function hideTip() {
    byId('tip').hidden = true;
}

/**
 * @template {Element} E
 * @param {E} mark
 * @param {() => string[]} lines
 */
export function withTip(mark, lines) {
    tipsOfMarks.set(mark, lines);
    mark.classList.add('mark');
    mark.addEventListener('pointermove', event => {
        const {clientX, clientY} = /** @type {PointerEvent} */ (event);
        showTip(lines(), clientX, clientY);
    });
    mark.addEventListener('pointerleave', hideTip);
    return mark;
}

/**
 * Makes @p drawing one stop of the tab key, within which the arrows visit its marks.
 * @param {SVGElement} drawing
 */
export function visitMarksByKey(drawing) {
    const marks = [...drawing.querySelectorAll('.mark')];
    let current = -1;
    const leave = () =>
        drawing.querySelectorAll('.current').forEach(mark => mark.classList.remove('current'));
    drawing.tabIndex = 0;
    drawing.addEventListener('blur', () => {
        leave();
        hideTip();
    });
    drawing.addEventListener('keydown', event => {
        const step = {ArrowRight: 1, ArrowLeft: -1}[event.key];
        if (!step || marks.length === 0) return;
        event.preventDefault();
        leave();
        current = (Math.max(current + step, -1) + marks.length) % marks.length;
        const mark = marks[current];
        mark.classList.add('current');
        mark.scrollIntoView({block: 'nearest', inline: 'nearest'});
        const box = mark.getBoundingClientRect();
        showTip(/** @type {() => string[]} */ (tipsOfMarks.get(mark))(), box.right, box.bottom);
    });
}
