"""Real MPI and OpenMP runs in both forms of the archive, and exported for Perfetto."""

from collections import Counter

import pytest

from support import harness, perfetto
from support.harness import NUMATRACE, run
from support.mpi import OPEN_MPI

SOURCE = "viewers/halo.c"


def line(marker):
    return int(harness.line_of(SOURCE, f"// {marker}").split(":")[1])


def trace_halo(**options):
    program = harness.build(SOURCE, "-D_GNU_SOURCE", "-fopenmp", compiler=harness.open_mpi("mpicc"))
    return harness.trace(program, launcher=harness.mpirun(2), **options)


def stacks_in_kernel(contents):
    """Without the name of the parallel region, which is each one's outermost."""
    stacks = [stack for stack in contents.stacks if stack[-1] == ("relax", line("inlined"))]
    assert stacks and all(stack[0][0].startswith("parallel main") and stack[0][1] for stack in stacks)
    return {stack[1:] for stack in stacks}


def answers():
    views = ["object", "line", "callers", "region", "thread"]
    commands = [["report"], *(["report", "--by", view, "--format", "json"] for view in views),
                ["advise", "--format", "json"], ["report", "--on", "pack:2 numa:1 core:2 pu:1"],
                ["diff", "out"], ["export", "--to", "samples-csv"], ["export", "--to", "perfetto"]]
    return [run(NUMATRACE, command, "out", *options).stdout for command, *options in commands]


def test_a_run_ends_with_calling_contexts_and_answers_alike_without_them():
    contents = trace_halo(options=["--calling-contexts", "--stacks"]).contents
    assert contents.calling_contexts and contents.communication_complete
    assert stacks_in_kernel(contents) == {
        (("main", line("call")), ("relax_part", line("inlining")), ("relax", line("inlined")))}
    assert not any(name == "_start" for stack in contents.stacks if stack[0][0] == "MPI_Waitall"
                   for name, _ in stack)
    expected = answers()
    plain = harness.checked("out", run(NUMATRACE, "merge", "out", "--calling-contexts=off")).contents
    assert not plain.calling_contexts and answers() == expected
    assert (plain.intervals, plain.messages, plain.teams) == (
        contents.intervals, contents.messages, contents.teams)
    flows = perfetto.exported().flows
    assert Counter((sender.name, receiver.name, args["tag"]) for sender, receiver, args in flows) == {
        ("MPI_Isend", "MPI_Waitall", step): 2 for step in range(3)}


def test_without_recorded_stacks_no_caller_is_made_up():
    contents = trace_halo(env={"NUMATRACE_CALLING_CONTEXTS": "on"}).contents
    assert stacks_in_kernel(contents) == {(("relax_part", line("inlining")), ("relax", line("inlined")))}


@pytest.mark.parametrize("source, ranks", [("messages.c", 2), ("collectives.c", 3), ("windows.c", 2)])
def test_every_kind_of_mpi_event_survives_a_change_of_form(source, ranks):
    contents = OPEN_MPI.trace(source, ranks, options=["--sampler", "none"]).contents
    events = run("otf2-print", "out/traces.otf2").stdout
    assert len(perfetto.exported().flows) == len(contents.messages)
    for switch in "on", "off":
        run(NUMATRACE, "merge", "out", f"--calling-contexts={switch}")
    assert run("otf2-print", "out/traces.otf2").stdout == events
