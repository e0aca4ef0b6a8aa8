"""However a job ends, and however little room it has, what was recorded can be read."""

import contextlib
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import harness
from support.harness import NUMATRACE, PASSIVE, build, checked, line_of, mpirun, run, trace

SOURCE = "endings/endings.c"


def program(compiler="clang"):
    return build(SOURCE, "-fopenmp", compiler=compiler)


def mpi_program():
    return build(SOURCE, "-fopenmp", "-DWITH_MPI", compiler=harness.open_mpi("mpicc"))


def assert_reaches_the_end(traced, result):
    """The program printed the time just before its end."""
    assert not traced.contents.complete and not traced.run["complete"]
    ended = min(int(line) for line in result.stdout.splitlines())
    for rank in traced.contents.ranks:
        last = max(visit.end for visit in traced.contents.intervals if visit.location[0] == rank)
        assert last > ended - 1e9 and traced.contents.samples[rank, 1] > 0


@pytest.mark.parametrize("how, status, compiler", [
    ("segfault", -signal.SIGSEGV, "clang"), ("SIGTERM", -signal.SIGTERM, "clang"),
    ("SIGKILL", -signal.SIGKILL, "gcc"), ("exit", 4, "clang"), ("exit", 4, "gcc")])
def test_merge_after_a_bad_end(how, status, compiler):
    result = run(NUMATRACE, "run", "-o", "out", program(compiler), how, 1.2, status=status, env=PASSIVE)
    run(NUMATRACE, "merge", "out")
    assert_reaches_the_end(checked("out"), result)
    assert list(Path("out/journal").glob("*.journal"))


@pytest.mark.parametrize("how", ["abort", "exit", "SIGKILL"])
def test_report_merges_by_itself_after_a_rank_has_failed(how):
    result = run(*mpirun(2), NUMATRACE, "run", "-o", "out", mpi_program(), how, 0.6, status=None, env=PASSIVE)
    assert result.returncode != 0 and harness.report("out")["run"]["ranks"] == 2
    assert result.stderr.count("next: numatrace merge") == (how != "SIGKILL")
    assert_reaches_the_end(checked("out"), result)


def kill_after(command, delay, ready=lambda: True):
    """Kills the command's whole process group. Gives whether it had ended by itself before."""
    with subprocess.Popen([str(word) for word in command], env=harness.environment(PASSIVE),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          start_new_session=True) as job:
        while not ready() and job.poll() is None:
            time.sleep(0.001)
        time.sleep(delay)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)
        return job.wait() == 0


def seconds_of(*command):
    start = time.monotonic()
    run(*command, env=PASSIVE)
    return time.monotonic() - start


def test_a_hundred_kills_at_random_moments():
    """Half are aimed at the run with its own merge, and half at the merge that is to recover it."""
    def job(directory):
        return NUMATRACE, "run", "-o", directory, program(), "well", 0.05

    def has_journal(directory):
        return any(path.stat().st_size for path in Path(directory).glob("journal/*.journal"))

    moments = random.Random(4)
    whole = seconds_of(*job("whole"))
    kill_after(job("cut"), 0, lambda: has_journal("cut"))
    merging = seconds_of(NUMATRACE, "merge", "cut")
    outcomes = set()
    for number in range(50):
        directory = f"out{number}"
        finished = kill_after(job(directory), moments.uniform(0, whole), lambda: has_journal(directory))
        kill_after([NUMATRACE, "merge", directory], moments.uniform(0, merging))
        run(NUMATRACE, "merge", directory)
        contents = checked(directory).contents
        assert contents.complete or not finished
        assert contents.teams[(0, 0), (0, 1)] >= 6 or not contents.complete
        assert contents.complete != bool(list(Path(directory).glob("journal/*.journal")))
        outcomes.add(contents.complete)
    assert False in outcomes


def test_a_quota_that_runs_out_in_mid_run_harms_nothing():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12000, 12000))

    result = run(NUMATRACE, "run", "-o", "out", program(), "well", 1, preexec_fn=limit_file_size, env=PASSIVE)
    (message,) = result.stderr.splitlines()
    assert result.stdout and "File too large" in message and "numatrace merge" in message
    run(NUMATRACE, "merge", "out")
    assert not checked("out").contents.complete


def test_a_disk_that_fills_up_in_mid_run_harms_nothing():
    script = ("mount -t tmpfs -o size=2m none disk || exit 77; "
              "(for try in $(seq 1000); do ls disk/out/journal/*.journal && break; sleep 0.01; done; "
              "cat /dev/zero >disk/filler) >/dev/null 2>&1 & "
              '"$@" && cp -a disk/out out')
    os.mkdir("disk")
    result = run(harness.need("unshare"), "-rm", "sh", "-c", script, "sh", NUMATRACE, "run", "-o", "disk/out",
                 program(), "well", 1, status=None, env=PASSIVE)
    if result.returncode == 77 or "unshare:" in result.stderr:
        pytest.skip("a private file system cannot be mounted here")
    assert result.returncode == 0 and result.stdout and result.stderr.count("No space left") == 1
    assert not Path("out/traces.otf2").exists()
    run(NUMATRACE, "merge", "out")
    assert not checked("out").contents.complete


def bytes_in(directory):
    files = {}
    for root, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                status = os.lstat(Path(root, name))
                files[status.st_ino] = status.st_size
    return sum(files.values())


@pytest.mark.parametrize("launcher", [[], mpirun(2)], ids=["one process", "two ranks"])
def test_max_size_holds_and_the_whole_run_stays_covered(launcher):
    harness.need_perf()
    limit, peak = 500_000, 0
    command = [*launcher, NUMATRACE, "run", "-o", "out", "--max-size", limit, "--rate", 10000,
               build("endings/phases.c", "-fopenmp")]
    with subprocess.Popen([str(word) for word in command], env=harness.environment()) as job:
        while job.poll() is None:
            peak = max(peak, bytes_in("out"))
            time.sleep(0.002)
    assert job.returncode == 0 and limit / 4 < peak <= limit
    traced = checked("out")
    assert traced.run["thinned_samples"] > 5 * traced.run["samples"]
    # At this rate Linux 7.3 itself drops about one tick in 50,000, whoever reads the ring.
    causes = traced.run["lost_by_cause"]
    assert traced.run["lost"] == causes["in_kernel"] < traced.run["thinned_samples"] / 500, causes
    assert traced.run["summarised_calls"] > 0 and "thinned" in run(NUMATRACE, "report", "out").stdout
    shares = {row["name"]: row["share"] for row in traced.rows("object")}
    assert all(0.15 < shares[name] < 0.35 for name in ("first", "second", "third", "fourth"))
    assert traced.rows("region")[0]["name"].endswith(line_of("endings/phases.c", "// each step"))


def test_a_delay_and_a_duration_choose_a_part_of_the_run():
    phases = build("endings/timed_phases.c", "-fopenmp")
    traced = trace(phases, options=["--delay", "0.6", "--duration", "300ms"])
    names = {row["name"] for row in traced.rows("object")}
    assert "middle" in names and not names & {"early", "late"}
    intervals = traced.contents.intervals
    assert max(visit.start for visit in intervals) - min(visit.start for visit in intervals) <= 300e6
    assert traced.run["paused_seconds"] == pytest.approx(traced.run["seconds"] - 0.3, abs=0.1)
