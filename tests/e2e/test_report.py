"""numatrace report on a real run: its views, its formats, and what it says when it cannot answer."""

import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support import harness
from support.harness import NUMATRACE, line_of, run

SOURCE = "report/two_arrays.c"
VIEWS = ["object", "function", "line", "callers", "region", "thread", "rank", "cpu", "node", "cpu-node",
         "level", "object,line"]


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    harness.need_perf()
    return harness.trace(harness.build(SOURCE, "-fopenmp"), options=["--stacks", "--sampler", "timer"],
                         directory=tmp_path_factory.mktemp("report") / "a run")


def report(*words, **options):
    return run(NUMATRACE, "report", *words, **options)


def named(rows, name):
    (row,) = [row for row in rows if row["name"] == name]
    return row


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_accounts_for_every_sample_in_every_format(traced, view):
    result = traced.report(view)
    rows = result["rows"]
    counted = "addressed" if view in ("object", "node", "level", "object,line") else "samples"
    assert sum(row["samples"] for row in rows) == result["run"][counted] > 0
    shares = [row["share"] for row in rows]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1)

    table = csv.DictReader(io.StringIO(report(traced.directory, "--by", view, "--format", "csv").stdout))
    cells = [(row["name"], float(row["share"])) for row in table]
    assert cells == [(row["name"], row["share"]) for row in rows]
    assert "share" in report(traced.directory, "--by", view).stdout


def test_objects_have_their_variable_site_and_first_touch(traced):
    rows = traced.rows("object")
    assert [row["name"] for row in rows[:2]] == ["serial", "parallel"]
    for row in rows[:2]:
        assert row["site"] == line_of(SOURCE, row["name"].upper() + "_SITE")
        assert row["first_touch"] == line_of(SOURCE, row["name"].upper() + "_TOUCH")
        assert (row["kind"], row["bytes"], row["allocations"]) == ("heap", 64 << 20, 1)
    assert rows[0]["placement"]["threads"] == {"0": 1}
    assert 0.25 < rows[1]["placement"]["threads"]["1"] < 0.75

    rows = traced.rows("object", "--not-wrapper", "checked_malloc")
    assert [row["site"] for row in rows[:2]] == 2 * [line_of(SOURCE, "MALLOC")]
    assert "has no effect" in report(traced.directory, "--wrapper", "nowhere").stderr


def test_objects_and_lines_cross(traced):
    chase = line_of(SOURCE, "CHASE")
    by_line = named(traced.rows("line", "--object", "serial"), chase)
    by_object = named(traced.rows("object", "--line", chase), "serial")
    crossed = named(traced.rows("object,line"), f"serial | {chase}")
    assert by_line["samples"] == by_object["samples"] == crossed["samples"] > 100


def test_offsets_show_each_threads_half(traced):
    for name, second_toucher in ("serial", "0"), ("parallel", "1"):
        rows = traced.rows("offset", "--object", name, "--parts", 2, "--function", "chase")
        first, second = sorted(rows, key=lambda row: row["part"])
        assert first["used_by"]["0"] > 0.9 and second["used_by"]["1"] > 0.9
        assert first["first_touched_by"]["0"] > 0.8 and second["first_touched_by"][second_toucher] > 0.8


def test_callers_tell_two_calls_of_a_function_apart(traced):
    calls = {row["call_stack"][1]["place"] for row in traced.rows("callers") if row["function"] == "chase"}
    assert calls == {line_of(SOURCE, "chase(serial"), line_of(SOURCE, "chase(parallel")}


def test_filters_divide_the_samples(traced):
    def samples(*options):
        return traced.report("thread", *options)["total"]["samples"]

    middle = traced.run["seconds"] / 2
    for option, parts in ("--thread", ["0", "1-99"]), ("--time", [f"-{middle}", f"{middle}-"]):
        counts = [samples(option, part) for part in parts]
        assert min(counts) > 0 and sum(counts) == traced.run["samples"]
    assert samples("--thread", "0", "--thread", "1") == samples("--rank", "0") == traced.run["samples"]


def test_the_summary_suggests_a_command_that_works(traced):
    summary = report(traced.directory / "traces.otf2").stdout
    assert line_of(SOURCE, "SERIAL_TOUCH") in summary and "cache hits included" in summary
    command = summary.splitlines()[-1].removeprefix("Next")
    assert ": heap, 64 MiB" in run("sh", "-c", command, env={"PATH": f"{NUMATRACE.parent}:/bin"}).stdout


@pytest.mark.parametrize("options, status, words", [
    (["--by", "objects"], 2, "the views are object, function"),
    (["--by", "offset"], 2, "add --object"),
    (["--format", "xml"], 2, "text, json or csv"),
    (["--top", "-1"], 2, "a number of rows"),
    (["--rank", "first"], 2, "0,2,8-15"),
    (["--time", "3-2"], 2, "after the beginning"),
    (["--object", "seriall"], 1, "'serial', 'parallel'"),
    (["--rank", "7"], 1, "the ranks of this run are 0"),
])
def test_a_mistake_gets_its_cure(traced, options, status, words):
    result = report(traced.directory, *options, status=status)
    assert words in result.stderr and result.stdout == ""


def test_a_missing_archive_gets_its_cause_and_cure():
    Path("empty").mkdir()
    Path("file").touch()
    for path, cause in ("absent", "No such file"), ("empty", "no archive"), ("file", "neither a directory"):
        message = report(path, status=1).stderr
        assert cause in message and "numatrace run" in message
    assert "numatrace import" in report("file", status=1).stderr


def test_a_failed_write_is_a_failure(traced):
    for form in "text", "json", "csv":
        command = [NUMATRACE, "report", traced.directory, "--format", form]
        assert "cannot write" in run("sh", "-c", '"$@" > /dev/full', "sh", *command, status=1).stderr


def test_a_damaged_thread_gives_a_partial_report(traced):
    shutil.copytree(traced.directory, "copy", symlinks=True)
    events = Path("copy/traces/0.evt")
    os.truncate(events, events.stat().st_size // 2)
    result = report("copy", "--by", "thread", "--format", "json")
    partial = json.loads(result.stdout)
    assert "incomplete" in result.stderr and not partial["run"]["complete"]
    worker = "rank 0 thread 1"
    assert named(partial["rows"], worker)["samples"] == named(traced.rows("thread"), worker)["samples"] > 0


def test_the_exported_samples_add_up_to_the_report(traced):
    exported = run(NUMATRACE, "export", traced.directory, "--to", "samples-csv").stdout
    samples = list(csv.DictReader(io.StringIO(exported)))
    assert len(samples) == traced.run["samples"]
    for view, column, key in ("object", "object_id", "object_id"), ("region", "region", "name"):
        costliest = traced.rows(view)[0]
        weights = [int(sample["weight"]) for sample in samples if sample[column] == str(costliest[key])]
        assert (len(weights), sum(weights)) == (costliest["samples"], costliest["weight"])


def test_the_journals_of_a_killed_run_are_merged_first():
    killed = [sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"]
    run(NUMATRACE, "run", "-o", "out", "--", *killed, status=-9)
    result = report("out", "--by", "callers")
    assert "merging" in result.stderr and "--stacks" in result.stderr
    assert "incomplete: rank 0 broke off" in result.stdout
    assert "merging" not in report("out").stderr
