"""Placement on a real kernel with several nodes. The emulator's timing means nothing and is not checked."""

import pytest

from support import harness
from support.harness import NUMATRACE, build, checked, line_of
from support.vm import run_in_vm

SOURCE = "placement/bound.c"
MARKERS = ["// on the first node", "// on the second node", "// on the third node"]


def traced(name, *arguments, prefix=(), seconds=0.25):
    program = build(SOURCE, "-fopenmp", "-D_GNU_SOURCE", "-lnuma", compiler="clang")
    return [*prefix, NUMATRACE, "run", "-o", name, program, *arguments, seconds]


def assert_placed(directory, nodes, localities, own_nodes):
    """`localities` has, for each thread, that of the three bound arrays."""
    trace = checked(directory)
    for thread, expected in enumerate(localities):
        rows = {row["site"]: row for row in trace.rows("object", "--thread", thread)}
        for marker, node, locality in zip(MARKERS, nodes, expected):
            row = rows[line_of(SOURCE, marker)]
            assert list(row["nodes"]) == [str(node)] and row["locality"][locality] == 1, (thread, marker)
        own = rows[line_of(SOURCE, "// touched by its user")]
        assert list(own["nodes"]) == [str(own_nodes[thread])] and own["locality"]["local"] == 1
    return trace


THREE_NODES = [0, 1, 2], [["local", "remote", "near"], ["remote", "local", "remote"]], [0, 1]


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def runs(request, tmp_path_factory):
    """One boot of a kernel, for all the tests of it."""
    directory = tmp_path_factory.mktemp("vm")
    unprivileged = ["setpriv", "--bounding-set", "-all", "--inh-caps", "-all"]
    balanced = build("placement/balanced.c", "-D_GNU_SOURCE", "-lnuma")
    # A curve has a point for 20 samples, and a busy host delivers only a fraction of the guest's ticks.
    run_in_vm([traced("privileged", "0,2", "0,1,2", prefix=["env", "NUMATRACE_MERGE=now"], seconds=0.8),
               traced("unprivileged", "0,2", "0,1,2", prefix=unprivileged),
               traced("no move_pages", "0,2", "0,1,2", prefix=harness.refusing("move_pages")),
               traced("no query", "0", "0,1,2", prefix=harness.refusing("move_pages", "get_mempolicy")),
               ["sh", "-c", "echo 1 >/proc/sys/kernel/numa_balancing"],
               [NUMATRACE, "run", "-o", "balanced", balanced]],
              "--kernel", request.param, "--paranoid", 3, cwd=directory)
    return directory


def test_bound_memory_is_found_on_its_node_with_each_threads_locality(runs):
    trace = assert_placed(runs / "privileged", *THREE_NODES)
    assert trace.run["sampler"] == "timer" and list(trace.contents.numa_nodes.values()) == [[0, 1, 2]]
    assert [row["cpu_node"] for row in sorted(trace.rows("cpu"), key=lambda row: row["cpu"])
            if row["cpu"] in (0, 2)] == [0, 1]
    for thread in (0, 1):
        shares = [share for _, share in trace.contents.curves[0, thread]]
        assert min(shares) < 10 and max(shares) > 90


def test_first_touch_has_its_line_nodes_and_page_size(runs):
    rows = {row["site"]: row for row in checked(runs / "privileged").rows("object")}
    touched = [row for row in checked(runs / "privileged").rows("object")
               if row["site"] == line_of(SOURCE, "// touched by its user")]
    assert {row["first_touch"] for row in touched} == {line_of(SOURCE, "// the first touch")}
    assert {node for row in touched for node in row["placement"]["nodes"]} == {"0", "1"}
    assert {row["placement"]["page_size"] for row in touched} == {2 << 20}
    assert rows[line_of(SOURCE, MARKERS[2])]["placement"]["node"] == 2


def test_without_privileges_the_signal_sampler_gives_the_same_picture(runs):
    trace = assert_placed(runs / "unprivileged", *THREE_NODES)
    assert trace.run["sampler"] == "signal" and "perf_event_paranoid is 3" in trace.run["sampler_reason"]


def test_where_move_pages_is_refused_nodes_come_from_elsewhere_or_are_unknown(runs):
    assert_placed(runs / "no move_pages", *THREE_NODES)
    report = checked(runs / "no query").report()
    assert report["run"]["addressed"] > 0 == report["run"]["node_known"]
    assert report["total"]["locality"]["unknown"] == 1 and "move_pages" in " ".join(report["run"]["notes"])


def test_faults_of_numa_balancing_are_no_first_touches(runs):
    source = "placement/balanced.c"
    (row,) = [row for row in checked(runs / "balanced").rows("object")
              if row["site"] == line_of(source, "// allocation")]
    assert row["first_touch"] == line_of(source, "// the first touch") and row["placement"]["node"] == 0
    assert row["placement"]["refaults"] > 0 and row["moved_samples"] > 0 and "1" in row["nodes"]


def test_cpus_without_memory_count_their_nearest_node_as_local():
    run_in_vm([traced("out", "0,4", "0,1,3")], "--layout", "memoryless")
    trace = assert_placed("out", [0, 1, 3], *THREE_NODES[1:])
    assert [row["cpu_node"] for row in trace.rows("cpu") if row["cpu"] == 4] == [2]
