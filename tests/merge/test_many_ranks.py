"""Jobs with many journals: reports without a merge, and merges that are shared or resumed."""

import os
import pty
import subprocess
from pathlib import Path

from support import harness, journals
from support.harness import NUMATRACE, run


def write_job(ranks):
    for rank in range(ranks):
        journals.hybrid(rank, ranks, host=f"n{rank // 100}", domain=rank // 100).write("out")


def test_a_large_job_is_reported_without_merging_and_alike_after_it():
    write_job(260)
    before = harness.report("out", "thread")
    assert not Path("out/traces.otf2").exists()
    assert "fewer samples" in before["run"]["notes"][0]
    run(NUMATRACE, "merge", "out")
    after = harness.report("out", "thread")
    assert before["rows"] == after["rows"] and before["run"]["complete"] and after["run"]["ranks"] == 260


def test_a_merge_under_mpirun_says_one_line():
    write_job(7)
    result = run(*harness.mpirun(3), NUMATRACE, "merge", "out")
    assert result.stderr.count("numatrace:") == 1
    assert harness.checked("out").run["ranks"] == 7 and not Path("out/journal").exists()


def test_each_member_converts_its_share_and_a_later_merge_goes_on_from_there():
    write_job(7)
    run(NUMATRACE, "merge", "out", env={"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 3})
    converted = {path.stat().st_ino for path in Path("out/journal").glob("*.final/**/*.evt")}
    assert len(converted) == 2 * 2 and not Path("out/traces.otf2").exists()
    run(NUMATRACE, "merge", "out")
    assert converted < {path.stat().st_ino for path in Path("out/traces").glob("*.evt")}


def test_progress_shows_on_a_terminal_only():
    """The first of two members waits for the second, which comes once the terminal has shown that."""
    write_job(2)
    ours, theirs = pty.openpty()
    members = [{"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2, "TERM": "xterm"} for rank in (0, 1)]
    with subprocess.Popen([NUMATRACE, "merge", "out"], env=harness.environment(members[0]),
                          stderr=theirs) as first:
        assert b"converting journals" in os.read(ours, 1000)
        assert run(NUMATRACE, "merge", "out", env=members[1]).stderr == ""
    os.close(ours)
    os.close(theirs)
    assert first.returncode == 0 and Path("out/traces.otf2").exists()


def test_a_long_thread_reads_alike_on_one_cpu_and_on_several():
    journals.hybrid(0, 1, threads=1, steps=6, samples=50_000).write("out")
    run(NUMATRACE, "merge", "out")
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    for name, prefix in ("several.csv", []), ("one.csv", one_cpu):
        run(*prefix, NUMATRACE, "export", "out", "--to", "samples-csv", "-o", name)
    rows = Path("several.csv").read_text().splitlines()
    assert len(set(rows)) == 1 + 300_000 and rows == Path("one.csv").read_text().splitlines()


def test_short_threads_read_alike_on_one_cpu_and_on_several_also_past_damage():
    for rank in range(12):
        journals.hybrid(rank, 12, threads=3, samples=rank % 4 * 10).write("out")
    run(NUMATRACE, "merge", "out")
    Path(f"out/traces/{1 << 32 | 5}.evt").write_bytes(b"cut")
    Path("out/traces/9.def").unlink()
    export = [NUMATRACE, "export", "out", "--to", "samples-csv"]
    several, one = run(*export), run("taskset", "-c", min(os.sched_getaffinity(0)), *export)
    assert (several.stdout, several.stderr) == (one.stdout, one.stderr) and "4294967301.evt" in one.stderr
    assert len(one.stdout.splitlines()) == 1 + 3 * 3 * (20 + 40 + 60) - 20 - 3 * 20
