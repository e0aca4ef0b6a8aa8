"""numatrace export on generated journals: the timeline for Perfetto, and the samples for pandas."""

import fcntl
import gzip
import os
import re
import resource
import signal
import subprocess
from functools import partial
from pathlib import Path
from time import sleep

import pytest

from support import harness, perfetto
from support.harness import NUMATRACE, run
from support.journals import MILLISECOND, SECOND, Group, Journal, Role, Transfer, hybrid, merged
from support.recordings import Recording, imported

HOSTILE = 'a"b\\c\n\x1b[2J\udcff</script> \U0001f600'


def arrows(timeline):
    return [(sender.start, receiver.end, args["bytes"]) for sender, receiver, args in timeline.flows]


def call(journal, time, name, kind, slot=0, **transfer):
    journal.enter(time, name, slot)
    journal.transfer(time + 10, kind, journal.world, slot=slot, **transfer)
    journal.leave(time + 10, slot)


def test_regions_messages_and_the_remote_share_are_those_of_the_archive():
    contents = merged(hybrid(rank, 3, samples=40) for rank in range(3)).contents
    timeline = perfetto.exported()
    threads = ["thread 0 (main)", "thread 1 (openmp)"]
    assert sorted((piece.process, piece.thread, piece.name, piece.start, piece.end)
                  for piece in timeline.slices if piece.category != "process") == sorted(
        (f"rank {rank} (node)", threads[thread], name, start - SECOND, end - SECOND)
        for (rank, thread), name, start, end, _ in contents.intervals)
    assert sorted((sender.process, sender.name, receiver.process, receiver.name, receiver.args["peer"])
                  for sender, receiver, _ in timeline.flows) == [
        (f"rank {rank} (node)", "MPI_Send", f"rank {(rank + 1) % 3} (node)", "MPI_Recv", rank)
        for rank in (0, 0, 1, 1, 2, 2)]
    shares = timeline.counters["rank 2 (node)", "remote share, thread 1 (%)"]
    ends = [time - SECOND for time, _ in contents.curves[2, 1]]
    assert shares == [(time, 100) for time in [200, *ends[:-1]]] and timeline.about["complete"]


def test_messages_pair_in_the_order_of_posting_across_threads_and_communicators():
    sender, receiver = Journal(0, 2), Journal(1, 2)
    sender.thread(1)
    call(sender, 100, "MPI_Send", Transfer.SEND, slot=1, peer=1, sent=1)
    call(sender, 200, "MPI_Send", Transfer.SEND, peer=1, sent=2)
    sender.send(300, 0, sender.group(7, [1, 0], "reversed"), size=3)
    sender.send(400, 0, sender.group(8, kind=Group.SELF), size=4)
    sender.receive(500, 0, sender.group(8, kind=Group.SELF))
    for request in 1, 2:
        call(receiver, 20 * request, "MPI_Irecv", Transfer.RECEIVE_START, request=request)
    receiver.receive(600, 1, receiver.group(7, [1, 0], "reversed"))
    for time, request in (700, 2), (800, 1):
        call(receiver, time, "MPI_Wait", Transfer.RECEIVE_COMPLETE, request=request)
    merged([sender.end(SECOND), receiver.end(SECOND)])
    assert sorted(arrows(perfetto.exported())) == [(100, 810, 1), (200, 710, 2), (300, 600, 3), (400, 500, 4)]


def test_no_arrow_is_guessed_after_a_kill_or_where_calls_were_left_out():
    killed, summarising = Journal(0, 3), Journal(1, 3)
    killed.send(100, 1)
    killed.send(300, 1)
    killed.send(400, 2)
    killed.enter(500, "MPI_Barrier")
    summarising.receive(200, 0)
    summarising.call_gap(250)
    summarising.record(66, 0, "IIQQ", summarising.region("MPI_Recv"), 0, 1, 10)
    summarising.receive(900, 0)
    for journal in killed, summarising.end(SECOND):
        journal.write("out")
    timeline = perfetto.exported()
    assert arrows(timeline) == [(100, 200, 8)] and not timeline.about["complete"]
    assert [(process, time) for process, _, time in timeline.marks] == [("rank 1 (node)", 250)]
    assert [piece.args["ending"] for piece in timeline.slices if piece.category == "process"] == [
        "cut", "mpi-finalize"]


def chatter(directory, count):
    """Each message has a tag of its own, and they are received in the opposite order."""
    sender, receiver = Journal(0, 2), Journal(1, 2)
    for number in range(count):
        sender.send(100 + 20 * number, 1, tag=number, size=number)
        receiver.receive(SECOND + 20 * number, 0, tag=count - 1 - number)
    for journal in sender, receiver:
        journal.end(2 * SECOND).write(directory)


def test_more_messages_than_memory_holds_are_paired_on_disk():
    count = 34_000
    chatter("out", count)
    Path("scratch").mkdir()
    assert sorted(arrows(perfetto.exported(env={"TMPDIR": "scratch"}))) == [
        (100 + 20 * number, SECOND + 20 * (count - 1 - number), number) for number in range(count)]
    assert not any(Path("scratch").iterdir())
    result = run(NUMATRACE, "export", "out", "--to", "perfetto", "-o", "/dev/null", env={"TMPDIR": "missing"})
    assert "incomplete: cannot sort in missing" in result.stderr


def test_bandwidth_is_drawn_over_the_interval_that_it_was_counted_in():
    journal = Journal()
    journal.record(16, 0, "IIII", 0, journal.string("DRAM"), 1, 0)
    for step in 1, 2:
        journal.record(112, 0, "QQIIQQ", journal.clock(step * SECOND), SECOND, 1, 0, step * 10**9, 5 * 10**8)
    merged([journal.end(3 * SECOND)])
    assert perfetto.exported().counters == {
        ("rank 0 (node)", "DRAM read bandwidth, socket 1 (GB/s)"): [(0, 1), (SECOND, 2)],
        ("rank 0 (node)", "DRAM write bandwidth, socket 1 (GB/s)"): [(0, 0.5), (SECOND, 0.5)]}


def test_any_name_stays_text():
    journal = Journal()
    for name in HOSTILE, "":
        journal.enter(100, name, role=Role.USER)
    journal.send(200, 0, journal.group(7, [0], HOSTILE))
    merged([journal.end(SECOND)])
    _, hostile, nameless, send = perfetto.exported().slices
    assert hostile.name == send.args["communicator"] == HOSTILE.replace("\udcff", "\\xff")
    assert nameless.name == ""


def test_an_import_and_a_damaged_archive_give_whole_files():
    recording = Recording()
    recording.loads()
    recording.sample(2, 0x10000)
    imported(recording, directory="imported")
    assert [piece.category for piece in perfetto.exported("imported").slices] == ["process"]
    merged(hybrid(rank, 2) for rank in range(2))
    Path("out/traces/0.evt").write_bytes(b"cut")
    timeline = perfetto.exported()
    assert "0.evt" in timeline.stderr and not timeline.about["complete"] and not timeline.flows
    assert sum(piece.name == "parallel" for piece in timeline.slices) == 6


@pytest.mark.parametrize("name", ["file", "file.gz"])
def test_a_failed_export_keeps_the_earlier_file(name):
    merged([hybrid(0, 1, samples=500)])
    export = [NUMATRACE, "export", "out", "--to", "samples-csv"]
    run(*export, "-o", name)
    earlier = Path(name).read_bytes()
    assert (gzip.decompress(earlier) if ".gz" in name else earlier).decode().split() == run(
        *export).stdout.split()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    assert "too large" in run(*export, "-o", name, status=1, preexec_fn=limit).stderr
    assert Path(name).read_bytes() == earlier and {path.name for path in Path().iterdir()} == {"out", name}


def test_an_interrupted_export_leaves_no_file():
    """The export cannot finish, since its warning of the damage goes to a full pipe."""
    merged([hybrid(0, 1)])
    Path("out/traces/0.evt").write_bytes(b"cut")
    reading, writing = os.pipe()
    with open(reading), open(writing, "wb", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        export = subprocess.Popen([NUMATRACE, "export", "out", "--to", "perfetto", "-o", "file"], stderr=pipe)
        while export.poll() is None and os.listdir() == ["out"]:
            sleep(0.01)
        export.terminate()
        assert export.wait() == -signal.SIGTERM
    assert os.listdir() == ["out"]


def test_an_export_keeps_a_file_private_and_spares_the_archive():
    merged([hybrid(0, 1)])
    export = [NUMATRACE, "export", "out", "--to", "perfetto", "-o"]
    Path("private").touch(0o600)
    run(*export, "private")
    assert Path("private").stat().st_mode & 0o777 == 0o600 and Path("private").read_text()
    Path("link").symlink_to("out/traces.def")
    for name in "out/traces.otf2", "out/traces/0.evt", "link":
        assert "an archive's own file" in run(*export, name, status=2).stderr


def test_the_recipe_of_the_docs_reads_the_samples_into_pandas():
    pytest.importorskip("pandas")
    journal = Journal(host="007")
    names = ["nan", "NULL", "1e5", "=1+1", 'a,"b"']
    for number, name in enumerate(names, 1):
        journal.sample(number * MILLISECOND, context=journal.context(journal.region(name, Role.USER)))
    journal.sample(SECOND)
    trace = merged([journal.end(2 * SECOND)])
    run(NUMATRACE, "export", "out", "--to", "samples-csv", "-o", "samples.csv.gz")
    (recipe,) = re.findall("```python(.*?)```", (harness.TESTS.parent / "docs/export.md").read_text(), re.S)
    scope = {}
    exec(recipe, scope)
    samples = scope["samples"]
    assert list(samples.region) == ["nan", "NULL", "1e5", "'=1+1", 'a,"b"', "[outside regions]"]
    assert samples.groupby("region").weight.sum().sum() == sum(row["weight"] for row in trace.rows("region"))
    assert (samples.host[0], samples.object_kind[0], samples["size"][0]) == ("007", "heap", 8)
    assert samples.address[0] - samples.offset[0] == 0x7F0000000000 and samples.latency.isna().all()
