"""Constructs perf recordings, imports them, and reads the samples back."""

import csv
import io
import struct
from pathlib import Path

from support import harness
from support.harness import NUMATRACE, run

# The bits of sample_type, in the order of the fields.
IDENTIFIER, IP, TID, TIME, ADDR, CPU, PERIOD = 1 << 16, 1, 2, 4, 8, 1 << 7, 1 << 8
CALLCHAIN, RAW, WEIGHT, DATA_SRC, PHYS_ADDR = 1 << 5, 1 << 10, 1 << 14, 1 << 15, 1 << 19
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
MEMORY = ADDR | WEIGHT | DATA_SRC | PHYS_ADDR
KERNEL, USER = 1, 2

L1, LOCAL_DRAM, REMOTE_DRAM = 0x10268100142, 0x11a68201042, 0x13a68100042
L3_MODIFIED, L3_TLB_MISS, REMOTE_CACHE, STORE = 0x10668800842, 0x10650100842, 0x17668000042, 0x1e05080144
NEOVERSE_N1 = 0x410fd0c0


def _padded(text):
    return text.encode(errors="surrogateescape").ljust(len(text.encode(errors="replace")) // 8 * 8 + 8, b"\0")


def _string(text):
    return struct.pack("<I", len(_padded(text))) + _padded(text)


def _listed(items):
    return struct.pack("<I", len(items)) + b"".join(items)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _zstd_blocks(data, size):
    """One open zstd frame, of blocks that are stored as they are, in pieces of `size` bytes."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58"
    for start in range(0, len(data), 1000):
        frame += struct.pack("<I", len(data[start:start + 1000]) << 3)[:3] + data[start:start + 1000]
    return [frame[start:start + size] for start in range(0, len(frame), size)]


def spe_access(address, source=None, latency=10, store=False, events=0x16, context=None, time=None):
    """The packets of a load or store at the user's address 0x1000."""
    packets = struct.pack("<BQBBBHBHBQ", 0xb0, 1 << 63 | 0x1000, 0x49, store, 0x52, events, 0x98, latency,
                          0xb2, address)
    packets += b"" if source is None else bytes([0x43, source])
    packets += b"" if context is None else struct.pack("<BI", 0x65, context)
    return packets + (b"\x01" if time is None else struct.pack("<BQ", 0x71, time))


class Recording:
    """Events are numbered from 1, which is also their id. Records stay in the order of the calls."""

    def __init__(self, cpu_id="GenuineIntel,6,85,4", pmus=None):
        self.events, self.records = [], []
        names = [struct.pack("<I", kind) + _string(name) for kind, name in (pmus or {4: "cpu"}).items()]
        self.features = {3: _string("recorded.host"), 9: _string(cpu_id), 16: _listed(names)}

    def event(self, name, kind, config, fields=0, precise=0, period=1000, frequency=False, read_format=0):
        flags = frequency << 10 | precise << 15 | 1 << 18
        attr = struct.pack("<IIQQQQQ", kind, 128, config, period, USUAL | fields, read_format, flags)
        self.events.append((name, attr.ljust(128, b"\0"), USUAL | fields))
        return len(self.events)

    def loads(self, fields=0, **options):
        return self.event("cpu/mem-loads/P", 4, 0x1cd, MEMORY | fields, precise=2, **options)

    def machine(self, nodes, packages=(), blocks=None):
        """`nodes` lists the CPUs of each; `blocks` the node of each GiB of physical memory, or its nodes."""
        self.features[14] = _listed([struct.pack("<IQQ", node, 1 << 20, 0) + _string(cpus)
                                     for node, cpus in enumerate(nodes)])
        self.features[13] = _listed([_string(cpus) for cpus in packages]) + _listed([])
        if blocks:
            owners = [owner if isinstance(owner, tuple) else (owner,) for owner in blocks]
            self.features[22] = struct.pack("<3Q", 1, 1 << 30, len(nodes)) + b"".join(
                struct.pack("<4Q", node, len(blocks), len(blocks),
                            sum(1 << block for block, owner in enumerate(owners) if node in owner))
                for node in range(len(nodes)))

    def sample(self, time, address=0, event=1, pid=100, tid=None, cpu=0, ip=0x1000, period=1000, latency=0,
               source=0, physical=0, chain=(), raw=b"", mode=USER):
        fields = self.events[event - 1][2]
        parts = {
            IDENTIFIER: struct.pack("<QQIIQ", event, ip, pid, tid or pid, time),
            ADDR: struct.pack("<Q", address),
            CPU: struct.pack("<QQ", cpu, period),
            CALLCHAIN: struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain),
            RAW: struct.pack("<I", len(raw)) + raw,
            WEIGHT: struct.pack("<Q", latency),
            DATA_SRC: struct.pack("<Q", source),
            PHYS_ADDR: struct.pack("<Q", physical),
        }
        self.records.append(record(9, b"".join(part for bit, part in parts.items() if fields & bit), mode))

    def other(self, kind, time, body, misc=0, pid=100, tid=None, cpu=0):
        self.records.append(record(kind, body + struct.pack("<IIQQQ", pid, tid or pid, time, cpu, 1), misc))

    def map(self, time, start, size, path, pid=100, code=False, offset=0, build_id=b""):
        identity = struct.pack("<I20s", len(build_id), build_id)
        body = struct.pack("<IIQQQ", pid, pid, start, size, offset) + identity
        self.other(10, time, body + struct.pack("<II", 5 if code else 3, 2) + _padded(path),
                   USER | (not code) << 13 | bool(build_id) << 14, pid)

    def name(self, time, name, pid=100, executed=False):
        self.other(3, time, struct.pack("<II", pid, pid) + _padded(name), executed << 13, pid)

    def fork(self, time, pid, parent, tid=None):
        self.other(7, time, struct.pack("<4IQ", pid, parent, tid or pid, parent, time), pid=parent)

    def exit(self, time, pid, tid=None):
        self.other(4, time, struct.pack("<4IQ", pid, 1, tid or pid, 1, time), pid=pid, tid=tid)

    def end_round(self):
        self.records.append(record(68))

    def spe(self, midrs=()):
        """Announces SPE, on a clock of 2 ns per tick. With `midrs`, in the form that lists the CPUs."""
        event = self.event("arm_spe_0//", 8, 0x600010001, MEMORY)
        words = [2, 4, 8, len(midrs), *(word for cpu, midr in enumerate(midrs)
                                        for word in (0x1010, cpu, 3, midr, 8, 256))] if midrs else [8, 1]
        self.records += [record(79, struct.pack("<3Q", 1, 4, 0)),
                         record(70, struct.pack(f"<{len(words) + 1}Q", 4, *words))]
        return event

    def trace(self, data, cpu, position=0, tid=2**32 - 1):
        self.records.append(record(71, struct.pack("<3Q4I", len(data), position, 0, cpu, tid, cpu, 0)) + data)

    def compress(self, kind=81, piece=50):
        pieces = _zstd_blocks(b"".join(self.records), piece)
        if kind == 83:
            pieces = [struct.pack("<Q", len(data)) + data + bytes(-len(data) % 8) for data in pieces]
        self.records = [record(kind, data) for data in pieces]

    def _all_features(self):
        names = b"".join(attr + struct.pack("<I", 1) + _string(name) + struct.pack("<Q", number)
                         for number, (name, attr, _) in enumerate(self.events, 1))
        return dict(sorted({**self.features, 12: struct.pack("<II", len(self.events), 128) + names}.items()))

    def as_pipe(self):
        return b"".join([
            b"PERFILE2", struct.pack("<Q", 16),
            *(record(64, attr + struct.pack("<Q", number))
              for number, (_, attr, _) in enumerate(self.events, 1)),
            *(record(80, struct.pack("<Q", number) + body) for number, body in self._all_features().items()),
            *self.records])

    def as_file(self):
        count, data, features = len(self.events), b"".join(self.records), self._all_features()
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        attrs = b"".join(attr + struct.pack("<QQ", 104 + 8 * index, 8)
                         for index, (_, attr, _) in enumerate(self.events))
        data_start = 104 + len(ids) + len(attrs)
        table, offset = b"", data_start + len(data) + 16 * len(features)
        for body in features.values():
            table += struct.pack("<QQ", offset, len(body))
            offset += len(body)
        header = struct.pack("<8s12Q", b"PERFILE2", 104, 144, 104 + len(ids), len(attrs), data_start,
                             len(data), 0, 0, sum(1 << number for number in features), 0, 0, 0)
        return header + ids + attrs + data + table + b"".join(features.values())


def imported(source, *options, directory="out"):
    """Imports a Recording, bytes or a file, and checks the archive."""
    if isinstance(source, (Recording, bytes)):
        Path("perf.data").write_bytes(source if isinstance(source, bytes) else source.as_file())
        source = "perf.data"
    return harness.checked(directory, run(NUMATRACE, "import", source, "-o", directory, *options))


def samples_of(trace):
    """The rows of samples-csv, in time order."""
    text = run(NUMATRACE, "export", trace.directory, "--to", "samples-csv").stdout
    return sorted(csv.DictReader(io.StringIO(text)), key=lambda row: float(row["time"]))


def columns(trace, *names):
    return [tuple(row[name] for name in names) if len(names) > 1 else row[names[0]]
            for row in samples_of(trace)]
