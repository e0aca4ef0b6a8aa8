"""The memory controllers' readings in generated journals."""

from support.harness import NUMATRACE, run
from support.journals import MILLISECOND, SECOND, Journal, Transfer, merged

STEP = 100 * MILLISECOND


def counting(rank, ranks, sockets):
    """A rank on a host of its own, with only the totals of those sockets."""
    journal = Journal(rank, ranks, host=f"host{rank}")
    for socket in sockets:
        journal.record(16, 0, "IIII", 0, journal.string("DRAM"), socket, 0)
    return journal


def read(journal, time, *reads, count=None):
    tail = [number for amount in reads for number in (amount, amount // 2)]
    journal.record(112, 0, "QQII" + "Q" * len(tail), journal.clock(time), STEP, count or len(reads), 0, *tail)


def test_hosts_share_the_metrics_of_like_controllers():
    journals = [counting(0, 3, [0, 1]), counting(1, 3, [1, 2]), counting(2, 3, [0])]
    read(journals[0], STEP, 100, 200)
    read(journals[1], STEP, 300, 400)
    read(journals[2], STEP, 500, 600)
    read(journals[2], 2 * STEP, 900)
    trace = merged(journal.end(SECOND) for journal in journals)
    curves = {(location[0], name): [rate for _, rate in points]
              for (location, name), points in trace.contents.bandwidth.items() if "read" in name}
    name = "DRAM read bandwidth, socket {}".format
    assert curves == {(0, name(0)): [1000], (0, name(1)): [2000], (1, name(1)): [3000], (1, name(2)): [4000],
                      (2, name(0)): [5000, 9000]}
    assert trace.run["bandwidth"][-1] == {"host": "host2", "socket": 0, "memory": "DRAM", "seconds": 0.2,
                                          "read": 7000, "write": 3500, "total": 10500, "peak": 13500,
                                          "controllers": []}
    lines = [line.strip() for line in run(NUMATRACE, "report", "out").stdout.splitlines() if "DRAM:" in line]
    assert len(lines) == 4
    assert lines[0] == "host2 socket 0 DRAM: 7 kB/s read, 3.50 kB/s written, peak 13.5 kB/s"


def test_a_reading_within_a_send_leaves_the_send_at_its_start():
    sender, receiver = counting(0, 2, [0]), counting(1, 2, [])
    sender.enter(STEP, "MPI_Send")
    sender.sample(2 * STEP)
    read(sender, 3 * STEP, 100)
    sender.sample(4 * STEP)
    sender.transfer(5 * STEP, Transfer.SEND, sender.world, 1, sent=8)
    sender.leave(5 * STEP)
    receiver.receive(2 * STEP, 0)
    contents = merged([sender.end(SECOND), receiver.end(SECOND)]).contents
    ((reading, _),) = contents.bandwidth[(0, 0), "DRAM read bandwidth, socket 0"]
    (message,) = contents.messages
    assert reading - message.sent == 2 * STEP


def test_a_reading_that_is_too_short_is_damage():
    journal = counting(0, 1, [0])
    read(journal, STEP, 100, count=1000)
    assert merged([journal.end(SECOND)]).run["incomplete_ranks"] == [{"rank": 0, "ending": "damaged"}]
