"""Archives with calling contexts, from generated journals, and the change from one form to the other."""

import dataclasses
import os
import resource
import shutil
from functools import partial
from pathlib import Path

from support import harness
from support.harness import NUMATRACE, run
from support.journals import SECOND, hybrid, merged
from support.recordings import CALLCHAIN, Recording, imported

ON, OFF = "--calling-contexts", "--calling-contexts=off"


def reformed(flag):
    return harness.checked("out", run(NUMATRACE, "merge", "out", flag))


def answers():
    return [run(NUMATRACE, command, "out", *options).stdout for command, *options in [
        ["report", "--by", "thread,region", "--format", "json"], ["advise"], ["export", "--to", "perfetto"],
        ["export", "--to", "samples-csv"]]]


def substance(contents):
    claims = {name: value for name, value in contents.properties.items() if "COMPLETE" in name}
    return dataclasses.replace(contents, properties=claims, stacks=None, events=None)


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_a_merged_archive_changes_its_form_and_nothing_else():
    """The second host's clock is off, and the third rank was not traced."""
    first = merged([hybrid(0, 3, samples=30),
                    hybrid(1, 3, samples=30, host="other", domain=2, clock=lambda time: time + 7 * SECOND)])
    expected = answers()
    with_contexts = reformed(ON).contents
    assert with_contexts.calling_contexts and answers() == expected
    assert with_contexts.stacks == {(("parallel", None), ("[unknown]", None)): 240}
    assert substance(with_contexts) == substance(first.contents)
    assert "already" in reformed(ON).result.stderr
    restored = reformed(OFF).contents
    assert substance(restored) == substance(first.contents) and restored.events == first.contents.events
    assert answers() == expected


def test_a_latecomer_joins_in_the_form_that_the_archive_has():
    hybrid(0, 2).write("out")
    assert reformed(ON).contents.calling_contexts
    contents = merged([hybrid(1, 2)]).contents
    assert contents.calling_contexts and contents.ranks == [0, 1] and contents.communication_complete
    assert sorted(os.listdir("out")) == ["traces", "traces.def", "traces.otf2"]


def test_an_archive_that_cannot_be_rewritten_stays_as_it_is():
    merged([hybrid(0, 1, samples=5000)])
    before = files()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    assert "cannot change the form" in run(NUMATRACE, "merge", "out", ON, status=1, preexec_fn=limit).stderr
    assert files() == before
    Path("out/traces/0.evt").write_bytes(before[Path("out/traces/0.evt")][:-9])
    before = files()
    assert "0.evt is missing, cut or damaged" in run(NUMATRACE, "merge", "out", ON, status=1).stderr
    assert files() == before
    Path("out/traces.def").write_bytes(b"cut")
    assert "traces.def" in run(NUMATRACE, "merge", "out", ON, status=1).stderr
    assert "on or off" in run(NUMATRACE, "merge", "out", f"{ON}=maybe", status=2).stderr


def test_a_report_finishes_a_rewrite_that_was_killed_while_moving_the_files():
    samples = merged([hybrid(0, 1)]).run["samples"]
    Path("out/journal/publishing").mkdir(parents=True)
    for name in "traces.def", "traces.otf2":
        Path("out", name).rename(f"out/journal/publishing/{name}")
    assert harness.report("out")["run"]["samples"] == samples


def test_a_merge_removes_what_a_killed_rewrite_left():
    merged([hybrid(0, 1)])
    before = files()
    for name in "rewriting", "staging":
        shutil.copytree("out/traces", f"out/journal/{name}/traces")
    run(NUMATRACE, "merge", "out")
    assert files() == before and not Path("out/journal").exists()


def test_an_import_has_the_callers_that_were_recorded():
    recording = Recording()
    recording.loads(CALLCHAIN)
    recording.sample(2, 0x10000, chain=[0x1000, 0x2000, 0x3000])
    recording.sample(3, 0x10000, chain=[0x1000])
    assert sorted(map(len, imported(recording, ON).contents.stacks)) == [1, 3]
