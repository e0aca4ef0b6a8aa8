"""A short seeded run of the fuzzer in journal.c. docs/archive.md tells how to run it for longer."""

from support.fuzzing import fuzz
from support.journals import SECOND, Group, Journal, Thread, Transfer, hybrid


def assorted():
    """The records that hybrid() lacks."""
    journal = Journal(0, 2)
    journal.thread(1, Thread.OTHER)
    journal.record(33, 1, "IIIIQQ", 0, journal.string("/no/such/library.so"), 0, 0, 1, 1)
    for kind in range(1, 7):
        journal.record(37, kind, "HHIIIII", kind, 0, 1, journal.frame(kind), 1, 1, 0)
        journal.record(38, kind, "QQII", kind << 12, 64, kind, 0)
        journal.record(104, 1, "QQQIIIIHHBBH", 1, kind << 12, 1, kind, kind, 0, 0, 0, 1, 0, 13, 0)
    journal.record(36, 1, "II", journal.region("MPI_Test"), 0)
    journal.record(9, 1, "7Q4I", *range(11))
    journal.record(65, 1, "IIQQ", 1, 0, 1, 1)
    journal.record(66, 0, "IIQQ", 1, 0, 1, 1)
    journal.record(7, 0, "16Q", *range(16))
    journal.record(6, 1)
    groups = [journal.group(2, [0], kind=kind, parent=journal.world, remote=[1, -1]) for kind in Group]
    for kind in Transfer:
        journal.transfer(kind, kind, groups[3 if kind >= Transfer.WINDOW_CREATE else kind % 3])
    journal.call_gap(100)
    return journal.end(SECOND)


def test_mutated_journals_give_an_error_or_a_readable_archive():
    hosts = [hybrid(rank, 2, steps=1, samples=1, host=f"host{rank}", domain=rank) for rank in range(2)]
    fuzz("journal", [hosts[0].bytes + hosts[1].bytes, assorted().bytes], runs=2000)
