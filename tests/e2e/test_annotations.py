"""Pauses, phases and names, through numatrace.h and the Fortran module."""

from pathlib import Path

import pytest

from support.harness import (LIBRARY, NUMATRACE, PASSIVE, PROGRAMS, TESTS, build, checked, line_of, mpirun,
                             need, open_mpi, run, trace)

INCLUDE = TESTS.parent / "plugin" / "include"
SOURCE = "api/annotated.c"
MEBIBYTE = 1 << 20
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wundef", "-Werror"]


def program(*flags, compiler=None):
    # The header's text is part of the key by which programs are cached.
    header = f"-DHEADER_TIME={(INCLUDE / 'numatrace.h').stat().st_mtime_ns}"
    return build(SOURCE, f"-I{INCLUDE}", header, "-fopenmp", "-pthread", *flags, compiler=compiler)


def by_name(traced, view, *options):
    return {row["name"]: row for row in traced.rows(view, *options)}


def samples(traced, *options):
    return sum(row["samples"] for row in traced.rows("thread", *options))


def check_everything(traced):
    assert traced.result.stdout == "done\n"
    assert traced.contents.enters["solve"] == 1
    report = traced.report("object", "--region", "solve")
    assert (report["rows"][0]["name"], report["rows"][0]["bytes"]) == ("grid", MEBIBYTE)
    assert report["run"]["paused_seconds"] > 0


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-fno-pie", "-no-pie"]), ("g++", ["-fno-pie", "-no-pie", "-flto"]), ("clang", [])])
def test_a_program_needs_no_library_and_runs_with_and_without_the_tool(compiler, flags):
    binary = program(*flags, compiler=compiler)
    alone = run(binary, "everything")
    assert (alone.stdout, alone.stderr) == ("done\n", "") and not list(Path().iterdir())
    check_everything(trace(binary, "everything"))


@pytest.mark.parametrize("flags", [["-O2"], ["-O0", "-fno-pie", "-no-pie", "-fcheck=all"]])
def test_the_fortran_module_does_the_same(flags):
    run(need("gfortran"), "-g", "-std=f2008", "-Wall", "-Wextra", "-Werror", "-fopenmp", *flags,
        INCLUDE / "numatrace.f90", PROGRAMS / "api/annotated.f90", "-o", "annotated")
    alone = run("./annotated")
    assert (alone.stdout, alone.stderr) == ("done\n", "")
    check_everything(trace("./annotated", env=PASSIVE))


def test_the_calls_reach_a_tool_that_the_openmp_runtime_loads():
    variables = {"OMP_TOOL_LIBRARIES": LIBRARY, "NUMATRACE_OUTPUT": "out"}
    check_everything(checked("out", run(program(compiler="clang"), "everything", env=variables)))


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-xc", "-std=c99"]), ("clang", ["-xc", "-std=c99"]), ("g++", ["-xc++", "-std=c++98"]),
    ("g++", ["-xc++", "-std=c++20", "-Wold-style-cast", "-Wzero-as-null-pointer-constant"])])
def test_the_header_compiles_without_a_warning_and_links_statically(compiler, flags):
    Path("use").write_text('#include <numatrace.h>\n#include <link.h>\n'
                           'int main(void) { char raw[8]; numatrace_name_range(raw, 8, "raw"); return 0; }\n')
    run(need(compiler), *STRICT, f"-I{INCLUDE}", "-static", *flags, "use")
    run("./a.out")


@pytest.mark.parametrize("sampler", ["auto", "signal"])
def test_a_pause_leaves_out_every_threads_samples_but_not_allocations(sampler):
    traced = trace(program(), "pauses", options=["--sampler", sampler])
    report = traced.report("object")
    first = report["rows"][0]
    assert first["site"].endswith(line_of(SOURCE, "allocated in the pause")) and first["share"] > 0.9
    assert sampler == "signal" or first["first_touch"].endswith(line_of(SOURCE, "touched in the pause"))
    assert 0.3 <= report["run"]["paused_seconds"] <= report["run"]["seconds"] - 0.24
    assert report["run"]["lost"] == 0 and report["run"]["samples"] < 320
    assert "paused the sampling for" in run(NUMATRACE, "report", "out").stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_phases_nest_and_hold_the_teams_within_them(compiler):
    traced = trace(program(compiler=compiler), "phases")
    assert [traced.contents.enters[name] for name in ("outer", "step 0", "step 1", "kernel")] == [1, 1, 1, 4]
    regions = by_name(traced, "region")
    assert regions["kernel"]["share"] > 0.3 and {"outer", "step 0", "step 1"} <= set(regions)
    assert [row["samples"] >= 10 for row in traced.rows("thread", "--region", "step 1")] == [True, True]
    steps, outer = [samples(traced, "--region", name) for name in ("step 0", "outer")]
    assert steps + 20 <= outer <= samples(traced) - 10
    assert traced.run["paused_seconds"] == 0 and "Paused" not in run(NUMATRACE, "report", "out").stdout


def test_phases_hold_mpi_calls():
    traced = trace(program("-DWITH_MPI", compiler=open_mpi("mpicc")), "messages", launcher=mpirun(2))
    assert traced.contents.complete and len(traced.contents.messages) == 2
    assert traced.contents.enters["whole run"] == traced.contents.enters["exchange"] == 2
    assert "MPI_Barrier" not in by_name(traced, "region", "--region", "exchange")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_unbalanced_phases_do_no_harm(compiler):
    traced = trace(program(compiler=compiler), "odd_phases")
    enters = traced.contents.enters
    assert traced.contents.complete and traced.result.stderr.count("numatrace_phase_end missing") == 1
    assert [enters[name] for name in ("[unnamed phase]", "around", "left open", "after")] == [1, 1, 2, 1]
    assert enters["recursion"] == enters["never ended"] == 31
    assert [row["samples"] >= 10 for row in traced.rows("thread", "--region", "around")] == [True, True]
    assert samples(traced, "--region", "after") >= 10 and traced.run["paused_seconds"] == 0
    assert "after" not in by_name(traced, "region", "--region", "around")


def test_odd_names_stay_text():
    traced = trace(program(), "odd_names")
    first = traced.rows("object")[0]
    assert (first["name"], first["bytes"]) == ('%s%n "<b>",\033[31m\n', MEBIBYTE)
    assert {'%s%n "<i>",\033[31m\n', "é" * 127, "[further names]"} <= set(by_name(traced, "region"))
    assert traced.result.stderr.count("different names") == 1
    for view in "object", "region":
        text = run(NUMATRACE, "report", "out", "--by", view).stdout
        assert '%s%n "<' in text and "\033" not in text


def test_named_ranges_are_objects_with_their_blocks_site_and_first_touch():
    rows = trace(program(), "blocks").rows("object")
    objects = {row["name"]: row for row in rows}
    for name, site in {"pressure": "the whole block", "first part": "the pool", "second part": "the pool",
                       "reused part": "the pool", "pool": "the pool"}.items():
        assert objects[name]["site"].endswith(line_of(SOURCE, site)) and objects[name]["share"] > 0.04
    for name in "pressure", "first part":
        assert objects[name]["bytes"] == MEBIBYTE
        assert objects[name]["first_touch"].endswith(line_of(SOURCE, "filled"))
    assert "whole" not in objects
    assert (objects["static part"]["kind"], objects["static part"]["bytes"]) == ("static", MEBIBYTE // 2)
    assert any("workspace" in row["name"] and row["share"] > 0.04 for row in rows)


def test_a_name_ends_when_its_memory_is_released():
    report = trace(program(), "releases").report("object")
    assert report["run"]["addressed"] >= 30
    assert sum(row["samples"] for row in report["rows"] if row["name"] == "stale") <= 1
