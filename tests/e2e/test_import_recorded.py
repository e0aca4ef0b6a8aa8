"""numatrace import on what perf really wrote: others' recordings, and ones made here."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import harness
from support.harness import NUMATRACE, run
from support.recordings import columns, imported, samples_of

WITHOUT_MEMORY = {
    "perf.data.numatopology-3.2": 175, "perf.data.group_desc-4.14": 13, "perf.data.hybrid_topology": 7,
    "perf.data.lost_samples-4.4": 191, "perf.data.intel_pt-4.14": 15, "perf.data.piped.intel_pt-4.14": 11,
    "perf.data.piped.target.throttled-3.4": 228, "perf.data.piped.header_features_aligned-6.12": 9,
    "sleep.data": 7, "sleep.compressed.data": 8, "sleep.compressed.pipe.data": 8, "sleep.compressed2.data": 7,
    "fibo.compressed2.pipe.data": 547,
}
# How perf names levels, and we. The first that fits holds.
LEVELS = [("same node", "local cache"), ("N/A", ""), ("L1 miss", "beyond L1"), ("L3 miss", "beyond L3"),
          ("Remote.*RAM", "remote DRAM"), ("PMEM", "persistent memory"), ("Remote", "remote cache"),
          ("RAM", "local DRAM"), ("LFB", "fill buffer"), ("L1|level 7", "L1"), ("L2", "L2"), ("L3", "L3"),
          ("CXL", "CXL")]
MISNAMED_BY_PERF = {"12668202042": "remote DRAM"}
PERF_RECORD = ["perf", "record", "--quiet", "--no-buildid-cache", "--no-bpf-event", "-o", "perf.data"]
PROGRAM = "import/faults.c"


@pytest.mark.parametrize("name", WITHOUT_MEMORY)
def test_recordings_without_memory_samples_import_as_code_samples(test_data, name):
    trace = imported(test_data / "recordings/format" / name)
    facts = trace.run
    assert (facts["samples"], facts["addressed"], facts["complete"]) == (WITHOUT_MEMORY[name], 0, True)
    assert facts["unit"] == "events" and "code samples" in trace.result.stderr
    assert any("code samples" in note for note in facts["notes"])
    assert ("skipped" in trace.result.stderr) == ("intel_pt" in name)
    assert facts["lost_by_cause"]["in_kernel"] == (2 if "lost_samples" in name else 0)
    assert ("throttled sampling" in trace.result.stderr) == ("throttled" in name)


def as_perf_printed(line):
    address, value, access, level, snoop, tlb, lock, latency = re.search(
        r"(\w+) +(\w+) \|OP (\S+)\|LVL (.*)\|SNP (.*)\|TLB (.*)\|LCK (.*)\|BLK\D*(\d+) +\w+$", line).groups()
    ours = MISNAMED_BY_PERF.get(value) or next(name for pattern, name in LEVELS if re.search(pattern, level))
    return (f"0x{address}", access.lower().replace("n/a", ""), ours, latency, snoop == "HitM", "miss" in tlb,
            lock == "Yes")


@pytest.mark.parametrize("name, expected", [
    ("perf.data.weight_struct", "perf.data.weight_struct.txt"),
    ("constructed/data-src-table.data", "data-src-table.txt"),
    ("constructed/spe-neoverse-n1.data", "spe-neoverse-n1.samples.txt"),
])
def test_memory_samples_agree_with_perf(test_data, name, expected):
    trace = imported(test_data / "recordings" / name)
    lines = (test_data / "recordings/expected" / expected).read_text().splitlines()
    assert (trace.run["samples"], trace.run["unit"]) == (len(lines), "accesses")
    ours = [(row["address"], row["access"], row["level"], row["latency"],
             *(flag in row["flags"] for flag in ("modified", "tlb-miss", "atomic")))
            for row in samples_of(trace)]
    assert ours == [as_perf_printed(line) for line in lines]


def test_a_system_wide_recording_keeps_its_processes_and_nodes(test_data):
    trace = imported(test_data / "recordings/perf.data.weight_struct")
    assert trace.run["sampler"] == "pebs"
    assert {row["pid"]: row["samples"] for row in trace.rows("rank")} == {
        0: 2, 3216: 2, 3217: 1, 17564: 1, 17575: 3, 17654: 1, 17662: 1, 17689: 2, 20132: 1}
    assert {row["cpu"]: row["cpu_node"] for row in trace.rows("cpu")} == {0: 0, 1: 0, 28: 1, 29: 1, 30: 1}
    assert [row["node"] for row in trace.rows("node")] == [None]
    assert list(trace.contents.numa_nodes.values()) == [[0, 1]]


@pytest.mark.parametrize("name, expected", [
    ("ibs-raw-zen2.data", ("0x7f133c319ce0", "0x56016b2ea73d", "store", "L1", "", "unknown")),
    ("ibs-raw-zen4.data", ("0xff110008a5398920", "[kernel]+0xffffffff8204aea7", "store", "", "", "unknown")),
])
def test_ibs_registers(test_data, name, expected):
    trace = imported(test_data / "recordings/constructed" / name)
    assert trace.run["sampler"] == "ibs"
    assert columns(trace, "address", "code", "access", "level", "latency", "locality") == [expected]


@pytest.fixture
def record():
    """The start of a command that records every page fault."""
    harness.need_perf()
    harness.need("perf")
    command = [*PERF_RECORD, "-d", "-c", "1", "-e", "page-faults:u"]
    trial = run(*command, "-B", "-o", "trial.data", "true", status=None)
    if trial.returncode:
        pytest.skip(f"perf cannot record here: {trial.stderr.strip()[:200]}")
    return command


def check_objects(trace):
    rows = {row["name"]: row for row in trace.rows("object")}
    for name in "zeroed_table", "filled_table", "childs_table":
        assert (rows[name]["kind"], rows[name]["samples"], rows[name]["bytes"]) == ("static", 64, 64 * 4096)
        assert rows[name]["first_touch"] == harness.line_of(PROGRAM, "the touch")
    assert rows[str(Path("mapped, file").resolve())]["samples"] == 64
    assert 19 <= rows["[heap]"]["samples"] <= 25
    assert [row["samples"] for name, row in rows.items() if name.startswith("[anonymous")][:2] == [500, 300]
    for thread in 0, 1:
        assert 120 <= rows[f"stack of thread {thread}"]["samples"] <= 140
    assert trace.rows("line")[0]["name"] == harness.line_of(PROGRAM, "the touch")


@pytest.mark.parametrize("flags, options", [
    ([], ["--sample-cpu"]), (["-no-pie"], ["-z", "--sample-cpu"]), ([], ["--buildid-mmap", "--sample-cpu"])])
def test_page_faults_agree_with_perf_script(record, flags, options):
    run(*record, *options, harness.build(PROGRAM, "-pthread", *flags))
    trace = imported("perf.data")
    assert (trace.run["ranks"], trace.run["threads"], trace.run["unit"]) == (2, 3, "events")
    tids = {(str(row["rank"]), str(row["thread"])): row["tid"] for row in trace.rows("thread")}
    ours = Counter((tids[row["rank"], row["thread"]], int(row["cpu"]), round(float(row["time"]) * 1e9),
                    int(row["address"], 16), row["function"] == "touch") for row in samples_of(trace))
    script = run("perf", "script", "-i", "perf.data", "--ns", "-F", "tid,cpu,time,addr,ip,sym").stdout
    found = re.findall(r"^ *(\d+) \[(\d+)\] +(\d+)\.(\d+): +(\w+).* (\S+)$", script, re.MULTILINE)
    start = min(int(seconds + fraction) for _, _, seconds, fraction, _, _ in found)
    assert ours == Counter(
        (int(tid), int(cpu), int(seconds + fraction) - start, int(address, 16), name == "touch")
        for tid, cpu, seconds, fraction, address, name in found)
    check_objects(trace)


def test_a_pipe_straight_from_perf_with_exec_and_call_chains(record):
    program = harness.build(PROGRAM, "-pthread", "-O0")
    command = shlex.join([*record, "-g", "-o", "-", "sh", "-c", f"exec {program}"])
    trace = harness.checked("out", run("sh", "-c", f"{command} | {NUMATRACE} import - -o out"))
    assert (trace.run["program"], trace.run["ranks"], trace.run["stacks"]) == ("faults", 2, True)
    check_objects(trace)
    costliest = trace.rows("callers")[0]
    assert costliest["call_stack"][1]["place"] == harness.line_of(PROGRAM, "malloc(500")


@pytest.mark.parametrize("options", [[], ["--no-buildid"]])
def test_a_program_that_changed_since_lends_no_names(record, options):
    shutil.copy(harness.build(PROGRAM, "-pthread"), "faults")
    run(*record, *options, "./faults")
    assert "zeroed_table" in columns(imported("perf.data"), "object")
    run("sleep", "0.02")  # File times are as coarse as the kernel's tick.
    shutil.copy(harness.build(PROGRAM, "-pthread", "-O0"), "faults")
    trace = imported("perf.data", directory="later")
    assert "zeroed_table" not in columns(trace, "object") and "touch" not in columns(trace, "function")
    assert any(note.startswith("no names from") and "/faults" in note for note in trace.run["notes"])


def test_a_clock_gives_cpu_time(record):
    run(*PERF_RECORD, "-e", "cpu-clock:u", "-c", "100000", "sh", "-c",
        "i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done")
    trace = imported("perf.data")
    assert trace.run["unit"] == "nanoseconds" and set(columns(trace, "weight")) == {"100000"}
    script = run("perf", "script", "-i", "perf.data", "-F", "ip").stdout
    assert trace.run["samples"] == len(script.splitlines())
