"""Reports speak in the program's own terms, and stay truthful when its files are missing or changed."""

import re
import shutil
from pathlib import Path

import pytest

from support import harness

NAMES = harness.PROGRAMS / "names"
COMPILERS = {".c": ("gcc", "clang"), ".cpp": ("g++", "clang++"), ".f90": ("gfortran",)}


def builds(*sources):
    return [(source, compiler, level) for source in sources for compiler in COMPILERS[Path(source).suffix]
            for level in ("-O0", "-O2")]


def build(source, compiler="gcc", *flags):
    """Builds ./program from a copy of the source, which the test may then change."""
    for name in (source, "use.c", "use.h"):
        shutil.copy(NAMES / name, name)
    harness.run(harness.need("gcc"), "-O2", "-g", "-c", "use.c")
    harness.run(harness.need(compiler), "-g", *flags, source, "use.o", "-o", "program")


def trace(*command):
    return harness.trace(*(command or ["./program"]), options=("--rate", 5000), env={"NAMES_BUSY": 1})


def marked(source, marker):
    """The ("file:line", word) of each word that follows the marker in a comment."""
    lines = enumerate((NAMES / source).read_text().splitlines(), 1)
    found = ((number, re.search(rf"{marker} (.*?)( \*/)?$", line)) for number, line in lines)
    return {(f"{source}:{number}", word) for number, match in found if match for word in match[1].split()}


def large_objects(run, kind):
    return [row for row in run.rows("object") if row["kind"] == kind and row["bytes"] >= 1 << 18]


def named_sites(run):
    rows = large_objects(run, "heap")
    return {(row["site"], "?" if row["name"] == row["site"] else row["name"]) for row in rows}


def notes(run):
    return [note for note in run.run["notes"] if "names" in note or "lines" in note]


@pytest.mark.parametrize("source, compiler, level", builds("sites.c", "classes.cpp", "arrays.f90"))
def test_each_array_has_its_site_and_variable(source, compiler, level):
    build(source, compiler, level)
    assert named_sites(trace()) == marked(source, "site:")


@pytest.mark.parametrize("source, compiler, flags", [("statics.c", "gcc", ("-no-pie", "-fno-pie")),
                                                     ("statics.c", "clang", ()),
                                                     ("commons.f90", "gfortran", ())])
def test_statics_have_their_names_and_declarations(source, compiler, flags):
    build(source, compiler, "-O2", *flags)
    found = {(row["site"], row["name"].removeprefix("main.")) for row in large_objects(trace(), "static")}
    assert found == marked(source, "declared:")


@pytest.mark.parametrize("source, compiler, level", builds("regions.c"))
def test_regions_are_named_by_function_and_directive(source, compiler, level):
    build(source, compiler, level, "-fopenmp")
    names = " ".join(row["name"] for row in trace().rows("region"))
    for line, function in marked(source, "region:"):
        assert f"parallel {function} {line}" in names


@pytest.mark.parametrize("compiler", COMPILERS[".c"])
def test_the_buffers_of_a_team_are_one_object(compiler):
    build("team.c", compiler, "-O2", "-fopenmp")
    rows = [row for row in large_objects(trace(), "heap") if row["name"] == "buffer"]
    assert [row["bytes"] for row in rows] == [3 << 18]


def test_inlined_lambdas_and_functors_are_told_apart():
    build("lambdas.cpp", "g++", "-O2")
    lines = [harness.line_of("names/lambdas.cpp", f"// {nth} lambda") for nth in ("first", "second")]
    expected = {f"flow::advance::{{lambda:{line.split(':')[1]}}}::operator()" for line in lines}
    names = {row["name"] for row in trace().rows("function")}
    assert names >= expected | {"(anonymous namespace)::Smooth::operator()"}


def test_data_of_a_library_without_lines_leads_to_the_calls_that_made_it():
    harness.run("gcc", "-O2", "-DLIBRARY", "-fPIC", "-shared", NAMES / "client.c", "-o", "libfield.so")
    build("client.c", "gcc", "-O2", "-Wl,--no-as-needed", "./libfield.so")
    run = trace()
    calls = {line for line, _ in marked("client.c", "via:")}
    assert {row["via"] for row in large_objects(run, "heap")} == calls
    table = harness.run(harness.NUMATRACE, "report", run.directory, "--by", "object").stdout
    assert all(f"via {line}" in table for line in calls)


def test_a_separate_debug_file_gives_functions_and_lines():
    build("sites.c", "gcc", "-O2")
    harness.run("objcopy", "--only-keep-debug", "program", "program.debug")
    harness.run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
    run = trace()
    assert named_sites(run) == marked("sites.c", "site:")
    assert run.rows("function")[0]["name"] == "use"
    assert "use.c:" in run.rows("line")[0]["name"]


def test_stripped_code_is_module_and_offset():
    build("sites.c", "gcc", "-O2", "-s")
    run = trace()
    sites = [row["site"] for row in large_objects(run, "heap")]
    assert all(re.fullmatch(r"program\+0x[0-9a-f]+", site) for site in sites)
    assert len(set(sites)) == len(marked("sites.c", "site:"))
    assert run.rows("function")[0]["name"].startswith("program")
    assert notes(run) == []


def test_a_missing_source_keeps_the_lines():
    build("sites.c", "gcc", "-O0")
    Path("sites.c").unlink()
    run = trace()
    expected = marked("sites.c", "site:")
    assert {site for site, _ in named_sites(run)} == {site for site, _ in expected}
    assert {pair for pair in named_sites(run) if pair[1] != "?"} <= expected
    (note,) = notes(run)
    assert "sites.c" in note


def test_damaged_debug_information_leaves_the_functions():
    build("sites.c", "gcc", "-O2")
    Path("noise").write_bytes(b"\xfe" * 999)
    harness.run("objcopy", "--update-section", ".debug_info=noise", "program")
    run = trace()
    assert run.rows("function")[0]["name"] == "use"
    (note,) = notes(run)
    assert "program" in note


def test_a_program_that_is_replaced_during_its_run_gives_no_names():
    build("statics.c", "gcc", "-O1")
    Path("program").rename("successor")
    build("replaced.c", "gcc", "-O2")
    run = trace("./program", "successor")
    assert run.rows("function")[0]["name"].startswith("program")
    (note,) = notes(run)
    assert "changed since the run" in note
