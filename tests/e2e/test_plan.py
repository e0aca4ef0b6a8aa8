"""Applying a placement plan. Even on one node the kernel tells the policy of each block."""

import os
from pathlib import Path

import pytest

from support import harness
from support.harness import LIBRARY, NUMATRACE, build, line_of, run, trace
from support.plans import PLANNED, paths_command, paths_plan, program, shown, write

ARRAY = line_of("plan/team.c", "// the array")


def placed(output):
    return {name for name, policy in shown(output, 1).items() if policy != "default"}


def apply(plan, *command, options=(), **run_options):
    return trace(*command, options=["--placement", write(plan), *options], **run_options)


def notes(traced):
    return [note for note in traced.run["notes"] if note.startswith("placement:")]


@pytest.mark.parametrize("compiler, policy, sampler",
                         [("gcc", "block", "auto"), ("clang", "interleave", "none")])
def test_every_allocator_and_static_gets_its_policy_and_nothing_else_does(compiler, policy, sampler):
    traced = apply(paths_plan(policy), *paths_command(compiler), options=["--sampler", sampler])
    assert placed(traced.result.stdout) == PLANNED and "placement" not in traced.result.stderr
    assert shown(traced.result.stdout, 1)["malloc"] == {"block": "preferred"}.get(policy, policy)
    (note,) = notes(traced)
    assert f"applied `{policy}` on node" in note and "static table (line 13)" in note


def test_members_of_a_class_and_arrays_of_fortran_are_told_apart():
    members = line_of("plan/containers.cpp", "// members")
    traced = apply(f"{members} variable v block\n{members} variable w block", program("plan/containers.cpp"))
    assert placed(traced.result.stdout) == {"fine.v", "fine.w", "coarse.v", "coarse.w"}
    plan = f"{line_of('plan/arrays.f90', '! both')} variable V block\nstatic fields::density interleave"
    traced = apply(plan, build("plan/arrays.f90", "-lnuma"), directory="fortran")
    assert placed(traced.result.stdout) == {"v", "density"}


def test_an_owners_name_picks_one_instance_and_wins_over_the_members():
    members = line_of("plan/containers.cpp", "// members")
    plan = (f"{members} variable v interleave\n{members} variable coarse.v node 0\n"
            f"{members} variable fine.u node 0")
    output = apply(plan, program("plan/containers.cpp")).result.stdout
    assert placed(output) == {"fine.u", "fine.v", "coarse.v"}
    policies = shown(output, 1)
    assert policies["coarse.v"] == policies["fine.u"] != policies["fine.v"]


@pytest.mark.parametrize("flag", ["-g0", "-s"])
def test_without_debug_information_the_site_of_a_report_serves(flag):
    command = [program("plan/team.c", flag), 64]
    row = max(trace(*command, directory="first").rows("object"), key=lambda row: row["bytes"] or 0)
    assert row["site"] == "main" if flag == "-g0" else row["site"].startswith("team+0x")
    assert placed(apply(f"{row['site']} block", *command).result.stdout) == {"before", "after"}


def test_a_plan_from_another_editor_in_another_directory():
    plan = "\ufeff" + paths_plan("memory dram").upper().replace(" ", "\t").replace("\n", " # why\r\n\r\n")
    traced = apply(plan, "sh", "-c", 'cd / && exec "$@"', "sh", *paths_command())
    assert placed(traced.result.stdout) == PLANNED


def test_entries_that_fail_are_told_once_and_the_program_runs_on():
    plan = f"{ARRAY} block\nteam.c:1 block\nstatic absent block\nmain node 1023\n"
    traced = apply(plan, program("plan/team.c"), 4, launcher=harness.mpirun(2))
    (unmatched,) = [note for note in notes(traced) if "matched" in note]
    assert unmatched.endswith("team.c:1 (line 2), static absent (line 3), main (line 4)")
    assert traced.result.stderr.count("placement:") == 1 == traced.result.stderr.count(unmatched)
    assert traced.result.stdout.count("after preferred") == 2


@pytest.mark.parametrize("policy, refused, message", [
    ("node 1023", [], "the nodes that this process may use are"),
    ("memory GPU", [], "may use no GPU memory"),
    ("block", ["mbind"], "the kernel refused mbind (Operation not permitted)"),
    ("block", ["get_mempolicy"], "--cap-add SYS_NICE")])
def test_what_cannot_be_applied_says_why(policy, refused, message):
    traced = apply(f"{ARRAY} {policy}", program("plan/team.c"), 4,
                   launcher=harness.refusing(*refused) if refused else [])
    (note,) = notes(traced)
    assert message in note and traced.result.stderr.count(message) == 1 and not placed(traced.result.stdout)


def test_a_plan_without_entries_warns():
    assert "it has no entries" in apply("numatrace plan 1\n", program("plan/team.c"), 4).result.stderr


def test_a_bad_plan_stops_run_but_as_a_variable_only_warns():
    command = [program("plan/team.c"), 4]
    os.mkfifo("pipe")
    for path, message in [(write(f"\n{ARRAY} blok"), "line 2: 'blok' is no policy"),
                          ("absent", "No such file"), ("pipe", "regular file"),
                          (write("#" * (2 << 20), "large"), "at most 1 MiB")]:
        result = run(NUMATRACE, "run", "-o", "out", "--placement", path, *command, status=2)
        assert message in result.stderr and not result.stdout and not Path("out").exists()
    result = run(*command, env={"LD_PRELOAD": LIBRARY, "NUMATRACE_PLACEMENT": "plan"})
    assert result.stderr.count("line 2: 'blok' is no policy") == 1 and "after default" in result.stdout
    result = run(*command, env={"LD_PRELOAD": LIBRARY, "NUMATRACE_PLACEMENT": write(f"{ARRAY} block")})
    assert placed(result.stdout) == {"before", "after"}


def test_the_program_keeps_mappings_to_spare_and_a_late_site_is_still_found():
    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    if limit > 100000:
        pytest.skip(f"vm.max_map_count is {limit}, too high to reach quickly")
    source = "plan/many.c"
    traced = apply(f"{line_of(source, '// after a pause')} interleave\n{line_of(source, '// many')} block",
                   program(source), limit // 2 + 100)
    assert placed(traced.result.stdout) == {"first", "late"}
    assert any("vm.max_map_count" in note for note in notes(traced))


def test_threads_do_not_queue_for_blocks_that_the_plan_does_not_name():
    source = "plan/temporaries.c"
    traced = apply(f"{line_of(source, '// the array')} block", program(source, "-rdynamic"))
    assert "applied `block`" in notes(traced)[0] and 0 < int(traced.result.stdout) < 1000


def test_a_plan_that_only_some_ranks_apply_warns():
    traced = apply(f"{ARRAY} block", program("plan/team.c"), 4, launcher=harness.mpirun(2),
                   options=["--ranks", "1"])
    assert traced.result.stdout.count("after preferred") == 1
    assert traced.result.stderr.count("only the chosen ranks apply the plan") == 1


def test_realloc_does_not_gather_a_placed_block_on_one_node():
    # Without move_pages, every page that exists is taken for misplaced, so one node is enough to see it.
    source = "plan/regrown.c"
    plan = f"{line_of(source, '// kept')} block\n{line_of(source, '// released')} block"
    traced = apply(plan, program(source, "-rdynamic"), launcher=harness.refusing("move_pages"))
    for_kept, for_new = map(int, traced.result.stdout.split())
    assert for_kept == 0 and for_new > 0


def test_the_paths_of_a_recursion_are_not_looked_up_one_by_one():
    source = "plan/tree.c"
    plan = f"{line_of(source, '// scratch')} from {line_of(source, '// to the right')} node 0"
    printed = shown(apply(plan, program(source)).result.stdout, 1)
    assert (printed["left"], printed["right"]) == ("default", "preferred") and int(printed["waits"]) < 1000
