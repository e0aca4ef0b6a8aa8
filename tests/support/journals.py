"""Writes journals as a traced process would. plugin/format/records.h defines the layouts."""

import struct
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

from support import harness

MICROSECOND, MILLISECOND, SECOND = 10**3, 10**6, 10**9
EPOCH = 1_700_000_000 * SECOND
OTHER_BOOT = "0badb007"

Transfer = IntEnum("Transfer", """SEND RECEIVE SEND_START SEND_COMPLETE RECEIVE_START RECEIVE_COMPLETE
    CANCELLED COLLECTIVE_BEGIN COLLECTIVE_END COLLECTIVE_START COLLECTIVE_COMPLETE WINDOW_CREATE
    WINDOW_DESTROY PUT GET ACCUMULATE""", start=0)
Group = IntEnum("Group", "COMMUNICATOR SELF INTER_COMMUNICATOR WINDOW", start=0)
Thread = IntEnum("Thread", "MAIN OPENMP OTHER", start=0)
Role = IntEnum("Role", {"USER": 0, "PARALLEL": 16, "MPI": 65})
Collective = IntEnum("Collective", {"BARRIER": 0, "BCAST": 1, "ALLREDUCE": 11})


def this_boot():
    return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]


class Journal:
    """One process. Its methods take true times; `clock` and `wall` turn those into what its host reads."""

    def __init__(self, rank=0, ranks=1, *, host="node", boot=None, pid=None, mpi=True, domain=1,
                 clock=lambda time: time + SECOND, wall=lambda time: time + EPOCH):
        self.rank, self.clock, self.wall = rank, clock, wall
        pid = pid or 1000 + rank
        self.name = f"{host}.{boot or this_boot()}.{pid}.1"
        self.bytes = bytearray(b"NUMATRCJ" + struct.pack("<II", 1, 0))
        self._ids = {}
        self._forks = 0
        names = [self.string(text) for text in (host, "/opt/solver", "solver --fast")]
        self.record(1, 0, "QQIiiIIIII", clock(0), domain, pid, rank, ranks, 1, *names, 4096)
        self.record(3, 4, "4H", 0, 0, 1, 1)
        self.record(4, 0, "IIII", self.string("timer"), 0, 0, 1000)
        self.read_clocks(0)
        self.thread(0, Thread.MAIN)
        if mpi:
            self.record(2, 0, "iiII", rank, ranks, self.string("Some MPI"), 0)
            self.world = self.group(1, range(ranks), "MPI_COMM_WORLD")

    def record(self, tag, subject, layout="", *fields):
        body = struct.pack("<" + layout, *fields)
        body += bytes(-len(body) % 8)
        self.bytes += struct.pack("<II", tag | (len(body) + 8) << 8, subject) + body

    def _define(self, tag, layout, *fields):
        known = self._ids.setdefault(tag, {})
        if fields not in known:
            known[fields] = len(known) + 1
            self.record(tag, known[fields], layout, *fields)
        return known[fields]

    def string(self, text):
        encoded = text.encode(errors="surrogateescape")
        return self._define(32, f"{len(encoded) + 1}s", encoded)

    def frame(self, offset):
        return self._define(34, "QII", offset, 0, 0)

    def region(self, name, role=Role.MPI):
        return self._define(35, "IIII", role, self.string(name), 0, 0)

    def context(self, region, parent=0):
        return self._define(36, "II", region, parent)

    def heap_block(self, address, size, site=0x400100, name=None):
        heap = self._define(37, "HHIIIII", 1, 1, self.string(name) if name else 0, self.frame(site), 0, 0, 0)
        return self._define(38, "QQII", address, size, heap, 0)

    def group(self, identity, members=(), name="", kind=Group.COMMUNICATOR, parent=0, remote=()):
        def runs(ranks):
            if isinstance(ranks, range):
                return [ranks.start, ranks.step, len(ranks)]
            return [number for rank in ranks for number in (rank, 1, 1)]

        near, far = runs(members), runs(remote)
        return self._define(39, "QIIIIII" + "i" * len(near + far), identity, kind, self.string(name), parent,
                            len(near) // 3, len(far) // 3, 0, *near, *far)

    def thread(self, slot, kind=Thread.OPENMP, team_index=None):
        self.record(64, slot, "IIIIII", kind, team_index or slot, 5000 + slot, 1, 0, 0)

    def read_clocks(self, time):
        self.record(5, 0, "QQ", self.clock(time), self.wall(time))

    def call_gap(self, time):
        self.record(8, 0, "Q", self.clock(time))

    def enter(self, time, name, slot=0, role=Role.MPI):
        self.record(96, slot, "QII", self.clock(time), self.region(name, role), 0)

    def leave(self, time, slot=0):
        self.record(97, slot, "Q", self.clock(time))

    def transfer(self, time, kind, group=0, peer=0, tag=0, sent=0, received=0, request=0, operation=0,
                 slot=0):
        self.record(102, slot, "QHHIiiQQQ", self.clock(time), kind, operation, group, peer, tag, sent,
                    received, request)

    def send(self, time, peer, group=None, tag=0, size=8):
        self.enter(time, "MPI_Send")
        self.transfer(time, Transfer.SEND, self.world if group is None else group, peer, tag, sent=size)
        self.leave(time + 10)

    def receive(self, time, peer, group=None, tag=0, size=8):
        self.enter(time - 10, "MPI_Recv")
        self.transfer(time, Transfer.RECEIVE, self.world if group is None else group, peer, tag,
                      received=size)
        self.leave(time)

    def collective(self, start, end, operation=Collective.BARRIER, group=None, root=-1, size=0):
        self.enter(start, f"MPI_{operation.name.title()}")
        self.transfer(start, Transfer.COLLECTIVE_BEGIN)
        self.transfer(end, Transfer.COLLECTIVE_END, self.world if group is None else group, root, sent=size,
                      received=size, operation=operation)
        self.leave(end)

    @contextmanager
    def parallel(self, start, end, slots):
        """The first of the slots forks."""
        self._forks += 1
        self.record(98, slots[0], "QQII", self.clock(start), self._forks, 0, len(slots))
        for index, slot in enumerate(slots):
            self.record(100, slot, "QQII", self.clock(start), self._forks, index, len(slots))
            self.enter(start, "parallel", slot, Role.PARALLEL)
        yield
        for slot in slots:
            self.leave(end, slot)
            self.record(101, slot, "Q", self.clock(end))
        self.record(99, slots[0], "Q", self.clock(end))

    def sample(self, time, slot=0, cpu=0, node=0, touch=False, context=0, *, block=None, address=None,
               size=8):
        """CPUs 0 and 1 are on node 0, and CPUs 2 and 3 on node 1. The size of a touch is that of its page."""
        start = 0x7F0000000000
        self.record(104 if touch else 103, slot, "QQQIIIIHHBBH", self.clock(time),
                    address or start + time % 4096, MILLISECOND, self.frame(0x400200),
                    block or self.heap_block(start, 4096), context, cpu, node, 3, 0, size.bit_length(), 0)

    def end(self, time, ending=1):
        self.read_clocks(time)
        self.record(10, ending, "Q", self.clock(time))
        return self

    def write(self, directory, size=None):
        """Writes the journal, or its first bytes, into a run's directory, and gives its path."""
        path = Path(directory) / "journal" / f"{self.name}.journal"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.bytes[:size])
        return path


def hybrid(rank, ranks, threads=2, steps=2, samples=5, **options):
    """A finished rank. In each step of a second, its team takes samples, it sends to the next rank, and all
    meet in a barrier. The odd threads' memory is remote."""
    journal = Journal(rank, ranks, **options)
    for slot in range(1, threads):
        journal.thread(slot)
    for start in range(0, steps * SECOND, SECOND):
        with journal.parallel(start + 100, start + 500 * MILLISECOND, range(threads)):
            for slot in range(threads):
                for number in range(samples):
                    journal.sample(start + 200 + number * 400 * MILLISECOND // samples, slot, node=slot % 2)
        journal.send(start + 600 * MILLISECOND, (rank + 1) % ranks)
        journal.receive(start + 700 * MILLISECOND, (rank - 1) % ranks)
        journal.collective(start + 800 * MILLISECOND, start + 900 * MILLISECOND)
    return journal.end(steps * SECOND)


def merged(journals=(), directory="out"):
    """Adds the journals to a run's directory, merges it, and checks the archive."""
    for journal in journals:
        journal.write(directory)
    return harness.checked(directory, harness.run(harness.NUMATRACE, "merge", directory))
