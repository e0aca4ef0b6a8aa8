"""Regions, teams and waits, through OMPT (clang) and through libgomp's entry points (gcc)."""

import pytest

from support import harness
from support.harness import build, line_of, run, trace

SOURCE = "openmp/constructs.c"
both_runtimes = pytest.mark.parametrize("compiler", ["clang", "gcc"])


def trace_case(case, compiler, **options):
    return trace(build(SOURCE, "-fopenmp", compiler=compiler), case, **options)


def visits(traced, kind, marker=None, source=SOURCE):
    place = line_of(source, marker) if marker else ""
    return [interval for interval in traced.contents.intervals
            if interval.name.startswith(kind) and interval.name.endswith(place)]


@both_runtimes
def test_workers_leave_at_the_join_and_not_when_they_are_next_woken(compiler):
    traced = trace_case("serial_gaps", compiler)
    regions = visits(traced, "parallel serial_gaps", "// short region")
    primary, worker = ([visit for visit in regions if visit.location == (0, thread)] for thread in (0, 1))
    assert len(primary) == len(worker) == 3 and traced.contents.teams == {((0, 0), (0, 1)): 3}
    # Between two regions lie 100 ms of the primary thread's work.
    assert all(late.end < own.end + 90e6 for own, late in zip(primary, worker))
    assert all(late.end < following.start for late, following in zip(worker, primary[1:]))


@both_runtimes
def test_nested_regions_have_teams_of_their_own(compiler):
    traced = trace_case("nested", compiler)
    assert len(visits(traced, "parallel", "// outer region")) == 2
    assert len(visits(traced, "parallel", "// inner region")) == 4
    assert sum(traced.contents.teams.values()) == 3 and traced.run["threads"] == 4
    assert traced.rows("region", "--region", line_of(SOURCE, "// outer region"))[0]["samples"] >= 30


@both_runtimes
def test_barriers_and_task_waits_are_regions(compiler):
    traced = trace_case("loops_and_waits", compiler, env={"OMP_WAIT_POLICY": "passive"})
    assert len(visits(traced, "barrier", "// explicit barrier")) == 2
    assert len(visits(traced, "taskwait", "// wait for the tasks")) == 1
    assert len(visits(traced, "implicit barrier")) >= 4
    if compiler == "clang":
        assert len(visits(traced, "loop")) == 2
    # The tasks ran while their threads were in those waits, but they are work.
    assert traced.report()["total"]["openmp_wait_share"] < 0.2


@both_runtimes
def test_recursive_and_untied_tasks_stay_well_nested(compiler):
    traced = trace_case("recursive_tasks", compiler)
    assert traced.result.stdout == "377\n" and traced.contents.complete and visits(traced, "taskwait")


def test_the_trace_outlives_a_paused_runtime():
    traced = trace_case("paused_runtime", "clang")
    assert traced.contents.complete and traced.contents.samples[0, 0] >= 40


@both_runtimes
def test_regions_that_find_no_room_are_still_counted(compiler):
    traced = trace_case("many_regions", compiler, options=["--max-size", "1M"])
    assert traced.result.stdout == "100000\n" and traced.run["summarised_calls"] > 0
    assert sum(row["visits"] for row in traced.rows("region") if row["region_kind"] == "parallel") == 100000


@both_runtimes
def test_samples_keep_their_region_when_it_is_too_frequent_to_record(compiler):
    program = build(SOURCE, "-fopenmp", compiler=compiler)
    run(harness.NUMATRACE, "run", "-o", "out", program, "frequent_regions")
    run(harness.need("otf2-print"), "-Werror", "--silent", "out/traces.otf2")  # Too long for Python's reader.
    report = harness.report("out", "region", "--function", "frequent_regions")
    assert report["run"]["summarised_calls"] > 100000
    assert report["rows"][0]["name"].endswith(line_of(SOURCE, "// frequent region"))
    assert 0.6 < report["rows"][0]["share"] < 0.9


def test_every_entry_point_of_libgomp():
    program = build("openmp/gomp_entries.c", "-fopenmp")
    library = run("gcc", "-print-file-name=libgomp.so").stdout.strip()
    symbols = run(harness.need("nm"), "-D", "--format=just-symbols", library).stdout.split()
    entries = {name.split("@")[0] for name in symbols if name.startswith("GOMP_parallel")}
    assert entries <= set(run("nm", "-D", "--format=just-symbols", harness.LIBRARY).stdout.split())
    traced = trace(program)
    assert traced.result.stdout == run(program).stdout
    assert traced.contents.teams == {((0, 0), (0, 1)): 17}


def test_fortran_keeps_its_own_runtime():
    source = "openmp/wide_integers.f90"
    traced = trace(build(source, "-fopenmp", "-fdefault-integer-8"))
    assert traced.result.stdout == "3\n" and traced.run["threads"] == 3
    assert len(visits(traced, "parallel wide_integers", "! fortran region", source)) == 3


def test_runtimes_that_python_loads_privately():
    source = "openmp/library.c"
    libraries = [build(source, "-fopenmp", "-shared", "-fPIC", compiler=name) for name in ("gcc", "clang")]
    script = "import ctypes, sys; print([ctypes.CDLL(path).count_threads() for path in sys.argv[1:]])"
    traced = trace("/usr/bin/python3", "-c", script, *libraries)
    assert traced.result.stdout == "[2, 2]\n"
    assert len(visits(traced, "parallel count_threads", "// library region", source)) == 4


def test_a_library_keeps_its_runtime_when_another_becomes_global():
    libraries = [build("openmp/library.c", "-fopenmp", "-shared", "-fPIC", compiler=name)
                 for name in ("gcc", "clang")]
    script = ("import ctypes, sys; early = ctypes.CDLL(sys.argv[1]); "
              "late = ctypes.CDLL(sys.argv[2], ctypes.RTLD_GLOBAL); "
              "print(early.count_iterations(), late.count_iterations())")
    assert trace("/usr/bin/python3", "-c", script, *libraries).result.stdout == "100 100\n"


def test_a_region_in_the_constructor_of_a_library_that_is_being_loaded():
    library = build("openmp/in_constructor.c", "-fopenmp", "-shared", "-fPIC")
    script = "import ctypes, sys; print(ctypes.c_int.in_dll(ctypes.CDLL(sys.argv[1]), 'threads').value)"
    assert trace("/usr/bin/python3", "-c", script, library, timeout=30).result.stdout == "2\n"


def test_gcc_code_on_llvms_runtime_is_counted_once():
    runtime = run(harness.need("clang"), "-print-file-name=libomp.so.5").stdout.strip()
    traced = trace_case("serial_gaps", "gcc", env={"LD_PRELOAD": runtime})
    assert len(visits(traced, "parallel serial_gaps")) == 6
