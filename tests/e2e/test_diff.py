"""`diff`, on runs of a program before and after an edit."""

import csv
import json

import pytest

from support import harness
from support.harness import NUMATRACE

TWO_NODES = "package:2 numa:1 core:4 pu:1"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    harness.need_perf()
    directory = tmp_path_factory.mktemp("runs")
    old = harness.build("diff/solver.c", "-fopenmp")
    new = harness.build("diff/solver.c", "-fopenmp", "-DEDITED", "-O1")
    for name, program, options in [("old", old, ["--rate", 4000]), ("again", old, []),
                                   ("new", new, ["--rate", 4000]), ("unsampled", old, ["--sampler", "none"])]:
        harness.run(NUMATRACE, "run", "-o", directory / name, *options, program)
    return directory


def diff(runs, *arguments, status=0):
    return harness.run(NUMATRACE, "diff", *arguments, status=status, cwd=runs)


def parsed(runs, *arguments, status=0):
    return json.loads(diff(runs, *arguments, "--format", "json", status=status).stdout)


def test_two_runs_of_one_program_do_not_differ(runs):
    for options in [[], ["--on", TWO_NODES]]:
        assert "no difference beyond" in diff(runs, "old", "again", "--threshold", 0, *options).stdout


def test_changes_are_found_across_an_edit_and_a_new_build(runs):
    result = parsed(runs, "old", "new")
    objects = {row["name"]: row for row in result["objects"]}
    assert result["changed"] and not result["regression"] and not result["predicted"]
    assert [(objects[name]["presence"], objects[name]["time"]["verdict"])
            for name in ("grid", "table", "scratch", "legacy")] == [
        ("both", "same"), ("both", "worse"), ("new", "worse"), ("gone", "better")]
    assert objects["grid"]["before"]["site"] != objects["grid"]["after"]["site"]
    assert objects["table"]["time"]["after"] == pytest.approx(0.48, rel=0.25)
    regions = [row for row in result["regions"] if row["kind"] == "parallel"]
    paired = [row for row in regions if row["presence"] == "both"]
    assert sorted(row["time"]["verdict"] for row in paired) == ["same", "worse"]
    assert all(row["before"]["visits"] == row["after"]["visits"] for row in paired)
    assert [row["presence"] for row in regions if row not in paired] == ["new"]


def test_a_prediction_shows_the_repair_of_a_first_touch(runs):
    result = parsed(runs, "old", "new", "--on", TWO_NODES)
    (grid,) = [row["remote"] for row in result["objects"] if row["name"] == "grid"]
    assert result["predicted"] and result["after"]["prediction"]["machine"] == TWO_NODES
    assert grid["verdict"] == "better" and grid["before"] > 0.4 and grid["after"] < 0.05
    text = diff(runs, "new", "old", "--on", TWO_NODES, "--threshold", "10", status=3).stdout
    assert "Predicted for" in text and "a regression: the remote share rose by" in text


def test_the_threshold_gives_the_exit_status(runs):
    assert list(parsed(runs, "old", "new", "--threshold", "20%", status=3)["regressions"]) == ["time"]
    diff(runs, "old", "new", "--threshold", 200)
    diff(runs, "old", "new", "--threshold", 20, "--fail-on", "remote,faults")
    assert "within the margin" in diff(runs, "old", "new", "--threshold", 20, "--noise", 200).stdout
    assert "cannot watch the remote share" in diff(runs, "unsampled", "unsampled", "--threshold", 1).stdout
    diff(runs, "new", "old", "--threshold", 0)


def test_csv_has_what_json_has(runs):
    result = diff(runs, "old", "new", "--format", "csv", "--threshold", 20, status=3)
    assert "a regression" in result.stderr
    lines = {(line["name"], line["measure"]): line for line in csv.DictReader(result.stdout.splitlines())}
    (table,) = [row for row in parsed(runs, "old", "new")["objects"] if row["name"] == "table"]
    assert float(lines["table", "time"]["after"]) == pytest.approx(table["time"]["after"])
    assert lines["table", "time"]["site_before"] == table["before"]["site"]
    assert lines["scratch", "remote"]["before"] == "" and lines["", "run_time"]["subject"] == "run"


@pytest.mark.parametrize("arguments, status, message", [
    (["old", "unsampled"], 1, "the first sampled CPU time (sampler timer), and the second nothing"),
    (["old", "absent"], 1, "cannot read absent"),
    (["old", "new", "--on", "nonsense"], 1, "neither a file nor"),
    (["old"], 2, "diff needs DIR1 DIR2"),
    (["old", "new", "--threshold", "-1"], 2, "expected a percentage"),
    (["old", "new", "--threshold", "nan"], 2, "expected a percentage"),
    (["old", "new", "--threshold", "1", "--fail-on", "time,"], 2, "expected some of"),
    (["old", "new", "--fail-on", "time"], 2, "needs a --threshold"),
])
def test_bad_input_is_refused(runs, arguments, status, message):
    result = diff(runs, *arguments, status=status)
    assert message in result.stderr and not result.stdout
