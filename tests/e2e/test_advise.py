"""The advise command: its formats, plans and errors, and other ways of recording."""

import csv
import io
from pathlib import Path

import pytest

from support import corpus, harness
from support.harness import NUMATRACE, run

TWO_NODES = ["--on", "package:2 numa:1 core:4 pu:1", "--page-size", "4K"]


def record(directory, name, *options, repaired=False, env=None):
    run(NUMATRACE, "run", "-o", directory, *options, "--", corpus.build(name, repaired=repaired),
        env={**harness.PASSIVE, **(env or {})})
    return directory


@pytest.fixture(scope="module")
def stencil(tmp_path_factory):
    harness.need_perf()
    return record(tmp_path_factory.mktemp("stencil") / "out", "serial_stencil.c", "--sampler", "timer",
                  env={"OMP_NUM_THREADS": 4})


def test_one_cause_makes_one_finding_in_every_format(stencil):
    advice = corpus.advise(stencil, *TWO_NODES)
    finding = corpus.check_first(advice, "serial-first-touch", "serial_stencil.c")
    assert advice["format"] == 1 and corpus.kinds(advice).count("serial-first-touch") == 1
    assert {entry["site"] for entry in finding["objects"]} == corpus.marked("serial_stencil.c", "SITE")
    text = run(NUMATRACE, "advise", stencil, *TWO_NODES).stdout
    assert f"1. serial-first-touch at {finding['where']} (predicted)" in text and "Assuming" in text
    table = run(NUMATRACE, "advise", stencil, *TWO_NODES, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["kind"] for row in rows] == corpus.kinds(advice)
    assert (rows[0]["site"], rows[0]["fix"]) == (finding["site"], finding["fix"])


def test_one_node_also_gets_a_prediction_for_two(stencil):
    if len(list(Path("/sys/devices/system/node").glob("node[0-9]*"))) > 1:
        pytest.skip("this machine has several nodes")
    assert corpus.check_first(corpus.advise(stencil), "serial-first-touch")["predicted"]


def test_plan_is_one_that_run_takes(stencil):
    result = run(NUMATRACE, "advise", stencil, *TWO_NODES, "--plan", "plan.txt")
    plan = Path("plan.txt").read_text()
    assert "2 entries" in result.stderr and "block" in plan
    assert all(site in plan for site in corpus.marked("serial_stencil.c", "SITE"))
    record("again", "serial_stencil.c", "--placement", "plan.txt", env={"CORPUS_SECONDS": 0.01})


def test_a_plan_replaces_only_a_plan_and_only_when_it_is_whole(stencil):
    advise = [NUMATRACE, "advise", stencil, *TWO_NODES, "--plan"]
    plan, source = Path("plan.gz"), Path("app.c")  # `run` reads plain text, whatever the name.
    plan.write_text("a.c:1 block\n")
    source.write_text("int main(void);\n")
    assert "is not a plan" in run(*advise, source, status=1).stderr
    assert "cannot write" in run("sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *advise, plan, status=1).stderr
    assert (plan.read_text(), source.read_text()) == ("a.c:1 block\n", "int main(void);\n")

    run(*advise, plan)
    assert "serial_stencil.c:" in plan.read_text() and run(*advise, "-").stdout == plan.read_text()
    assert set(Path().iterdir()) == {plan, source}


def test_everything_fits_comes_first(stencil):
    findings = corpus.advise(stencil, "--capacity", "16GiB")["findings"]
    (finding,) = [finding for finding in findings if finding["kind"] == "fast-tier"]
    assert finding["text"].startswith("Everything fits") and "numactl" in finding["fix"]


@pytest.mark.parametrize("options, status, words", [
    (["--capacity", "lots"], 2, "capacity"),
    (["--bind", "close"], 2, "--on"),
    (["--on", "no such machine"], 1, "synthetic"),
    (["--plan", "missing/plan.txt"], 1, "missing/plan.txt"),
    (["--plan", "/dev/full"], 1, "No space left"),
])
def test_bad_input(stencil, options, status, words):
    result = run(NUMATRACE, "advise", stencil, *options, status=status)
    assert words in result.stderr and not result.stdout


def test_too_few_samples():
    run(NUMATRACE, "run", "-o", "out", "--", "true")
    text = run(NUMATRACE, "advise", "out").stdout
    assert "Nothing worth fixing" in text and "too few samples" in text


def test_without_a_sampler_a_longer_run_is_not_suggested():
    run(NUMATRACE, "run", "-o", "out", "--sampler", "none", "--", "true")
    assert "no sampler ran" in corpus.advise("out")["verdict"]


def test_arithmetic_is_not_bound_by_memory():
    advice = corpus.advise(record("out", "triad.F90", repaired=True))
    assert advice["findings"] == [] and "not bound by memory" in advice["verdict"]


@pytest.mark.parametrize("name, kind", [("serial_vector.cpp", "serial-first-touch"),
                                        ("counters.c", "false-sharing")])
def test_signal_sampler(name, kind):
    record("out", name, "--sampler", "signal", env={"CORPUS_SECONDS": 0.6})
    finding = corpus.check_first(corpus.advise("out", *TWO_NODES), kind)
    assert finding["site"] in corpus.marked(name, "SITE")


def advise_as_an_openmp_tool(name):
    harness.need_perf()
    program = harness.build(f"corpus/{name}", "-fopenmp", compiler="clang")
    run(program, env={"OMP_TOOL_LIBRARIES": harness.LIBRARY, "NUMATRACE_OUTPUT": "out",
                      "OMP_WAIT_POLICY": "passive"})
    return corpus.advise("out", *TWO_NODES)


def test_openmp_tool_finds_faults_without_their_site():
    advice = advise_as_an_openmp_tool("mismatch_reversed.c")
    finding = corpus.check_first(advice, "touch-mismatch")
    assert finding["site"] is None and finding["where"] in corpus.marked("mismatch_reversed.c", "FAULT")
    assert any("Allocations were not seen" in limit for limit in advice["limits"])


def test_openmp_tool_admits_that_it_missed_the_serial_start():
    advice = advise_as_an_openmp_tool("serial_stencil.c")
    assert any("cannot be predicted" in limit for limit in advice["limits"])
