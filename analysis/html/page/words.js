// Numbers and names as people read them. The numbers are rounded as in ../../query/figures.c.

export const NO_NODE = 0xffff;

/** @param {number} number */
export function count(number) {
    return String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function things(number, noun) {
    return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/**
 * 0 if there is no whole.
 * @param {number} part
 * @param {number} whole
 */
export function fraction(part, whole) {
    return whole ? part / whole : 0;
}

/**
 * Only nothing reads "0%", and only everything "100%".
 * @param {number} share
 */
export function percent(share) {
    if (share <= 0 || share >= 1) return `${Math.round(100 * share)}%`;
    return share < 0.0005 ? '<0.1%' : `${Math.min(100 * share, 99.9).toFixed(1)}%`;
}

/** @typedef {{step: number, names: string[]}} Units */
export const BYTE_UNITS = {step: 1024, names: ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']};
const TIME_UNITS = {step: 1000, names: ['ns', 'µs', 'ms', 's']};

/**
 * The unit that suits @p value.
 * @param {number} value
 * @param {Units} units
 */
export function unitFor(value, {step, names}) {
    let index = 0;
    while (value / step ** index >= step - 0.5 && index + 1 < names.length) index++;
    return {size: step ** index, name: names[index]};
}

/**
 * Three significant digits, or all before the point.
 * @param {number} value
 * @param {Units} units
 */
function scaled(value, units) {
    const unit = unitFor(value, units),
        number = value / unit.size;
    const whole = number >= 99.95 || Number.isInteger(number);
    return `${number.toFixed(whole ? 0 : number >= 9.995 ? 1 : 2)} ${unit.name}`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
    return scaled(bytes, BYTE_UNITS);
}

/** @param {number} seconds */
export function duration(seconds) {
    return seconds > 0 ? scaled(seconds * 1e9, TIME_UNITS) : '0 s';
}

/** @param {number} bytesPerSecond */
export function bandwidth(bytesPerSecond) {
    return scaled(bytesPerSecond, {step: 1000, names: ['B/s', 'kB/s', 'MB/s', 'GB/s', 'TB/s']});
}

/** @param {string} text */
export function capitalised(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shortened(text, length) {
    const characters = Array.from(text),
        head = Math.floor(length / 3);
    if (characters.length <= length) return text;
    return [...characters.slice(0, head), '…', ...characters.slice(head + 1 - length)].join('');
}

/** @param {number} node */
export function nodeName(node) {
    return node === NO_NODE ? 'unknown' : `node ${node}`;
}

/** @param {Row} row */
export function rowName(row) {
    return row.name || 'unknown';
}

/**
 * With its number where others have the same name.
 * @param {Facts} facts
 * @param {number} position
 */
export function objectName(facts, position) {
    const object = facts.objects[position];
    const shared = facts.objects.some(other => other !== object && other.name === object.name);
    return shared ? `${rowName(object)} @${object.object_id}` : rowName(object);
}

/**
 * @param {Facts} facts
 * @param {number} position
 */
export function regionName(facts, position) {
    return position < facts.regions.length ? rowName(facts.regions[position]) : 'other regions';
}

/**
 * What shares are of: `all` samples, or the `addressed` ones.
 * @param {Run} run
 */
export function weightNouns(run) {
    if (run.unit === 'nanoseconds') return {all: 'CPU time', addressed: 'time at memory accesses'};
    if (run.unit === 'accesses') return {all: 'sampled accesses', addressed: 'sampled accesses'};
    return {all: 'sampled events', addressed: 'sampled events with an address'};
}
