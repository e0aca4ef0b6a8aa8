"""`report --on MACHINE`, on real runs whose outcome on two nodes is known."""

import pytest

from support import harness
from support.harness import NUMATRACE, line_of
from support.mpi import MPICH, OPEN_MPI, on

TWO_NODES = "package:2 numa:1 core:4 pu:2"
VIEWS = "object function line callers region thread rank cpu node cpu-node level".split()


def trace_schedules(directory, *options, mebibytes=48):
    program = harness.build("prediction/schedules.c", "-fopenmp")
    return harness.trace(program, mebibytes, 150, directory=directory, options=["--rate", 4000, *options])


@pytest.fixture(scope="module")
def schedules(tmp_path_factory):
    harness.need_perf()
    return trace_schedules(tmp_path_factory.mktemp("schedules") / "out")


def remote_shares(trace, *options, machine=TWO_NODES):
    rows = trace.rows("object", "--region", "use", "--on", machine, *options)
    return {row["name"]: row["locality"]["remote"] for row in rows}


def test_each_way_to_fill_an_array_has_its_remote_share(schedules):
    shares = remote_shares(schedules)
    assert shares["matching"] < 0.02 and shares["reversed"] > 0.95
    assert shares["cyclic"] < 0.1, "only the pages that two chunks share are remote"
    assert 0.4 < shares["serial"] < 0.6 and 0.4 < shares["mismatched"] < 0.6


def test_bindings_and_huge_pages_change_the_outcome(schedules):
    assert max(remote_shares(schedules, "--bind", "close").values()) == 0
    assert max(remote_shares(schedules, "--cpus", "9,8").values()) == 0
    assert max(remote_shares(schedules, "--ranks-per-host", 2).values()) == 0
    assert remote_shares(schedules, "--cpus", "15,0")["reversed"] > 0.95
    huge = remote_shares(schedules, "--page-size", "2M")
    assert 0.4 < huge["cyclic"] < 0.6 and huge["matching"] < 0.1


def test_the_signal_samplers_few_touches_never_turn_good_into_bad():
    trace = trace_schedules("out", "--sampler", "signal", mebibytes=128)  # For about ten a thread.
    rows = trace.rows("object", "--region", "use", "--on", TWO_NODES)
    rows = {row["name"]: row["locality"] for row in rows}
    assert rows["matching"]["remote"] < 0.2 and rows["reversed"]["local"] < 0.2
    assert rows["matching"]["local"] + rows["reversed"]["remote"] > 0.5
    assumptions = trace.report(None, "--on", TWO_NODES)["run"]["prediction"]["assumptions"]
    assert any("signal sampler" in assumption for assumption in assumptions)


def test_every_view_works_and_is_labelled(schedules):
    measured = schedules.run
    assert measured["predicted"] is False and measured["prediction"] is None
    for options in [[], *(["--by", view] for view in VIEWS), ["--by", "offset", "--object", "serial"]]:
        text = harness.run(NUMATRACE, "report", schedules.directory, "--on", TWO_NODES, *options).stdout
        assert f"Predicted for {TWO_NODES} (2 nodes and 8 cores)" in text and "first touched them" in text
    report = schedules.report("cpu", "--on", TWO_NODES)
    assert report["run"]["predicted"] and report["run"]["prediction"]["machine"] == TWO_NODES
    assert report["run"]["samples"] == measured["samples"]
    assert sorted((row["cpu"], row["cpu_node"]) for row in report["rows"]) == [(0, 0), (8, 1)]
    assert "predicted" in harness.run(NUMATRACE, "report", schedules.directory, "--on", TWO_NODES,
                                      "--format", "csv").stderr


def test_recorded_topologies(schedules, test_data):
    machines = sorted((test_data / "topologies").glob("*.xml"))
    assert machines
    for machine in machines:
        rows = schedules.rows("thread", "--object", "serial", "--region", "use", "--on", machine)
        main, worker = sorted(rows, key=lambda row: row["name"])
        assert main["locality"]["local"] > 0.95 and worker["locality"]["remote"] > 0.95, machine
        assert list(main["nodes"]) == list(worker["nodes"]) and len(main["nodes"]) == 1
        assert main["memory"]["DRAM"] > 0.95, machine


@pytest.mark.parametrize("options, status, message", [
    (["--on", "missing.xml"], 1, "cannot read the machine missing.xml"),
    (["--on", "two sockets"], 1, "neither a file nor an hwloc synthetic topology"),
    (["--on", __file__], 1, "is not a topology that hwloc can read"),
    (["--on", "."], 1, "is not a topology that hwloc can read"),
    (["--on", ""], 2, "expected an hwloc XML file"),
    (["--on", TWO_NODES, "--cpus", "0,16"], 1, "no CPU 16; its last is 15"),
    (["--on", TWO_NODES, "--cpus", "0-4000000000"], 1, "its last is 15"),
    (["--on", TWO_NODES, "--cpus", "3"], 1, "the CPU list is too short"),
    (["--on", TWO_NODES, "--cpus", "0,1", "--bind", "close"], 2, "cannot be combined"),
    (["--on", TWO_NODES, "--page-size", "1G"], 2, "expected 4K, 2M or recorded"),
    (["--on", TWO_NODES, "--ranks-per-host", "0"], 2, "expected a number"),
    (["--page-size", "2M"], 2, "add --on MACHINE"),
])
def test_bad_input_is_refused(schedules, options, status, message):
    result = harness.run(NUMATRACE, "report", schedules.directory, *options, status=status)
    assert message in result.stderr and not result.stdout


@on(OPEN_MPI, MPICH)
def test_a_shared_window_lies_where_any_rank_touched_it_first(mpi):
    harness.need_perf()
    trace = mpi.trace("../prediction/window.c", 2)

    def remote(marker, rank):
        site = line_of("prediction/window.c", marker)
        return trace.report(None, "--object", site, "--rank", rank, "--on", TWO_NODES)["total"]["locality"]

    assert remote("by rank 0", 0)["local"] > 0.9 and remote("by rank 0", 1)["remote"] > 0.9
    assert remote("by its user", 0)["local"] > 0.9 and remote("by its user", 1)["local"] > 0.9
