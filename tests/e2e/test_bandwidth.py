"""The memory controllers' counters, from a described sysfs and a stand-in for the kernel, to the report."""

import re
from pathlib import Path

import pytest

from support import pmus
from support.harness import NUMATRACE, mpirun, run, trace
from support.pmus import COUNTER

READ, WRITE = 64 * pmus.READ_COUNTS, 64 * pmus.WRITE_COUNTS


def on(machine, *options, launcher=(), argument="sleep"):
    variables = [f"{name}={value}" for name, value in machine.install().items()]
    return trace(pmus.accesses(), argument, options=options, launcher=[*launcher, "env", *variables])


def near(rate):
    """The counters and the clock are read one after another, and a busy machine may come between."""
    return pytest.approx(rate, rel=0.2)


def both(memory, names, lines):
    return {(socket, memory): (names, lines) for socket in (0, 1)}


@pytest.mark.parametrize("machine, expected", [
    (pmus.skylake_sp, both("DRAM", ["imc 0", "imc 1", "imc 2"], 1)),
    (pmus.sapphire_rapids, {**both("DRAM", ["imc 2", "imc 10"], 1), **both("HBM", ["hbm 0"], 0.5)}),
    (pmus.granite_rapids, both("DRAM", ["imc 0"], 2)),
    (pmus.alder_lake, {(0, "DRAM"): (["imc 0"], 1)}),
    (pmus.knights_landing, {(0, "DRAM"): (["imc 0"], 1), (0, "HBM"): (["edc 0"], 1)}),
    (pmus.zen4, {(0, "DRAM"): (["umc 0", "umc 1"], 1), (1, "DRAM"): (["umc 2", "umc 3"], 1)}),
])
def test_reads_and_writes_of_each_controller_and_socket(machine, expected):
    traced = on(machine(paranoid=0))
    sockets = {(socket["socket"], socket["memory"]): socket for socket in traced.run["bandwidth"]}
    assert set(sockets) == set(expected)
    for (number, memory), (names, lines) in expected.items():
        socket = sockets[number, memory]
        assert [(each["name"], each["read"], each["write"]) for each in socket["controllers"]] == [
            (name, near(lines * READ), near(lines * WRITE)) for name in names]
        assert socket["read"] == near(len(names) * lines * READ)
        assert socket["peak"] >= socket["total"] == pytest.approx(socket["read"] + socket["write"])
        curve = traced.contents.bandwidth[(0, 0), f"{memory} write bandwidth, socket {number}, {names[-1]}"]
        assert sorted(rate for _, rate in curve)[len(curve) // 2] == near(lines * WRITE)


def test_counters_that_take_turns_are_scaled_and_directions_are_not_invented():
    traced = on(pmus.zen3(paranoid=0))
    for socket in traced.run["bandwidth"]:
        assert (socket["read"], socket["write"], socket["total"]) == (None, None, near(8 * READ))
    assert ((0, 0), "DRAM bandwidth, socket 1, channel 7") in traced.contents.bandwidth
    summary = run(NUMATRACE, "report", traced.directory).stdout
    assert re.search(r"socket 1 DRAM: [\d.]+ GB/s, peak", summary)


def test_a_counter_that_never_runs_gives_no_figure():
    traced = on(pmus.zen3(percent_running=0, paranoid=0))
    assert [socket["total"] for socket in traced.run["bandwidth"]] == [None, None]
    assert not traced.contents.bandwidth
    assert "Traffic" not in run(NUMATRACE, "report", traced.directory).stdout


def test_one_rank_of_a_host_counts():
    machine = pmus.skylake_sp(paranoid=0)
    traced = on(machine, launcher=mpirun(3))
    assert traced.run["ranks"] == 3
    assert len({event.pid for event in machine.opened(COUNTER)}) == 1
    assert len(traced.run["bandwidth"]) == 2
    assert "GB/s read" in run(NUMATRACE, "report", traced.directory).stdout


@pytest.mark.parametrize("machine, options, notes", [
    (pmus.skylake_sp(), [], ["memory bandwidth is not measured: it needs CAP_PERFMON or `sysctl "
                             "kernel.perf_event_paranoid=0`"]),
    (pmus.skylake_sp(paranoid=0), ["--no-bandwidth"], []),
    (pmus.zen4(paranoid=0, linux=515), [], []),
], ids=["forbidden", "turned off", "unknown fabric"])
def test_without_counters(machine, options, notes):
    traced = on(machine, *options)
    assert not traced.run["bandwidth"] and not machine.opened(COUNTER)
    assert [note for note in traced.run["notes"] if "bandwidth" in note] == notes
    assert "bandwidth" not in traced.result.stderr.replace(str(traced.directory), "")


def test_a_full_budget_makes_readings_rarer_and_loses_no_bytes():
    traced = on(pmus.zen3(paranoid=0), "--sampler", "timer", "--rate", 20000, "--max-size", "300K",
                argument="spin")
    assert sum(file.stat().st_size for file in traced.directory.rglob("*") if file.is_file()) <= 300000
    socket = traced.run["bandwidth"][0]
    assert socket["seconds"] > 0.5 and socket["total"] == near(8 * READ)
    assert len(traced.contents.bandwidth[(0, 0), "DRAM bandwidth, socket 0"]) < 5 * socket["seconds"]


def test_curves_that_would_crowd_out_the_samples_are_left_out():
    run_facts = on(pmus.zen3(paranoid=0), "--max-size", "200K", launcher=mpirun(3), argument="").run
    assert not run_facts["bandwidth"]
    assert "memory bandwidth is not measured: its curves need a larger --max-size" in run_facts["notes"]


def test_on_real_controllers():
    devices = Path("/sys/bus/event_source/devices")
    if not [*devices.glob("uncore_imc*"), *devices.glob("amd_umc*"), *devices.glob("amd_df")]:
        pytest.skip("this machine shows no memory controller")
    traced = trace(NUMATRACE, "exercise")
    if not traced.run["bandwidth"]:
        pytest.skip(f"its controllers cannot be counted: {traced.run['notes']}")
    assert 1e6 < sum(socket["total"] for socket in traced.run["bandwidth"]) < 1e13
