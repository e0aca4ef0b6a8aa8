"""The settings for large jobs, digests, and many real ranks and threads."""

import os
import signal
import socket
from pathlib import Path

from support import harness
from support.harness import NUMATRACE, PASSIVE, build, checked, mpirun, run, trace


def hybrid():
    return build("hybrid.c", "-DWITH_MPI", "-fopenmp", compiler=harness.open_mpi("mpicc"))


def as_rank(rank, ranks):
    """The variables that srun sets."""
    return {"SLURM_PROCID": rank, "SLURM_NTASKS": ranks, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}


def hello(*options, **run_options):
    return run(NUMATRACE, "run", "-o", "out", *options, build("cli/hello.c"), status=None, **run_options)


def kill_with_local_journal(seconds):
    run(NUMATRACE, "run", "-o", "out", "--journal-dir", "local", build("endings/endings.c", "-fopenmp"),
        "SIGKILL", seconds, status=-signal.SIGKILL, env=PASSIVE)


def journals(directory="out"):
    return list(Path(directory).glob("**/*.journal"))


def test_ranks_that_are_not_chosen_are_not_missing():
    job = trace(hybrid(), launcher=mpirun(4), options=["--ranks", "1-:2"], env=PASSIVE)
    assert job.result.stdout.count("is done") == 4 and job.result.stderr.count("numatrace:") == 1
    assert sorted(row["name"] for row in job.rows("rank")) == ["rank 1", "rank 3"]
    assert job.run["complete"] and job.run["missing_ranks"] == [] and not Path("out/journal").exists()
    assert "only the ranks 1-:2 were chosen" in run(NUMATRACE, "report", "out").stdout


def test_a_chosen_rank_that_never_came_is_missing():
    hello("--ranks", "2,5", env=as_rank(2, 8))
    assert harness.report("out")["run"]["missing_ranks"] == [5] and journals()


def test_a_rank_that_is_not_chosen_has_no_thread_of_ours():
    for rank, threads in (0, 1), (1, 2):
        result = run(NUMATRACE, "run", "-o", "out", "--ranks", "1", "ls", "/proc/self/task",
                     env=as_rank(rank, 2))
        assert len(result.stdout.split()) == threads


def test_a_list_without_a_rank_of_the_job_is_told():
    assert "names no rank of this job" in hello("--ranks", "9", env=as_rank(0, 2)).stderr


def test_hosts():
    assert hello("--hosts", "not-this-host[1-9]", env=as_rank(1, 2)).stderr == "" and not journals()
    hello("--hosts", f"other,{socket.gethostname()[:-1]}*", env=as_rank(1, 2))
    assert checked("out").run["missing_ranks"] == [] and not journals()


def test_a_huge_job_traces_some_ranks_and_says_one_line():
    lines = "".join(hello(env=as_rank(rank, 100000)).stderr for rank in (0, 1, 24, 25, 50))
    assert lines.count("numatrace:") == 1 and "to be merged later" in lines
    assert len(journals()) == 3 and not Path("out/traces.otf2").exists()


def test_merging_later():
    result = run(*mpirun(2), NUMATRACE, "run", "-o", "out", "--merge", "later", hybrid(), env=PASSIVE)
    assert result.stderr.count("numatrace:") == 1 and not Path("out/traces.otf2").exists()
    assert harness.report("out")["run"]["complete"]
    assert checked("out").run["ranks"] == 2 and not Path("out/journal").exists()


def test_node_local_journals_come_home():
    job = trace(hybrid(), launcher=mpirun(2), options=["--journal-dir", "local"], env=PASSIVE)
    assert job.run["complete"] and job.run["ranks"] == 2 and job.run["samples"] > 200
    assert not list(Path("local").iterdir())


def test_a_journal_directory_that_cannot_be_made_is_done_without():
    Path("file").touch()
    assert "the journal goes to the output directory" in hello("--journal-dir", "file/local").stderr
    assert checked("out").run["complete"]


def test_node_local_journals_of_a_killed_run_are_copied_and_merged():
    kill_with_local_journal(1.2)
    (local,) = Path("local").resolve().iterdir()
    run(NUMATRACE, "merge", "out")
    assert any(str(local) in note for note in harness.report("out")["run"]["notes"])
    run("cp", "-r", f"{local}/.", "out")
    run(NUMATRACE, "merge", "out")
    summary = checked("out").run
    assert summary["samples"] > 200 and not any("left" in note for note in summary["notes"])


def rows_by_name(directory, view):
    return {row["name"]: row for row in harness.report(directory, view)["rows"]}


def test_a_killed_run_is_reported_from_its_digest():
    kill_with_local_journal(2.5)
    result = run(NUMATRACE, "report", "out")
    assert "numatrace merge out" in result.stderr and "fewer samples" in " ".join(result.stdout.split())
    assert "fewer samples" in run(NUMATRACE, "html", "out", "-o", "page.html").stderr
    summary = harness.report("out")["run"]
    assert summary["samples"] > 100 and not summary["complete"] and not Path("out/traces.otf2").exists()
    # A merge without the journals, as an export makes, must not leave less than that.
    exported = run(NUMATRACE, "export", "out", "--to", "samples-csv")
    assert exported.stdout.count("\n") == 1 + summary["samples"] and "incomplete" in exported.stderr
    merged = checked("out").run
    assert merged["samples"] == summary["samples"] and not merged["complete"]
    assert any("digests stand in" in note for note in merged["notes"])


def test_a_digest_tells_what_its_journal_does():
    run(NUMATRACE, "run", "-o", "out", "--merge", "later", "--rate", 5000,
        build("endings/phases.c", "-fopenmp"))
    (digest,) = Path("out/journal").glob("*.digest")
    Path("short/journal").mkdir(parents=True)
    digest.rename(Path("short/journal") / digest.with_suffix(".journal").name)
    whole, short = harness.report("out")["run"], harness.report("short")["run"]
    assert short["complete"] and 2000 <= short["samples"] <= 4096 < whole["samples"]
    objects = rows_by_name("short", "object")
    for name, row in rows_by_name("out", "object").items():
        if row["share"] > 0.1:
            assert abs(objects[name]["share"] - row["share"]) < 0.03
            assert all(objects[name][key] == row[key] for key in ("bytes", "first_touch"))
    regions = [{name: (row["visits"], row["seconds"])
                for name, row in rows_by_name(directory, "region").items() if row["visits"]}
               for directory in ("out", "short")]
    assert regions[0] and regions[0] == regions[1]


def test_an_unmerged_run_that_is_read_only_is_reported_from_its_digest():
    run(NUMATRACE, "run", "-o", "out", "--merge", "later", "--rate", 5000,
        build("endings/phases.c", "-fopenmp"))
    as_anyone = [harness.need("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    Path("out/journal").chmod(0o555)
    result = run(*as_anyone, NUMATRACE, "report", "out", status=None)
    Path("out/journal").chmod(0o755)
    assert result.returncode == 0 and "from its digests" in result.stderr


def test_64_ranks():
    program = build("crowd.c", "-DWITH_MPI", "-fopenmp", compiler=harness.open_mpi("mpicc"))
    result = run(*mpirun(64), NUMATRACE, "run", "-o", "out", program, env={"OMP_NUM_THREADS": 1}, timeout=600)
    summary = harness.report("out")["run"]
    assert summary["ranks"] == 64 and summary["complete"] and result.stderr.count("numatrace:") == 1


def test_512_threads():
    run(NUMATRACE, "run", "-o", "out", build("crowd.c", "-fopenmp"), env={**PASSIVE, "OMP_NUM_THREADS": 512})
    report = harness.report("out", "thread")
    assert report["run"]["threads"] == 512 and report["run"]["complete"]
    assert sum(row["samples"] > 0 for row in report["rows"]) > 450


def test_a_digest_counts_towards_the_size_limit():
    run(NUMATRACE, "run", "-o", "out", "--merge", "later", "--rate", 20000, "--max-size", "400K",
        build("endings/phases.c", "-fopenmp"))
    assert list(Path("out/journal").glob("*.digest"))
    before = sum(path.lstat().st_size for path in Path("out/journal").iterdir())
    run(NUMATRACE, "merge", "out")
    assert before + sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file()) <= 400_000
