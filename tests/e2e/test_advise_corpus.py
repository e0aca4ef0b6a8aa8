"""Every fault of the corpus is found and ranked first, with its lines; no repaired twin has it."""

import os

import pytest

from support import corpus, harness

FAULTS = {
    "serial_stencil.c": "serial-first-touch",
    "serial_rows.c": "serial-first-touch",
    "serial_vector.cpp": "serial-first-touch",
    "serial_module.F90": "serial-first-touch",
    "mismatch_reversed.c": "touch-mismatch",
    "mismatch_planes.F90": "touch-mismatch",
    "churn_vector.cpp": "allocation-churn",
    "churn_scratch.F90": "allocation-churn",
    "lookup_table.c": "shared-read-mostly",
    "catalogue_scan.cpp": "shared-read-mostly",
    "scatter.c": "shared-by-all",
    "deposit.F90": "shared-by-all",
    "counters.c": "false-sharing",
    "partial_sums.cpp": "false-sharing",
    "alternate.F90": "false-sharing",
    "shared_total.c": "true-sharing",
    "histogram.cpp": "true-sharing",
    "window.c": "foreign-window",
    "window_slices.cpp": "foreign-window",
    "triad.F90": "fast-tier",
    "stream_and_chase.cpp": "fast-tier",
}
MEASURED = {"allocation-churn", "false-sharing", "true-sharing"}
# Named outright, so that the advice is the same on a host of several nodes or with huge pages.
TWO_NODES = ["--on", "package:2 numa:1 core:4 pu:1", "--page-size", "4K"]
CPUS = sorted(os.sched_getaffinity(0))


def record(name, directory, repaired=False, launcher=(), env=None):
    harness.need_perf()
    if len(CPUS) < 2:
        pytest.skip("the corpus needs two CPUs")
    harness.run(*launcher, harness.NUMATRACE, "run", "-o", directory, "--sampler", "timer", "--",
                corpus.build(name, repaired=repaired), env={**harness.PASSIVE, **(env or {})})
    return directory


@pytest.mark.parametrize("name", FAULTS)
def test_fault_comes_first_and_its_twin_is_clean(name):
    kind = FAULTS[name]
    launcher = harness.mpirun(2) if kind == "foreign-window" else ()
    options = TWO_NODES + (["--capacity", "20MiB"] if kind == "fast-tier" else [])
    advice = corpus.advise(record(name, "faulty", launcher=launcher), *options)
    finding = corpus.check_first(advice, kind, name)
    assert finding["predicted"] == (kind not in MEASURED)
    twin = corpus.advise(record(name, "repaired", repaired=True, launcher=launcher), *options)
    assert kind not in corpus.kinds(twin), twin


def test_instances_of_a_class_are_told_apart_and_the_fix_names_the_loop():
    name = "serial_fields.cpp"
    finding = corpus.check_first(corpus.advise(record(name, "out"), *TWO_NODES), "serial-first-touch", name)
    instances = corpus.marked(name, "INSTANCE")
    assert {entry["via"] for entry in finding["objects"]} == instances
    assert {row["via"] for row in harness.report("out", "object")["rows"][:2]} == instances
    assert harness.line_of(f"corpus/{name}", "LOOP") in finding["fix"]


@pytest.mark.parametrize("name", ["triad.F90", "copies.c"])
def test_unpinned_threads(name):
    finding = corpus.check_first(corpus.advise(record(name, "free"), *TWO_NODES), "unpinned-threads")
    assert "OMP_PROC_BIND" in finding["fix"]
    assert corpus.kinds(corpus.advise(record(name, "pinned", env=corpus.PINNED), *TWO_NODES)) == []


@pytest.mark.parametrize("name", ["triad.F90", "copies.c"])
def test_stacked_threads(name):
    stacked = {"OMP_PLACES": f"{{{CPUS[0]}}}", "OMP_PROC_BIND": "true"}
    finding = corpus.check_first(corpus.advise(record(name, "stacked", env=stacked)), "bad-binding")
    assert not finding["predicted"] and finding["gain_bound"] >= 0.5
    assert f"CPU {CPUS[0]}" in finding["evidence"] and "OMP_PLACES=cores" in finding["fix"]
    assert "bad-binding" not in corpus.kinds(corpus.advise(record(name, "spread", env=corpus.PINNED)))
