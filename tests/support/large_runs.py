"""Writes the journals of runs with many samples, objects or ranks."""

import random
import struct

from support import journals
from support.journals import MILLISECOND

BLOCK_SIZE = 1 << 20
FRAMES = 2000
PATTERN_LENGTH = 50_000
SAMPLE = struct.Struct("<IIQQQIIIIHHBBH")
SAMPLE_HEADER = 103 | SAMPLE.size << 8


def define_objects(journal, count):
    """Gives the address and the block of each."""
    addresses = [0x7F0000000000 + number * BLOCK_SIZE for number in range(count)]
    return [(address, journal.heap_block(address, BLOCK_SIZE, site=0x800000 + number))
            for number, address in enumerate(addresses)]


def write_run(directory, ranks, threads, samples, objects):
    """`samples` is of the whole job. Each is at a random code address, which uses a few objects."""
    draw = random.Random(1)
    per_thread = samples // ranks // threads
    frame_count = min(FRAMES, per_thread)
    pattern = [(frame, (frame * 7 + draw.randrange(4)) * max(objects // FRAMES, 1) % objects,
                draw.randrange(BLOCK_SIZE), draw.randrange(2))
               for frame in draw.choices(range(frame_count), k=min(PATTERN_LENGTH, per_thread * threads))]
    for rank in range(ranks):
        journal = journals.Journal(rank, ranks, host=f"n{rank // 8}", domain=rank // 8)
        frames = [journal.frame(0x400000 + 16 * number) for number in range(frame_count)]
        blocks = define_objects(journal, objects)
        end = (per_thread + 2) * MILLISECOND
        for slot in range(1, threads):
            journal.thread(slot)
        with journal.parallel(100, end - MILLISECOND, range(threads)):
            for slot in range(threads):
                for number in range(per_thread):
                    frame, block, offset, node = pattern[(slot * per_thread + number) % len(pattern)]
                    journal.bytes += SAMPLE.pack(
                        SAMPLE_HEADER, slot, journal.clock(200 + number * MILLISECOND),
                        blocks[block][0] + offset, MILLISECOND, frames[frame], blocks[block][1], 0, slot % 4,
                        node, 3, 0, 4, 0)
        journal.collective(end - 900, end - 100)
        journal.read_clocks(end)  # It has no end, as after a kill, so the merge keeps it.
        journal.write(directory)


def write_scattered_run(directory, ranks, threads, samples, objects):
    """The hardest kind to sum up: each sample has an object, region, line, node and level at random."""
    draw = random.Random(1)
    per_thread = samples // ranks // threads
    for rank in range(ranks):
        journal = journals.Journal(rank, ranks, host=f"n{rank // 8}", domain=rank // 8)
        frames = [journal.frame(0x400000 + 16 * number) for number in range(FRAMES)]
        contexts = [journal.context(journal.region(f"region {number}", journals.Role.USER))
                    for number in range(150)]
        blocks = define_objects(journal, objects)
        for slot in range(1, threads):
            journal.thread(slot)
        for slot in range(threads):
            for number in range(per_thread):
                address, block = draw.choice(blocks)
                journal.bytes += SAMPLE.pack(
                    SAMPLE_HEADER, slot, journal.clock(number * MILLISECOND + draw.randrange(MILLISECOND)),
                    address + draw.randrange(BLOCK_SIZE), draw.randrange(1, MILLISECOND), draw.choice(frames),
                    block, draw.choice(contexts), draw.randrange(4), draw.choice([0, 1, 0xffff]), 3,
                    draw.randrange(1, 9), 4, draw.randrange(1, 900))
        journal.end(per_thread * MILLISECOND).write(directory)
