"""Who merges and when, and that no result is lost on the way."""

import fcntl
import os
import random
import resource
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import otf2
import pytest

from support import harness
from support.harness import NUMATRACE, run
from support.journals import OTHER_BOOT, SECOND, Journal, hybrid, merged

ANCHOR = Path("out/traces.otf2")
JOURNALS = Path("out/journal")


@contextmanager
def running(journal):
    with journal.write("out").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def finish(journal, wait_seconds):
    return [NUMATRACE, "finish", "out", journal.name, str(wait_seconds)]


def archive_bytes():
    paths = [*Path("out").glob("traces.*"), *Path("out").glob("traces/*")]
    return {path: path.read_bytes() for path in paths}


def test_ranks_that_finish_together_make_one_archive():
    journals = [hybrid(rank, 6) for rank in range(6)]
    files = [journal.write("out").open() for journal in journals]
    for file in files:
        fcntl.flock(file, fcntl.LOCK_EX)
    ranks = [subprocess.Popen(finish(journal, 100), stderr=subprocess.PIPE, text=True)
             for journal in journals]
    messages = ""
    for rank in ranks:
        messages += rank.communicate(timeout=60)[1]
        assert rank.returncode == 0 and ANCHOR.exists()
    assert messages.count("\n") == 1 and "6 ranks" in messages
    assert harness.checked("out").contents.communication_complete and not JOURNALS.exists()


def test_a_waiting_rank_takes_over_when_the_last_one_dies():
    first = hybrid(0, 2)
    first.write("out")
    with running(Journal(1, 2)):
        run(*finish(first, 0))
        waiting = subprocess.Popen(finish(first, 100))
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(0.3)
        assert not ANCHOR.exists()
    assert waiting.wait(60) == 0
    contents = harness.checked("out").contents
    assert contents.ranks == [0, 1] and not contents.complete and JOURNALS.exists()


def test_a_child_does_not_wait_for_its_parent():
    child = Journal(0, 2, pid=7, mpi=False).end(SECOND)
    child.write("out")
    with running(Journal(0, 2)):
        run(*finish(child, 1000), timeout=60)
    assert not ANCHOR.exists()


def test_nobody_waits_for_the_parent_of_another_rank():
    ranks = [hybrid(rank, 2) for rank in range(2)]
    with running(Journal(0, 2, pid=7, mpi=False, clock=lambda time: time)):
        for rank in ranks:
            rank.write("out")
        for rank in ranks:
            run(*finish(rank, 1000), timeout=60)
    assert not ANCHOR.exists()


def test_a_child_that_stays_does_not_hold_up_the_archive():
    rank = hybrid(0, 1)
    rank.write("out")
    with running(Journal(pid=7, mpi=False, clock=lambda time: time + 2 * SECOND)):
        run(*finish(rank, 1000), timeout=60)
    assert len(harness.checked("out").contents.processes) == 2 and JOURNALS.exists()


def test_a_process_on_another_host_lives_while_its_heart_beats():
    first = hybrid(0, 2)
    first.write("out")
    remote = Journal(1, 2, host="far", boot=OTHER_BOOT).write("out")
    run(*finish(first, 0))
    assert not ANCHOR.exists()
    os.utime(remote, (0, time.time() - 60))
    run(*finish(first, 0))
    assert harness.checked("out").contents.ranks == [0, 1]


def test_a_latecomer_unifies_again():
    early, late = hybrid(0, 2), hybrid(1, 2)
    early.write("out")
    (JOURNALS / "job").symlink_to("key")
    assert "1 more not traced" in run(*finish(early, 100)).stderr
    assert harness.checked("out").contents.processes[1] == "rank 1 (not traced)"
    assert os.readlink(JOURNALS / "job") == "key"
    assert any(path.stat().st_nlink == 2 for path in Path("out/traces").glob("*.evt"))
    late.write("out")
    run(*finish(late, 100))
    assert harness.checked("out").contents.communication_complete and not JOURNALS.exists()


def test_a_running_job_can_be_merged_again_and_again():
    journal = Journal()
    for samples in range(1, 4):
        journal.sample(samples)
        with running(journal):
            assert merged().contents.samples == {(0, 0): samples}
        assert len(list(JOURNALS.glob("*.partial"))) == 1
    assert "already" in run(NUMATRACE, "merge", "out").stderr
    assert merged([journal.end(SECOND)]).contents.complete and not JOURNALS.exists()


def test_node_local_directories_can_be_copied_together():
    for rank, host in enumerate(["east", "west"]):
        merged([hybrid(rank, 2, host=host, domain=rank)], host)
    shutil.copytree("west", "east", dirs_exist_ok=True)
    contents = merged(directory="east").contents
    assert contents.hosts == {"east": [0], "west": [1]} and contents.communication_complete


def test_an_archive_is_never_replaced_by_a_poorer_one():
    merged(hybrid(rank, 2) for rank in range(2))
    before = archive_bytes()
    Journal(0, 2, pid=7).end(SECOND).write("out")
    assert "journals are gone" in run(NUMATRACE, "merge", "out", status=1).stderr
    assert archive_bytes() == before


def test_files_of_others_are_left_alone():
    with otf2.writer.open("out"):
        pass
    before = archive_bytes()
    hybrid(0, 1).write("out")
    assert "not written by numatrace" in run(NUMATRACE, "merge", "out", status=1).stderr
    assert archive_bytes() == before
    ANCHOR.unlink()
    for folder in "traces", "journal":
        Path("out", folder, "notes.txt").touch()
    assert "in the way" in run(NUMATRACE, "merge", "out", status=1).stderr
    Path("out/traces/notes.txt").unlink()
    merged()
    assert [path.name for path in JOURNALS.iterdir()] == ["notes.txt"]


def test_a_newer_journal_is_refused_and_an_unreadable_one_is_noted():
    hybrid(0, 2).write("out")
    other = Journal(1, 2).write("out")
    other.write_bytes(b"NUMATRCJ\x63" + bytes(7))
    assert "use a newer one" in run(NUMATRACE, "merge", "out", status=1).stderr
    other.write_bytes(b"not a journal at all")
    trace = merged()
    assert not trace.contents.complete and any("no journal header" in note for note in trace.run["notes"])


def test_the_lock_of_a_dead_merge_is_taken_over():
    hybrid(0, 1).write("out")
    (JOURNALS / "lock").symlink_to("another boot")
    waiting = subprocess.Popen([NUMATRACE, "merge", "out"])
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.wait(0.3)
    os.utime(JOURNALS / "lock", (0, time.time() - 60), follow_symlinks=False)
    assert waiting.wait(60) == 0 and ANCHOR.exists()


def test_a_killed_merge_can_be_run_again():
    merged(hybrid(rank, 4) for rank in range(2))
    for rank in 2, 3:
        hybrid(rank, 4).write("out")
    shutil.copytree("out", "timed")
    start = time.monotonic()
    run(NUMATRACE, "merge", "timed")
    duration = time.monotonic() - start
    generator = random.Random(1)
    for attempt in map(str, range(12)):
        shutil.copytree("out", attempt)
        with subprocess.Popen([NUMATRACE, "merge", attempt], stderr=subprocess.DEVNULL) as merge:
            time.sleep(generator.uniform(0, duration))
            merge.kill()
        run(NUMATRACE, "merge", attempt)
        assert harness.report(attempt)["run"]["samples"] == 80
        assert not list(Path(attempt).rglob("*.journal"))


def test_a_merge_that_died_while_publishing_is_finished():
    merged([hybrid(0, 2)])
    for directory in "out", "new":
        hybrid(1, 2).write(directory)
    merged([hybrid(0, 2)], "new")
    ANCHOR.unlink()
    shutil.rmtree("out/traces")
    Path("new/traces").rename("out/traces")
    Path("new").rename(JOURNALS / "publishing")
    assert merged().contents.ranks == [0, 1] and not JOURNALS.exists()


@pytest.mark.parametrize("samples, limit", [(0, 300), (0, 2000), (500, 10000), (105000, 1 << 20)],
                         ids=["summary", "definitions", "last block", "first block"])
def test_a_file_size_limit_costs_only_the_attempt(samples, limit):
    journal = Journal(0, 40)
    journal.sample(1)
    journal.bytes += journal.bytes[-56:] * samples
    journal.end(SECOND).write("out")
    result = run(NUMATRACE, "merge", "out", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "too large" in result.stderr.lower() and result.stderr.count("\n") == 1
    assert not ANCHOR.exists() and not list(JOURNALS.glob("*.converting"))
    run(NUMATRACE, "merge", "out")
    assert harness.report("out")["run"]["samples"] == samples + 1


def test_a_full_disk_never_gives_a_cut_archive():
    private = [harness.need("unshare"), "--map-root-user", "--mount"]
    Path("disk").mkdir()
    if run(*private, "mount", "-t", "tmpfs", "none", "disk", status=None).returncode:
        pytest.skip("no tmpfs can be mounted in a namespace of its own")
    size = sum(hybrid(rank, 2, samples=100).write("run").stat().st_size // 4096 + 1 for rank in range(2))
    script = ('mount -t tmpfs -o size=$1 none disk; cp -r run/* disk; "$0" merge disk; '
              'status=$?; cp -r disk $1; exit $status')
    statuses = set()
    for limit in range(size * 4096, (size + 30) * 4096, 3 * 4096):
        result = run(*private, "sh", "-c", script, NUMATRACE, limit, status=None)
        statuses.add(result.returncode)
        if result.returncode:
            assert "no space left" in result.stderr.lower() and not Path(f"{limit}/traces.otf2").exists()
        assert harness.report(limit)["run"]["samples"] == 800
    assert statuses == {0, 1}
