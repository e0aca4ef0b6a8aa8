"""What an archive holds, from generated journals."""

import resource
from collections import Counter
from pathlib import Path

import pytest

from support import harness
from support.harness import NUMATRACE, run
from support.journals import MILLISECOND, SECOND, Collective, Group, Journal, Thread, Transfer, hybrid, merged


def test_a_hybrid_job_keeps_its_regions_teams_messages_and_samples():
    contents = merged(hybrid(rank, 3, threads=2, steps=2, samples=30) for rank in range(3)).contents
    assert contents.locations == [(rank, thread) for rank in range(3) for thread in range(2)]
    assert contents.hosts == {"node": [0, 1, 2]} and contents.numa_nodes == {"node": [0, 1]}
    assert contents.enters == {"parallel": 12, "MPI_Send": 6, "MPI_Recv": 6, "MPI_Barrier": 6}
    assert contents.teams == {((rank, 0), (rank, 1)): 2 for rank in range(3)}
    assert Counter(message[:2] for message in contents.messages) == {(0, 1): 2, (1, 2): 2, (2, 0): 2}
    assert [collective.operation for collective in contents.collectives] == ["BARRIER"] * 6
    assert contents.samples == dict.fromkeys(contents.locations, 60)
    assert [share for _, share in contents.curves[0, 0] + contents.curves[0, 1]] == [0] * 3 + [100] * 3
    assert contents.complete and contents.communication_complete
    assert sorted(path.name for path in Path("out").iterdir()) == ["traces", "traces.def", "traces.otf2"]


def test_a_sample_takes_at_most_48_bytes_and_the_curve_stays_short():
    samples = 8000
    contents = merged([hybrid(0, 1, threads=1, steps=1, samples=samples)]).contents
    assert len(contents.curves[0, 0]) == 200
    assert sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file()) <= 48 * samples


def test_rows_follow_thread_numbers_and_idle_helpers_get_none():
    journal = Journal(mpi=False)
    journal.thread(1, Thread.OTHER)
    journal.thread(2, Thread.OTHER)
    journal.thread(3, team_index=2)
    journal.thread(4, team_index=1)
    for slot in (2, 3, 4):
        for time in range(slot):
            journal.sample(time, slot)
    with journal.parallel(100, 200, [0, 4, 3]), journal.parallel(110, 120, [3, 2]):
        pass
    contents = merged([journal.end(SECOND)]).contents
    assert len(contents.locations) == 4
    assert contents.samples == {(0, 1): 4, (0, 2): 3, (0, 3): 2}
    assert contents.teams == {((0, 0), (0, 1), (0, 2)): 1, ((0, 2), (0, 3)): 1}


def exchange(rank):
    journal = Journal(rank, 2)
    backwards = journal.group(2, [1, 0], "backwards", parent=journal.world)
    alone = journal.group(3, name="MPI_COMM_SELF", kind=Group.SELF)
    bridge = journal.group(4, [rank], "bridge", Group.INTER_COMMUNICATOR, journal.world, remote=[1 - rank])
    window = journal.group(5, name="window", kind=Group.WINDOW, parent=backwards)
    journal.transfer(10, Transfer.RECEIVE_START, request=1)
    journal.transfer(20, Transfer.SEND_START, backwards, rank, tag=7, sent=64, request=2)
    journal.transfer(30, Transfer.SEND_COMPLETE, request=2)
    journal.transfer(40, Transfer.RECEIVE_COMPLETE, backwards, rank, tag=7, received=64, request=1)
    journal.transfer(50, Transfer.RECEIVE_START, request=3)
    journal.transfer(60, Transfer.CANCELLED, request=3)
    for time, group in ((100, alone), (200, bridge)):
        journal.send(time, 0, group)
        journal.receive(time + 50, 0, group)
    journal.transfer(300, Transfer.COLLECTIVE_START, request=4)
    journal.transfer(310, Transfer.COLLECTIVE_COMPLETE, backwards, 1, request=4, operation=Collective.BCAST)
    journal.collective(320, 330, Collective.BCAST, bridge, root=[0, -2][rank])
    journal.transfer(400, Transfer.WINDOW_CREATE, window)
    journal.transfer(410, Transfer.PUT, window, rank, sent=1)
    journal.transfer(420, Transfer.GET, window, rank, received=2)
    journal.transfer(430, Transfer.ACCUMULATE, window, rank, sent=3)
    journal.transfer(440, Transfer.WINDOW_DESTROY, window)
    return journal.end(SECOND)


def test_every_kind_of_transfer_and_group():
    contents = merged(map(exchange, range(2))).contents
    assert contents.communication_complete
    assert sorted(message[:3] for message in contents.messages) == [
        (0, 0, "MPI_COMM_SELF"), (0, 1, "backwards"), (0, 1, "bridge"),
        (1, 0, "backwards"), (1, 0, "bridge"), (1, 1, "MPI_COMM_SELF")]
    assert {collective[1:4] for collective in contents.collectives} == {
        ("BCAST", "backwards", 1), ("BCAST", "bridge", 1)}
    assert [access[1:] for access in contents.accesses if access.location == (0, 0)] == [
        ("put", 1, 1), ("get", 1, 2), ("accumulate", 1, 3)]
    for event in "MpiRequestCancelled", "MpiIsendComplete", "RmaWinCreate", "RmaWinDestroy":
        assert contents.events[event] == 2


@pytest.mark.parametrize("flaw", [
    lambda journal: journal.send(100, 0, group=0),
    lambda journal: journal.receive(100, 5),
    lambda journal: journal.collective(100, 200, Collective.BCAST, group=0, root=3),
    lambda journal: journal.transfer(100, Transfer.PUT, journal.group(9, kind=Group.WINDOW)),
    lambda journal: journal.send(100, 1, journal.group(9, [0, -1])),
    lambda journal: journal.send(100, 0),
    lambda journal: journal.call_gap(100),
], ids=["no group", "no peer", "collective", "window", "other job", "never received", "call gap"])
def test_flawed_communication_is_valid_but_not_called_complete(flaw):
    journal = Journal()
    flaw(journal)
    contents = merged([journal.end(SECOND)]).contents
    assert contents.complete and not contents.communication_complete


def test_a_rank_is_the_process_that_initialised_mpi_or_else_the_busiest():
    def helper(rank, pid, samples):
        journal = Journal(rank, 2, pid=pid, mpi=False)
        for time in range(samples):
            journal.sample(time)
        return journal.end(SECOND)

    trace = merged([helper(0, 1, 9), Journal(0, 2).end(SECOND), helper(1, 2, 1), helper(1, 3, 2)])
    assert trace.contents.processes == {0: "rank 0", 1: "rank 1", 2: "solver (pid 1)", 3: "solver (pid 2)"}
    assert trace.contents.samples == {(1, 0): 2, (2, 0): 9, (3, 0): 1}


def test_what_is_open_at_a_cut_is_closed_at_the_last_time():
    journal = Journal()
    journal.thread(1)
    with journal.parallel(100, SECOND, [0, 1]):
        journal.enter(200, "MPI_Wait")
        journal.sample(MILLISECOND, slot=1)
        journal.write("out")
    contents = merged().contents
    assert not contents.complete and contents.enters == {"parallel": 2, "MPI_Wait": 1}
    assert {interval.end for interval in contents.intervals} == {journal.clock(MILLISECOND)}
    assert list(Path("out/journal").glob("*.journal"))


def test_any_bytes_can_be_a_name():
    journal = Journal()
    for time, name in enumerate(['"a\tb\\n\n#run', "\udcff", "é" * 200000]):
        journal.enter(time, name)
        journal.leave(time)
    names = list(merged([journal.end(SECOND)]).contents.enters)
    assert names[:2] == ['"a\tb\\n\n#run', "\\xff"] and names[2].startswith("ééé")


def test_hosts_of_one_build_share_one_topology():
    hosts = [f"host{number}" for number in range(8)]
    for rank, host in enumerate(hosts):
        Journal(rank, len(hosts), host=host).end(SECOND).write("out")
    run(NUMATRACE, "save-topology", "out", env={"HWLOC_SYNTHETIC": "pack:2 node:1 core:2 pu:1"})
    (saved,) = Path("out/journal").glob("*.xml")
    before, mark, after = saved.read_text().partition("<info ")
    saved.unlink()
    for host in hosts:
        saved.with_stem(host).write_text(f'{before}<info name="HostName" value="{host}"/>\n{mark}{after}')
    assert list(merged().contents.hosts) == hosts
    assert Path("out/traces.def").read_bytes().count(b"</topology>") == 1


def test_many_ranks_and_threads_need_few_descriptors():
    ranks, threads = 160, 200
    for rank in range(ranks):
        hybrid(rank, ranks, threads=2 if rank else threads, steps=1, samples=1).write("out")
    run(NUMATRACE, "merge", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150)))
    contents = harness.checked("out").contents
    assert len(contents.messages) == ranks and contents.communication_complete
    assert sum(contents.samples.values()) == len(contents.locations) == threads + 2 * (ranks - 1)


def test_one_traced_rank_of_a_large_job_makes_few_files():
    contents = merged([hybrid(500, 1000)]).contents
    assert contents.ranks == [500] and len(contents.processes) == 1000
    assert len(list(Path("out/traces").iterdir())) == 2 * (2 + 64)


def test_vite_draws_threads_regions_arrows_and_curves():
    merged(hybrid(rank, 2, samples=100) for rank in range(2))
    run(harness.need("vite"), "out/traces.otf2", "-e", "out.svg", env={"QT_QPA_PLATFORM": "offscreen"})
    picture = Path("out.svg").read_text()
    assert "rank 1" in picture and "thread 1" in picture
    assert picture.count("<polygon") == 4 and picture.count("<rect") > 16 and picture.count("<line") > 800
