// Unpacks the run's data, as ../page.c and ../cube.c write it.

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64),
        packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    const stream = /** @type {ReadableStream} */ (new Response(packed).body);
    const plain = new Response(stream.pipeThrough(new DecompressionStream('deflate')));
    return new Uint8Array(await plain.arrayBuffer());
}

/**
 * @param {string} base64
 * @returns {Promise<Facts>}
 */
export async function unpack(base64) {
    const bytes = await inflate(base64);
    let at = bytes.indexOf('\n'.charCodeAt(0)) + 1;
    /** @type {Facts} */
    const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));

    /** @param {number} count */
    function readNumbers(count) {
        const numbers = new Float64Array(count);
        for (let i = 0; i < count; i++)
            for (let scale = 1, more = true; more; scale *= 0x80, more = bytes[at++] > 0x7f)
                numbers[i] += (bytes[at] & 0x7f) * scale;
        return numbers;
    }

    /** @param {number} count */
    function readKeys(count) {
        const keys = readNumbers(count);
        for (let i = 0, key = 0; i < count; i++)
            keys[i] = key += keys[i] % 2 ? -(keys[i] + 1) / 2 : keys[i] / 2;
        return keys;
    }

    for (const cube of /** @type {Cube[]} */ (Object.values(facts.cubes))) {
        cube.columns = {};
        cube.nestings = facts.nestings;
        for (const axis of cube.axes) cube.columns[axis.name] = readKeys(cube.count);
        for (const sum of cube.sums) cube.columns[sum] = readNumbers(cube.count);
    }
    return facts;
}
