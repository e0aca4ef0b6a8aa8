"""Short seeded runs of the fuzzers in import.c and spe.c. docs/archive.md tells how to run longer."""

import struct

from support.fuzzing import fuzz
from support.recordings import CALLCHAIN, NEOVERSE_N1, RAW, REMOTE_DRAM, Recording, spe_access

PACKETS = spe_access(0x10000, 14, context=100, time=5) + b"\x21\x00\0\0" + spe_access(0x10008, store=True)


def with_tasks():
    recording = Recording()
    recording.loads(CALLCHAIN)
    faults = recording.event("page-faults", 1, 2, 8)
    recording.machine(["0-1", "2-3"], ["0-3"], [0, 1])
    recording.name(1, "program", executed=True)
    recording.map(2, 0x1000, 0x1000, "/no/such/program", code=True, build_id=b"1234")
    for start, path in (0x10000, "//anon"), (0x20000, "[stack]"), (0x30000, "/file"):
        recording.map(3, start, 0x1000, path)
        recording.sample(4, start, source=REMOTE_DRAM, physical=8, chain=[2**64 - 512, 0x1000, 0x1010])
    recording.end_round()
    for time, (pid, tid) in enumerate([(100, 101), (200, 200), (200, 200)], 5):
        recording.fork(time, pid, 100, tid)
        recording.sample(time, 0x10000, faults, pid, tid)
        recording.exit(time, pid, tid)
    for kind in 2, 5, 6, 11, 13:
        recording.other(kind, 9, struct.pack("<3Q", kind, 1, 1))
    return recording


def with_spe_and_ibs():
    recording = Recording("AuthenticAMD,25,1,1", {8: "arm_spe_0", 11: "ibs_op"})
    recording.spe([NEOVERSE_N1])
    recording.other(14, 1, b"")
    recording.trace(PACKETS, cpu=0)
    recording.sample(2, event=recording.event("ibs_op//", 11, 0, RAW),
                     raw=struct.pack("<I7Q", 0xbff, 0, 1, 0, 3, 0x160081, 8, 8))
    return recording


def test_mutated_recordings_give_an_error_or_sound_journals():
    compressed = with_tasks()
    compressed.compress(83, piece=700)
    fuzz("import", [with_tasks().as_file(), with_spe_and_ibs().as_pipe(), compressed.as_pipe()], runs=2000)


def test_mutated_spe_packets_decode_alike_in_pieces():
    fuzz("spe", [PACKETS], runs=20000)
