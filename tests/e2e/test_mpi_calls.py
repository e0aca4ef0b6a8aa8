"""What the archive says of each kind of MPI call."""

from collections import Counter

import otf2
import pytest

from support import harness
from support.mpi import MPICH, OPEN_MPI, OPEN_MPI_5, on

INT = 4


def received_sizes(trace):
    """How many messages were received with each (tag, bytes)."""
    with otf2.reader.open(str(trace.directory / "traces.otf2")) as reader:
        return Counter((event.msg_tag, event.msg_length) for _, event in reader.events
                       if isinstance(event, (otf2.events.MpiRecv, otf2.events.MpiIrecv)))


def sent(contents):
    return Counter((m.sender, m.receiver, m.tag, m.size) for m in contents.messages)


def both_ways(times_by_tag):
    """Messages between ranks 0 and 1 that have as many ints as their tag says."""
    return {(rank, 1 - rank, tag, tag * INT): times for rank in (0, 1) for tag, times in times_by_tag.items()}


@on(OPEN_MPI, OPEN_MPI_5, MPICH)
def test_every_message_has_its_peers_tag_and_size(mpi):
    trace = mpi.trace("messages.c", 2)
    times_by_tag = {**dict.fromkeys(range(1, 23), 1), 17: 3, 21: 150}
    assert trace.contents.communication_complete
    assert sent(trace.contents) == both_ways(times_by_tag)
    assert received_sizes(trace) == {(tag, tag * INT): 2 * times for tag, times in times_by_tag.items()}
    events = trace.contents.events
    assert events["MpiRequestCancelled"] == 2
    assert events["MpiIsend"] == events["MpiIsendComplete"]
    assert events["MpiIrecvRequest"] == events["MpiIrecv"] + 2
    assert trace.contents.enters["MPI_Init"] == trace.contents.enters["MPI_Finalize"] == 2


# The root, and the bytes sent and received by ranks 0, 1 and 2.
VOLUMES = {
    "BARRIER": (None, (0, 0), (0, 0), (0, 0)),
    "BCAST": (1, (0, 20), (20, 0), (0, 20)),
    "REDUCE": (1, (12, 0), (12, 12), (12, 0)),
    "GATHER": (1, (8, 0), (8, 24), (8, 0)),
    "GATHERV": (1, (4, 0), (8, 24), (12, 0)),
    "SCATTER": (1, (0, 8), (24, 8), (0, 8)),
    "SCATTERV": (1, (0, 4), (24, 8), (0, 12)),
    "ALLGATHER": (None, (8, 24), (8, 24), (8, 24)),
    "ALLGATHERV": (None, (4, 24), (8, 24), (12, 24)),
    "ALLTOALL": (None, (24, 24), (24, 24), (24, 24)),
    "ALLTOALLV": (None, (24, 12), (24, 24), (24, 36)),
    "ALLTOALLW": (None, (17, 3), (17, 12), (17, 36)),
    "ALLREDUCE": (None, (16, 16), (16, 16), (16, 16)),
    "REDUCE_SCATTER": (None, (24, 4), (24, 8), (24, 12)),
    "REDUCE_SCATTER_BLOCK": (None, (24, 8), (24, 8), (24, 8)),
    "SCAN": (None, (8, 8), (8, 8), (8, 8)),
    "EXSCAN": (None, (8, 0), (8, 8), (8, 8)),
}


@on(OPEN_MPI, MPICH)
def test_collectives_count_only_significant_arguments(mpi):
    collectives = mpi.trace("collectives.c", 3).contents.collectives
    on_world = Counter((c.operation, c.root, c.location[0], (c.sent, c.received)) for c in collectives
                       if c.communicator == "MPI_COMM_WORLD" and c.operation != "CREATE_HANDLE")
    assert on_world == {(operation, root, rank, volume): 2 for operation, (root, *volumes) in VOLUMES.items()
                        for rank, volume in enumerate(volumes)}
    between_groups = {c.location[0]: (c.sent, c.received) for c in collectives
                      if c.communicator != "MPI_COMM_WORLD" and c.operation == "GATHER"}
    assert between_groups == {0: (0, 28), 1: (0, 0), 2: (28, 0)}


@on(OPEN_MPI, OPEN_MPI_5, MPICH)
def test_ranks_agree_on_every_communicator(mpi):
    contents = mpi.trace("communicators.c", 3).contents
    tags_by_route = {(0, 2): [2, 3, 4, 5, 11, 12, 13, 15], (2, 0): [1, 16, 17], (2, 1): [6, 7, 8, 14],
                     (0, 1): [9, 10], (0, 0): [18], (1, 1): [18], (2, 2): [18]}
    assert contents.communication_complete
    assert sent(contents) == {(*route, tag, INT): 1 for route, tags in tags_by_route.items() for tag in tags}
    assert [m.tag for m in contents.messages if "unknown origin" in m.communicator] == [16]


@on(OPEN_MPI, MPICH)
def test_windows_have_their_accesses_and_name_their_memory(mpi):
    trace = mpi.trace("windows.c", 2)
    accesses = [("put", 4), ("get", 8), ("accumulate", 12), ("accumulate", 0), ("accumulate", 4), ("put", 20)]
    for rank in (0, 1):
        assert [(a.kind, a.size) for a in trace.contents.accesses
                if (a.location[0], a.target) == (rank, 1 - rank)] == accesses
    assert trace.contents.events["RmaWinCreate"] == trace.contents.events["RmaWinDestroy"] == 8
    assert trace.contents.enters["MPI_Win_test"] == 2
    sites = [row["site"] or "" for row in trace.rows("object")]
    for marker in ("allocated window", "shared window", "plain memory"):
        assert any(site.endswith(harness.line_of("mpi/windows.c", marker)) for site in sites), (marker, sites)


@on(OPEN_MPI, MPICH)
def test_threads_keep_their_requests_and_communicators_apart(mpi):
    trace = mpi.trace("threads.c", 2, flags=["-pthread"])
    assert trace.contents.communication_complete
    assert sent(trace.contents) == both_ways(dict.fromkeys(range(1, 5), 200))
    assert received_sizes(trace) == {(tag, tag * INT): 400 for tag in range(1, 5)}
    assert trace.contents.events["MpiIsendComplete"] == 1600


def test_handle_that_another_thread_reuses_early_is_not_confused():
    trace = OPEN_MPI.trace("handle_reuse.c", 1, flags=["-pthread"])
    if trace.result.stdout != "reused\n":
        pytest.skip("this MPI did not hand out the released handle again")
    assert trace.contents.communication_complete
    assert [(m.tag, m.communicator) for m in trace.contents.messages] == [
        (1, "MPI_COMM_WORLD"), (2, "MPI_COMM_SELF")]


def test_polls_that_complete_nothing_take_no_room():
    trace = OPEN_MPI.trace("polling.c", 1, 500_000, options=["--sampler", "none"])
    assert not {"MPI_Test", "MPI_Testany", "MPI_Iprobe", "MPI_Improbe"} & set(trace.contents.enters)
    assert sum(trace.contents.events.values()) < 1000
    assert trace.contents.communication_complete and len(trace.contents.messages) == 2


@on(OPEN_MPI, OPEN_MPI_5, MPICH)
def test_hot_polls_are_all_counted_and_miss_no_completion(mpi):
    trace = mpi.trace("hot_polls.cpp", 1, flags=["-pthread"], options=["--sampler", "none"])
    made = {name: int(calls) for name, calls in map(str.split, trace.result.stdout.splitlines())}
    rows = {row["name"]: row for row in trace.report("region")["rows"]}
    assert {name: rows[name]["visits"] for name in made} == made and len(made) == 5
    assert all(rows[name]["seconds"] > 0 for name in made)
    assert trace.contents.communication_complete
    assert received_sizes(trace) == {(tag, tag * INT): 5 * requests
                                     for tag, requests in enumerate([1, 7, 4, 3, 100, 2], 1)}


@pytest.mark.parametrize("how", ["truncated", "abandoned", "neighbors"])
def test_undescribed_communication_is_admitted(how):
    contents = OPEN_MPI.trace("undescribed.c", 1, how).contents
    assert contents.complete and not contents.communication_complete


@on(OPEN_MPI, OPEN_MPI_5, MPICH)
def test_a_rank_in_finalize_does_not_hold_back_what_another_waits_for(mpi):
    trace = mpi.trace("finalize.c", 2, options=["--finalize-wait", "600"], timeout=60)
    assert trace.contents.complete and trace.contents.communication_complete
    assert sorted(message.tag for message in trace.contents.messages) == [1, 2]


def test_a_persistent_request_that_is_made_while_calls_are_only_counted():
    harness.run(*OPEN_MPI.launcher(1), harness.NUMATRACE, "run", "-o", "out", OPEN_MPI.build("persistent.c"))
    events = harness.run(harness.need("otf2-print"), "out/traces.otf2").stdout
    assert events.count("MPI_ISEND ") == events.count("MPI_ISEND_COMPLETE ") == 1


def test_abort_keeps_its_status_and_the_calls_before_it():
    harness.run(*OPEN_MPI.launcher(1), harness.NUMATRACE, "run", "-o", "out", "--",
                OPEN_MPI.build("undescribed.c"), "abort", status=5)
    harness.run(harness.NUMATRACE, "merge", "out")
    contents = harness.checked("out").contents
    assert not contents.complete
    assert contents.enters == {"MPI_Init": 1, "MPI_Abort": 1}


def test_samples_in_polls_count_as_mpi():
    report = OPEN_MPI.trace("polling.c", 1, 1_000_000).report("region")
    rows = {row["name"]: row for row in report["rows"]}
    assert rows["[MPI polling]"]["mpi_share"] == 1
    assert rows["[MPI polling]"]["share"] > 0.1
    assert report["total"]["mpi_share"] >= rows["[MPI polling]"]["share"]
