"""numatrace import, the reports of hardware samples, and export, on constructed recordings."""

import csv
import io
import os
import resource
import struct
import subprocess
from pathlib import Path

import pytest

from support import harness
from support.harness import NUMATRACE, run
from support.recordings import (ADDR, CALLCHAIN, KERNEL, L1, L3_MODIFIED, L3_TLB_MISS, LOCAL_DRAM, MEMORY,
                                NEOVERSE_N1, RAW, REMOTE_CACHE, REMOTE_DRAM, STORE, Recording, columns,
                                imported, record, samples_of, spe_access)

GIB = 1 << 30


def with_loads(**options):
    recording = Recording()
    recording.loads(**options)
    return recording


def small():
    recording = with_loads()
    recording.machine(["0-1", "2-3"], ["0-1", "2-3"], [0, 1])
    recording.map(1, 0x10000, 0x1000, "/data/grid")
    for time in range(2, 22):
        recording.sample(time, 0x10000 + time, latency=time, source=L1)
    return recording


def text_report(*options):
    return run(NUMATRACE, "report", "out", *options).stdout


@pytest.mark.parametrize("compression", [None, 81, 83])
@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_every_form_gives_the_same_from_a_file_and_from_a_pipe(form, compression):
    recording = small()
    if compression:
        recording.compress(compression)
    expected = [(hex(0x10000 + time), "/data/grid", str(time), str(time)) for time in range(2, 22)]
    assert columns(imported(form(recording)), "address", "object", "offset", "latency") == expected
    run("sh", "-c", f"cat perf.data | {NUMATRACE} import - -o piped")
    assert columns(harness.checked("piped"), "address", "object", "offset", "latency") == expected
    assert sorted(os.listdir("piped")) == ["traces", "traces.def", "traces.otf2"]


def test_an_earlier_result_is_kept():
    imported(small())
    before = Path("out/traces.def").read_bytes()
    Path("out-2/journal").mkdir(parents=True)
    assert "goes to out-3" in run(NUMATRACE, "import", "perf.data", "-o", "out/").stderr
    assert harness.report("out-3")["run"]["samples"] == 20 and Path("out/traces.def").read_bytes() == before


@pytest.mark.parametrize("nodes, packages, other_socket", [
    (["0-1", "2-3", ""], ["0-1", "2-3"], 0.25), (["0,2", "1,3", ""], ["0-3"], 0), (["0-1", "2-3", ""], [], 0),
    (["0-1", "2-3", ""], ["0", "1", "2", "3"], 0)])
def test_nodes_come_from_physical_addresses(nodes, packages, other_socket):
    recording = with_loads()
    recording.machine(nodes, packages, [0, 1, (0, 1), 2])
    places = [(0, 8), (3, GIB), (3, GIB - 1), (0, GIB), (0, 2 * GIB), (0, 3 * GIB), (0, 9 * GIB), (0, 0)]
    for time, (cpu, physical) in enumerate(places, 1):
        recording.sample(time, 0x10000, cpu=cpu, physical=physical, source=L1)
    trace = imported(recording)
    assert columns(trace, "cpu_node", "node", "locality") == [
        ("0", "0", "local"), ("1", "1", "local"), ("1", "0", "remote"), ("0", "1", "remote"),
        ("0", "", "unknown"), ("0", "2", "unknown"), ("0", "", "unknown"), ("0", "", "unknown")]
    total = trace.report()["total"]
    assert (total["other_socket"], total["memory"]["DRAM"]) == (other_socket, 0.5)


def test_without_physical_addresses_only_memory_levels_tell_the_locality():
    recording = with_loads()
    recording.machine(["0", "1"])
    for time, source in enumerate([LOCAL_DRAM, REMOTE_DRAM, REMOTE_CACHE, L1], 1):
        recording.sample(time, 0x10000, source=source, physical=GIB)
    trace = imported(recording)
    assert columns(trace, "locality") == ["local", "remote", "unknown", "unknown"]
    total = trace.report()["total"]
    assert total["nodes"] == {}
    assert total["locality"] == {"local": 0.25, "near": 0, "remote": 0.25, "unknown": 0.5}


def test_records_take_effect_in_time_order():
    recording = with_loads()
    recording.sample(20, 0x10000)
    recording.sample(40, 0x10000)
    recording.end_round()
    recording.map(30, 0x10000, 0x1000, "/second", pid=100)
    recording.map(10, 0x10000, 0x1000, "/first")
    recording.sample(5, 0x10000)
    recording.sample(50, 0x20000)
    for _ in range(3):
        recording.end_round()
    recording.sample(45, 0x10000)  # Later than the rounds allow.
    assert columns(imported(recording), "object") == ["", "/first", "/second", "", "/second"]


def test_fork_exec_and_a_pid_that_is_used_again():
    recording = with_loads()
    recording.name(1, "parent")
    recording.map(2, 0x10000, 0x1000, "/inherited")
    recording.fork(3, 200, 100)
    recording.map(4, 0x10000, 0x1000, "/parents")
    recording.sample(5, 0x10000, pid=200)
    recording.name(6, "child", 200, executed=True)
    recording.sample(7, 0x10000, pid=200)
    recording.exit(8, 200)
    recording.sample(9, 0xffff888000000000, pid=200, ip=0xffffffff81000000, mode=KERNEL)
    recording.fork(10, 200, 100)
    recording.sample(11, 0x10000, pid=200)
    for time, tid in (20, 201), (30, 202):
        recording.fork(time, 200, 200, tid)
        recording.sample(time + 1, 0x10000, pid=200, tid=tid)
        recording.exit(time + 2, 200, tid)
    recording.sample(40, 0x10000, pid=200)
    trace = imported(recording)
    assert columns(trace, "rank", "thread", "object") == [
        ("1", "0", "/inherited"), ("1", "0", ""), ("1", "0", "[kernel]"),
        ("0", "0", "/parents"), ("0", "1", "/parents"), ("0", "1", "/parents"), ("0", "0", "/parents")]
    assert [(row["pid"], row["program"]) for row in trace.rows("rank")] == [(200, "parent"), (200, "child")]
    assert trace.run["threads"] == 4 and "faults" not in trace.rows("rank")[0]


def test_more_processes_than_descriptors():
    recording = with_loads()
    for pid in range(1000, 1300):
        recording.fork(pid, pid, 1)
        recording.sample(pid, 0x10000, pid=pid)
        recording.exit(pid, pid)
    Path("perf.data").write_bytes(recording.as_file())
    run(NUMATRACE, "import", "perf.data", "-o", "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    facts = harness.report("out")["run"]
    assert (facts["ranks"], facts["samples"], facts["complete"]) == (300, 300, True)


def test_call_chains_lose_their_markers():
    recording = with_loads(fields=CALLCHAIN)
    recording.map(1, 0x400000, 0x1000, "/no/such/program", code=True, offset=0x2000)
    kernel = 0xffffffff81000000
    recording.sample(2, 8, ip=kernel, mode=KERNEL,
                     chain=[2**64 - 128, kernel + 4, kernel + 0x21, 2**64 - 512, 0x400010, 0x400031])
    (row,) = imported(recording).rows("callers")
    assert [step["place"] for step in row["call_stack"]] == [
        "[kernel]+0xffffffff81000000", "program+0x2010", "program+0x2030"]


def test_events_in_other_units_weigh_nothing():
    recording = Recording()
    cycles = recording.event("cycles:pp", 0, 0, MEMORY, precise=2)
    leader = recording.event("cpu/event=0x3,umask=0x82/", 4, 0x8203, MEMORY, precise=2)
    loads = recording.loads()
    stores = recording.event("cpu/mem-stores/P", 4, 0x2cd, MEMORY, precise=2)
    recording.sample(1, 0x99, cycles, ip=0x1000, period=10**9, latency=7)
    recording.sample(2, 0x99, leader, ip=0x4000)
    recording.sample(3, 0x10, loads, ip=0x2000, period=300, source=L1)
    recording.sample(4, 0x20, stores, ip=0x3000, period=100, source=STORE)
    trace = imported(recording)
    assert columns(trace, "region", "address", "latency", "weight") == [
        ("cycles:pp", "", "", "0"), ("cpu/mem-loads/P", "0x10", "", "300"),
        ("cpu/mem-stores/P", "0x20", "", "100")]
    assert [(row["name"], row["share"]) for row in trace.rows("line")] == [
        ("0x2000", 0.75), ("0x3000", 0.25), ("0x1000", 0)]
    assert trace.run["unit"] == "accesses" and "1 of cycles:pp" in trace.result.stderr
    assert "as shares of sampled accesses" in text_report("--by", "line")

    by_cycles = imported(recording, "--event", "cycles", directory="cycles")
    assert by_cycles.run["unit"] == "events" and columns(by_cycles, "weight") == [str(10**9), "0", "0"]
    assert "sampled events (cycles:pp)" in run(NUMATRACE, "report", "cycles", "--by", "line").stdout
    assert columns(imported(recording, "-e", "stores", directory="stores"), "weight") == ["0", "0", "100"]
    refusal = run(NUMATRACE, "import", "perf.data", "-e", "cache", status=1).stderr
    assert "its events are: cycles:pp, cpu/mem-loads/P, cpu/mem-stores/P" in refusal


def test_an_event_without_samples_is_not_chosen():
    recording = with_loads()
    recording.sample(1, event=recording.event("cycles", 0, 0))
    trace = imported(recording)
    assert (trace.run["sampler"], trace.report()["total"]["weight"]) == ("cycles", 1000)


def test_losses_are_counted_once_and_by_cause():
    recording = with_loads(period=4000, frequency=True, read_format=16)
    recording.sample(1, 0x10)
    recording.other(2, 2, struct.pack("<QQ", 1, 30))
    recording.other(13, 3, struct.pack("<Q", 5))
    recording.other(13, 0, struct.pack("<Q", 33))  # perf's own total of the ring's losses.
    recording.other(13, 0, struct.pack("<Q", 900), misc=1 << 15)  # Filtered out on purpose.
    for kind, time in (5, 10**6), (6, 3 * 10**6):
        recording.other(kind, time, struct.pack("<3Q", time, 1, 1))
    facts = imported(recording).run
    assert facts["lost"] == 46
    assert {cause: count for cause, count in facts["lost_by_cause"].items() if count} == {
        "ring_full": 33, "in_kernel": 5, "throttled": 8}


def test_ibs_minds_the_erratum_and_weighs_only_accesses():
    recording = Recording("AuthenticAMD,25,1,1", {11: "ibs_op"})
    recording.event("ibs_op//", 11, 0, RAW)
    recording.machine(["0", "1"], blocks=[0, 1])
    for time, data3 in enumerate([310 << 32 | 0x160081, 90 << 32 | 0x170081, 0], 1):
        recording.sample(time, raw=struct.pack("<I7Q", 0x3ff, 0, 0x1234, 0, 0x13, data3, 0x5000, GIB + 8))
    assert columns(imported(recording), "address", "node", "level", "latency", "weight") == [
        ("0x5000", "1", "remote DRAM", "310", "1000"), ("0x5000", "1", "fill buffer", "90", "1000"),
        ("", "", "", "", "0")]


def test_spe_streams_find_their_threads_and_times():
    recording = Recording("0x0", {8: "arm_spe_0"})
    recording.spe([NEOVERSE_N1, 0xc00fac40])
    for time, pid in (100, 100), (300, 200):
        recording.map(1, 0x10000, 0x1000, f"/of {pid}", pid)
        recording.other(14, time, b"", pid=pid, cpu=0)
    recording.fork(2, 200, 200, 201)
    for _ in range(3):
        recording.end_round()
    first = spe_access(0x10000, 14, time=100) + spe_access(0x10008, 9, time=200)
    recording.trace(first[:40], cpu=0)
    recording.trace(spe_access(0x10010, 9, context=201, time=300) + spe_access(0x10018)[:12], cpu=1)
    recording.trace(first[40:], cpu=0, position=40)
    trace = imported(recording)
    assert columns(trace, "time", "cpu", "thread", "object", "level") == [
        ("0.000000000", "0", "0", "/of 100", "local DRAM"), ("0.000000200", "0", "0", "/of 200", "L2"),
        ("0.000000400", "1", "1", "/of 200", "L2")]
    assert (trace.run["sampler"], trace.run["lost"]) == ("spe", 1)


def test_levels_and_latency_in_every_view_and_format():
    recording = with_loads()
    for time in range(1, 99):
        recording.sample(time, 0x10, latency=40, source=L3_MODIFIED if time <= 49 else L3_TLB_MISS, period=1)
    recording.sample(99, 0x10, latency=1000, source=REMOTE_DRAM, period=1)
    recording.sample(100, 0x10, latency=10**6, source=REMOTE_DRAM, period=1)
    recording.sample(101, 0x10, source=STORE, period=100)
    trace = imported(recording)
    rows = {row["level"]: row for row in trace.rows("level")}
    shares = {name: (row["share"], row["modified_share"], row["tlb_miss_share"])
              for name, row in rows.items()}
    assert shares == {"L1": (0.5, 0, 0), "L3": (0.49, 0.5, 0.5), "remote DRAM": (0.01, 0, 0)}
    assert rows["L1"]["latency"]["mean"] is None and rows["L3"]["latency"]["p99"] == 40
    expected = {"samples": 100, "mean": 704.55, "p50": 40, "p90": 40, "p99": 1007, "max": 65535, "share": 1}
    for view in "object", "function", "line", "region", "thread", "rank", "cpu", "node":
        assert trace.rows(view)[0]["latency"] == expected
        assert " 705  1,007" in text_report("--by", view)
    (row,) = csv.DictReader(io.StringIO(text_report("--by", "rank", "--format", "csv")))
    assert (row["latency_mean"], row["latency_p99"], row["levels_L3"]) == ("704.55", "1007", "0.49")
    table = text_report("--by", "level").splitlines()[4:7]
    assert [line.split()[0] for line in table] == ["L1", "L3", "remote"]
    summary = text_report()
    assert "50.0% L1, 49.0% L3, 1.0% remote DRAM; 24.5% modified by another core; 24.5% missed" in summary
    assert "mean 705 core cycles" in summary and "OpenMP" not in summary


def test_export_keeps_names_as_text_and_tells_mistakes():
    recording = with_loads()
    recording.map(1, 0x10000, 0x1000, '=a,"b"\n\udcff')
    recording.sample(2, 0x10000)
    trace = imported(recording)
    run(NUMATRACE, "export", "out", "--to", "samples-csv", "-o", "samples.csv")
    with open("samples.csv", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row] == samples_of(trace) and row["object"] == "'=a,\"b\"\\x0a\\xff"
    assert int(row["object_id"]) == trace.rows("object")[0]["object_id"]
    for options, status, words in [([], 2, "--to"), (["--to", "xml"], 2, "samples-csv"),
                                   (["--to", "samples-csv", "-o", "out/traces.otf2"], 2, "archive's own"),
                                   (["--to", "samples-csv", "-o", "no/such/file"], 1, "cannot write"),
                                   (["--to", "samples-csv", "-o", "/dev/full"], 1, "No space")]:
        assert words in run(NUMATRACE, "export", "out", *options, status=status).stderr


def refusal(data):
    Path("perf.data").write_bytes(data)
    message = run(NUMATRACE, "import", "perf.data", "-o", "out", status=1, timeout=20).stderr
    assert message.startswith("numatrace: cannot import perf.data: ") and message.count("\n") == 1
    assert not Path("out").exists()
    return message


def patched(offset, value):
    data = small().as_file()
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8:]


def followed_by(*records, features=None):
    recording = small()
    recording.event("dummy", 1, 9)
    recording.records += records
    recording.features.update(features or {})
    return recording.as_file()


def endless():
    """A few kilobytes of zstd that unpack to a gigabyte of records of an unknown type."""
    run_of_bytes = struct.pack("<I", 0x20000 << 3 | 2)[:3] + b"\x01"
    return record(81, b"\x28\xb5\x2f\xfd\x00\x58" + run_of_bytes * 8000)


BAD = {
    "empty": lambda: b"",
    "not a perf recording": lambda: b"#!/bin/sh\necho hello\n",
    "big-endian": lambda: b"2ELIFREP" + small().as_file()[8:],
    "gzip": lambda: b"\x1f\x8b" + bytes(20),
    "directory form": lambda: followed_by(features={24: struct.pack("<Q", 1)}),
    "did not finish": lambda: patched(48, 0),
    "cut short": lambda: patched(48, 2**64 - 8),
    "list of events": lambda: patched(16, 0),
    "header has a size": lambda: patched(8, 2**40),
    "record has an impossible size": lambda: followed_by(bytes(8)),
    "too short": lambda: followed_by(record(9, struct.pack("<Q", 1))),
    "none of its events": lambda: followed_by(record(9, struct.pack("<Q", 77) * 12)),
    "impossible time": lambda: followed_by(record(9, struct.pack("<Q", 1) + b"\xee" * 88)),
    "trace has an impossible size": lambda: followed_by(record(71, struct.pack("<5Q", 2**60, 0, 0, 0, 0))),
    "cannot be unpacked": lambda: followed_by(record(81, b"not zstd at all")),
    "NUMA topology": lambda: followed_by(features={14: struct.pack("<I", 2**32 - 1)}),
    "memory topology": lambda: followed_by(features={22: struct.pack("<6Q", 1, 4096, 1, 0, 2**60, 2**60)}),
    "times its size": lambda: followed_by(endless()),
    "no samples": lambda: with_loads().as_pipe(),
}


@pytest.mark.parametrize("words", BAD)
def test_bad_input_is_refused(words):
    assert words in refusal(BAD[words]())


def test_a_cut_anywhere_is_refused():
    recording = small()
    whole = recording.as_file()
    for size in *range(1, len(whole), 61), len(whole) - 1:
        assert "cut short" in refusal(whole[:size])
    assert "cut short" in refusal(recording.as_pipe()[:-1])
    recording.compress()
    recording.records.pop()
    assert "cut short" in refusal(recording.as_pipe())


def test_directories_and_missing_files_are_refused():
    Path("threads").mkdir()
    assert "is a directory" in run(NUMATRACE, "import", "threads", status=1).stderr
    Path("threads/data.0").touch()
    assert "--threads" in run(NUMATRACE, "import", "threads", status=1).stderr
    assert "No such file" in run(NUMATRACE, "import", "absent", status=1).stderr
    assert os.listdir() == ["threads"]


def test_a_full_disk_leaves_nothing():
    Path("perf.data").write_bytes(small().as_file())
    result = run(NUMATRACE, "import", "perf.data", "-o", "out", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert "cannot write" in result.stderr and not Path("out").exists()


def test_memory_does_not_grow_with_the_recording():
    recording = with_loads()
    head = recording.as_pipe()
    for time in range(1, 1001):
        recording.map(time, 0x10000, 0x1000, "/again")
        recording.sample(time, 0x10000)
    thousand = b"".join(recording.records)  # With no end of a round.

    def peak_kib(thousands):
        with subprocess.Popen([NUMATRACE, "import", "-", "-o", f"out{thousands}"], stdin=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            process.stdin.write(head)
            for _ in range(thousands):
                process.stdin.write(thousand)
            process.stdin.flush()
            status = Path(f"/proc/{process.pid}/status").read_text()
        assert harness.report(f"out{thousands}")["run"]["samples"] == 1000 * thousands
        return int(status.split("VmHWM:")[1].split()[0])

    assert peak_kib(800) < peak_kib(400) + 8000


def test_faults_beside_loads_name_the_first_touch_and_are_no_accesses():
    recording, pages = with_loads(), 1024
    faults = recording.event("page-faults", 1, 2, ADDR, period=1)
    recording.machine(["0-1", "2-3"], ["0-1", "2-3"], [0, 1])
    recording.map(1, GIB, pages * 4096, "/data/grid")
    for page in range(pages):
        recording.sample(2 + page, GIB + page * 4096, event=faults, period=1, ip=0x2000)
        half = page * 2 // pages
        recording.sample(2 + pages + page, GIB + page * 4096, tid=100 + half, cpu=2 * half, latency=200,
                         source=REMOTE_DRAM if half else LOCAL_DRAM, physical=4096)
    imported(recording)
    assert "1. serial-first-touch at 0x2000" in run(NUMATRACE, "advise", "out").stdout


def test_tlb_misses_are_told_without_levels():
    recording, load_that_missed_the_tlb = with_loads(), 2 | 12 << 26
    recording.sample(1, GIB, source=load_that_missed_the_tlb)
    imported(recording)
    assert "\nLevels    100% missed the TLB\n" in text_report()
