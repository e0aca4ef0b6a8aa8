"""Hosts whose clocks disagree. The checks of every archive include that no message arrives early."""

import math
import random

import pytest

from support import harness
from support.journals import EPOCH, MICROSECOND, MILLISECOND, SECOND, Journal, hybrid, merged

LATENCY = 2 * MICROSECOND


def host(rank, ranks, skew=0, drift=0.0, wander=0):
    """The wall clock is off by `skew`. Both clocks gain `drift`, and stray by up to `wander` in a minute."""
    def error(time):
        return round(time * drift + wander * math.sin(time / (60 * SECOND) * math.pi))

    return Journal(rank, ranks, host=f"host{rank}", domain=rank,
                   clock=lambda time: time + error(time) + rank * 1000 * SECOND + 5,
                   wall=lambda time: time + error(time) + EPOCH + skew)


def talk(journals, pairs, rounds=60):
    """For a minute, each pair's first rank sends to the second."""
    generator = random.Random(1)
    for number in range(rounds):
        for step, (sender, receiver) in enumerate(pairs):
            time = number * 60 * SECOND // rounds + (step + 1) * MILLISECOND
            journals[sender].send(time, receiver)
            journals[receiver].receive(time + LATENCY + generator.randrange(LATENCY), sender)
    return merged(journal.end(60 * SECOND) for journal in journals)


def latencies(trace):
    assert trace.contents.communication_complete
    return [message.received - message.sent for message in trace.contents.messages]


def test_one_clock_is_not_corrected_whatever_the_wall_says():
    journals = [hybrid(rank, 2, wall=lambda time, rank=rank: EPOCH + time + rank * 999) for rank in range(2)]
    assert merged(journals).contents.messages[0].sent == journals[0].clock(600 * MILLISECOND)
    assert "CLOCK_OFFSET" not in harness.run("otf2-print", "-C", "out/traces.otf2").stdout


def test_without_messages_the_wall_clocks_decide():
    journals = [Journal(0, 2), Journal(1, 2, host="fast", domain=2, clock=lambda time: time + time // 10000)]
    for journal in journals:
        journal.enter(50 * SECOND, "MPI_Wtime")
        journal.leave(51 * SECOND)
    first, second = merged(journal.end(60 * SECOND) for journal in journals).contents.intervals
    assert abs(first.start - second.start) < 10 and abs(first.start - 51 * SECOND) < 10


@pytest.mark.parametrize("skew, drift", [(3 * SECOND, 0), (-3 * SECOND, 0), (0, 1e-4), (-SECOND, -5e-4)])
def test_messages_reveal_skew_and_drift(skew, drift):
    found = latencies(talk([host(0, 2), host(1, 2, skew, drift)], [(0, 1), (1, 0)]))
    assert max(found) < 4 * LATENCY


def test_messages_in_one_direction_are_enough():
    journals = [host(0, 3), host(1, 3, -SECOND, -1e-4), host(2, 3, -2 * SECOND, 1e-4)]
    assert min(latencies(talk(journals, [(0, 1), (1, 2)]))) > 0


def test_a_drift_that_changes_is_followed():
    found = latencies(talk([host(0, 2), host(1, 2, wander=200 * MICROSECOND)], [(0, 1), (1, 0)]))
    assert max(found) < 4 * LATENCY


@pytest.mark.parametrize("both_ways", [True, False])
def test_a_ring_of_hosts_closes(both_ways):
    generator = random.Random(2)
    journals = [host(rank, 12, generator.randrange(-SECOND, SECOND), generator.uniform(-1e-4, 1e-4))
                for rank in range(12)]
    pairs = [(rank, (rank + step) % 12) for rank in range(12) for step in ((1, -1) if both_ways else (1,))]
    assert max(latencies(talk(journals, pairs, rounds=20))) < 24 * LATENCY


def test_collectives_alone_align_the_hosts():
    journals = [host(rank, 3, rank * SECOND, rank * 1e-4) for rank in range(3)]
    for journal in journals:
        for second in range(1, 10):
            journal.collective(second * SECOND, second * SECOND + LATENCY)
    barriers = merged(journal.end(10 * SECOND) for journal in journals).contents.intervals
    starts = sorted(barrier.start for barrier in barriers)
    assert all(starts[first + 2] - starts[first] <= 2 * LATENCY for first in range(0, len(starts), 3))


def test_messages_after_a_gap_are_not_paired():
    sender, receiver = host(0, 2), host(1, 2)
    sender.call_gap(SECOND)
    receiver.receive(2 * SECOND, 0)  # Its send is missing.
    sender.send(5 * SECOND, 1)
    receiver.receive(6 * SECOND, 0)
    first = merged(journal.end(9 * SECOND) for journal in (sender, receiver)).contents.intervals[0]
    assert first.end == sender.clock(2 * SECOND)


def test_what_no_clock_can_explain_is_noted():
    journals = [host(0, 2), host(1, 2)]
    for journal in journals:
        journal.receive(SECOND, 1 - journal.rank)
        journal.send(2 * SECOND, 1 - journal.rank)
        journal.call_gap(3 * SECOND)
    notes = merged(journal.end(3 * SECOND) for journal in journals).run["notes"]
    assert any("could not be fully aligned" in note for note in notes)


def test_real_ranks_on_hosts_whose_clocks_differ_by_seconds():
    apart = [harness.need("unshare"), "--uts", "--time", "--fork"]
    if harness.run(*apart, "true", status=None).returncode:
        pytest.skip("this user cannot create UTS and time namespaces")
    program = harness.build("mpi/messages.c", compiler=harness.open_mpi("mpicc"))
    script = (f'r=$OMPI_COMM_WORLD_RANK; exec {" ".join(apart)} --monotonic $((7 - r * 5)) '
              'sh -c \'echo host$0 >/proc/sys/kernel/hostname && exec "$@"\' $r "$@"')
    trace = harness.trace(program, launcher=[*harness.mpirun(2), "sh", "-c", script, "sh"])
    assert trace.contents.hosts == {"host0": [0], "host1": [1]}
    assert 0 <= min(latencies(trace)) < SECOND
