"""The three ways to load the library, in each kind of program, and where the trace goes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import harness
from support.harness import LIBRARY, NUMATRACE, build, checked, line_of, mpirun, run, trace

PRELOADED = {"LD_PRELOAD": LIBRARY, "NUMATRACE_OUTPUT": "out"}
AS_OPENMP_TOOL = {"OMP_TOOL_LIBRARIES": LIBRARY, "NUMATRACE_OUTPUT": "out"}


def program(mpi=False, openmp=False):
    flags = ["-fopenmp"] if openmp else []
    if mpi:
        return build("hybrid.c", "-DWITH_MPI", *flags, compiler=harness.open_mpi("mpicc"),
                     env={"OMPI_CC": harness.need("clang")})
    return build("hybrid.c", *flags, compiler="clang")


def exported(variables):
    return [word for name, value in variables.items() for word in ("-x", f"{name}={value}")]


def start(way, binary, ranks, *arguments, **options):
    launcher = mpirun(ranks) if ranks else []
    if way == "run":
        return run(*launcher, NUMATRACE, "run", "-o", "out", "--", binary, *arguments, **options)
    variables = PRELOADED if way == "preload" else AS_OPENMP_TOOL
    if ranks:
        return run(*launcher, *exported(variables), binary, *arguments, **options)
    return run(binary, *arguments, env=variables, **options)


def listing(directory="."):
    return sorted(os.listdir(directory))


@pytest.mark.parametrize("way, mpi, openmp", [
    *[(way, mpi, openmp) for way in ("run", "preload") for mpi in (True, False) for openmp in (True, False)],
    ("tool", True, True), ("tool", False, True)])
def test_every_thread_of_every_rank_is_traced(way, mpi, openmp):
    ranks, threads = 2 if mpi else 1, 2 if openmp else 1
    result = start(way, program(mpi, openmp), ranks if mpi else 0)
    assert sorted(result.stdout.splitlines()) == [f"rank {rank} is done" for rank in range(ranks)]
    assert re.fullmatch(r"numatrace: trace in \S+/out .*numatrace report \S+/out\n", result.stderr)
    assert listing("out") == ["traces", "traces.def", "traces.otf2"]
    traced = checked("out")
    assert traced.contents.locations == [(rank, thread) for rank in range(ranks) for thread in range(threads)]
    assert all(traced.contents.samples[location] >= 20 for location in traced.contents.locations)
    assert len(traced.contents.messages) == (2 if mpi and way != "tool" else 0)
    report = traced.report("object")
    assert [report["run"][key] for key in ("ranks", "threads", "complete", "lost")] == [
        ranks, ranks * threads, True, 0]
    if way != "tool":
        assert report["rows"][0]["site"] == line_of("hybrid.c", "// allocation")


@pytest.mark.parametrize("way", ["run", "tool"])
def test_a_failing_rank_costs_neither_the_archive_nor_the_others_output(way):
    result = start(way, program(mpi=True, openmp=True), 3, 9, status=9)
    assert result.stdout.count("is done") == 3
    traced = checked("out")
    assert traced.contents.ranks == [0, 1, 2] and traced.contents.complete


def test_the_library_brings_no_runtime_and_exports_only_entry_points():
    needed = run(harness.need("ldd"), LIBRARY).stdout
    assert not re.search("mpi|omp|hwloc|otf2|trace-format|stdc", needed.replace(str(LIBRARY.parent), ""))
    names = run(harness.need("nm"), "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout.split()
    assert "malloc" in names and not [name for name in names if name.startswith(("nt_", "Zy"))]


def test_launchers_shells_and_brief_commands_leave_nothing():
    Path("wrapper.sh").write_text('#!/bin/bash\nhostname >/dev/null\nfor i in {1..60000}; do :; done\n"$@"\n')
    os.chmod("wrapper.sh", 0o755)
    run(*mpirun(2), "./wrapper.sh", program(mpi=True), env={"LD_PRELOAD": LIBRARY})
    (directory,) = Path().glob("numatrace-*")
    assert directory.name.startswith("numatrace-hybrid-") and listing() == [directory.name, "wrapper.sh"]
    assert checked(directory).contents.locations == [(0, 0), (1, 0)]


def test_run_may_stand_in_front_of_the_launcher():
    assert trace(*mpirun(2), program(mpi=True)).contents.ranks == [0, 1]


def test_an_mpi_program_needs_no_launcher():
    traced = trace(program(mpi=True), env={"OMPI_MCA_plm_rsh_agent": "false"})
    assert traced.contents.ranks == [0] and traced.contents.enters["MPI_Barrier"] == 1


def test_ranks_that_never_initialise_mpi_share_one_archive():
    assert trace(program(), launcher=mpirun(3)).contents.ranks == [0, 1, 2]


def test_a_program_with_the_name_of_a_launcher_is_traced_once_it_uses_openmp():
    Path("time").write_bytes(program(openmp=True).read_bytes())
    os.chmod("time", 0o755)
    run("./time", env=PRELOADED)
    assert checked("out").run["threads"] == 2


def test_only_some_ranks_load_the_tool():
    binary = program(mpi=True)
    result = run(*mpirun(1), binary, ":", "-np", 2, NUMATRACE, "run", "-o", "out", binary)
    assert result.stdout.count("is done") == 3
    traced = checked("out")
    assert traced.contents.ranks == [1, 2] and not traced.contents.communication_complete
    assert traced.run["complete"] and traced.run["missing_ranks"] == [0]


def test_different_programs_of_one_job_agree_on_the_default_directory():
    Path("other").write_bytes(program(mpi=True).read_bytes())
    os.chmod("other", 0o755)
    run(*mpirun(1), NUMATRACE, "run", program(mpi=True), ":", "-np", 1, NUMATRACE, "run", "./other")
    (directory,) = Path().glob("*numatrace*")
    assert checked(directory).contents.ranks == [0, 1]


def test_a_ranks_busy_child_is_a_process_of_its_own():
    script = f"import subprocess; subprocess.run([{str(program(mpi=True))!r}], check=True)"
    traced = trace("/usr/bin/python3", "-c", script, launcher=mpirun(2), timeout=40)
    programs = {row["rank"]: Path(row["program"]).name for row in traced.rows("rank") if not row["auxiliary"]}
    assert programs == {0: "hybrid", 1: "hybrid"} and len(traced.contents.messages) == 2


@pytest.mark.parametrize("launcher", [[], mpirun(2)], ids=["serial", "mpi"])
def test_two_jobs_at_once_keep_apart(launcher):
    command = [*map(str, launcher), NUMATRACE, "run", "-o", "out", program(mpi=bool(launcher))]
    jobs = [subprocess.Popen(command, env=harness.environment({"TMPDIR": Path(name).resolve()}))
            for name in "ab" if not os.mkdir(name)]
    assert [job.wait(timeout=120) for job in jobs] == [0, 0]
    for directory in ("out", "out-2"):
        assert checked(directory).contents.ranks == ([0, 1] if launcher else [0])


def test_an_earlier_result_is_never_overwritten():
    trace(program())
    before = Path("out/traces.def").read_bytes()
    result = run(program(), env=PRELOADED)
    assert "out-2" in result.stderr and checked("out-2").contents.complete
    assert Path("out/traces.def").read_bytes() == before


def test_slurms_variables_name_the_ranks():
    step = {"SLURM_JOB_ID": 4711, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 2, "SLURM_STEP_NUM_TASKS": 2}
    for rank in (1, 0):
        run(program(), env={**PRELOADED, **step, "SLURM_PROCID": rank})
    assert checked("out").contents.ranks == [0, 1] and "journal" not in listing("out")


@pytest.mark.parametrize("name, value, cure", [
    ("RATE", "fast", "from 1 to"), ("RATE", "-5", "from 1 to"), ("MAX_SIZE", "12 apples", "500M"),
    ("SAMPLER", "magic", "timer"), ("RAET", "100", "did you mean NUMATRACE_RATE?")])
def test_a_bad_variable_warns_and_falls_back(name, value, cure):
    result = run(program(), env={**PRELOADED, f"NUMATRACE_{name}": value})
    warning, _ = result.stderr.splitlines()
    assert f"NUMATRACE_{name}" in warning and cure in warning
    assert result.stdout == "rank 0 is done\n" and checked("out").run["samples"] > 0


@pytest.mark.parametrize("path, cause", [("/proc/nowhere", "No such file"), ("file/out", "Not a directory"),
                                         ("x" * 5000, "too long")], ids=["proc", "file", "long"])
def test_an_unwritable_directory_is_told_once_and_the_program_runs(path, cause):
    Path("file").touch()
    result = run(program(openmp=True), env={**PRELOADED, "NUMATRACE_OUTPUT": path})
    (message,) = result.stderr.splitlines()
    assert cause in message and "NUMATRACE_OUTPUT" in message and result.stdout == "rank 0 is done\n"


def test_sampling_can_be_switched_off():
    traced = trace(program(openmp=True), options=["--sampler", "none"])
    assert (traced.run["sampler"], traced.run["samples"]) == ("none", 0) and traced.contents.teams
