"""The program behaves as it does without the tool, with either sampler and with few resources."""

import os
import resource

import pytest

from support import harness
from support.harness import build, checked, run, trace

HABITS = ("looks_at_itself handles_every_signal blocks_every_signal changes_its_user sleeps_and_polls "
          "closes_everything has_children fails_to_exec works_then_execs only_execs exits_at_once "
          "ends_main_first cancels_threads loads_in_a_loop uses_c11_threads exits_quickly "
          "becomes_a_daemon allocates_while_the_loader_is_locked forbids_descriptors").split()


@pytest.fixture(params=["timer", "signal"])
def sampler(request):
    if request.param == "timer":
        harness.need_perf()
    return ["--sampler", request.param]


def habits():
    return build("guest/habits.c", "-D_GNU_SOURCE", "-pthread", "-lnuma")


def threads():
    return build("guest/threads.cpp", "-pthread")


def assert_undisturbed(habit, traced):
    assert traced.result.stdout == run(habits(), habit).stdout
    assert len(traced.result.stderr.splitlines()) == 1
    report = traced.report("object")
    assert (report["run"]["ranks"], report["run"]["complete"], report["run"]["lost"]) == (1, True, 0)
    assert next(row["samples"] for row in report["rows"] if row["name"] == "data") >= 15
    assert set(os.listdir()) <= {"out", "own file"} and "journal" not in os.listdir("out")


@pytest.mark.parametrize("habit", HABITS)
def test_habit(habit, sampler):
    assert_undisturbed(habit, trace(habits(), habit, options=sampler))


def test_plain_threads_are_sampled_while_they_throw(sampler):
    traced = trace(threads(), "throwing_workers", options=sampler)
    assert [traced.contents.samples[0, thread] >= 10 for thread in (1, 2, 3)] == [True] * 3


def test_ten_thousand_short_threads_leak_nothing_and_share_rows(sampler):
    traced = trace(threads(), "short_lives", options=sampler)
    early, late = ([int(word) for word in line.split()] for line in traced.result.stdout.splitlines())
    resident, mappings, timers, descriptors = (after - before for before, after in zip(early, late))
    assert resident < 4096 and mappings < 30 and timers <= 0 and descriptors <= 0
    assert len(traced.contents.locations) <= 4


def test_a_tool_that_pins_by_creation_order_does_not_count_our_thread():
    pinning = {"LD_PRELOAD": build("guest/pinning.c", "-D_GNU_SOURCE", "-shared", "-fPIC")}
    traced = trace(threads(), "throwing_workers", env=pinning)
    assert traced.result.stdout == run(threads(), "throwing_workers", env=pinning).stdout != ""


def test_a_child_inherits_no_held_lock_of_ours():
    program = build("guest/fork_in_lock.c", "-D_GNU_SOURCE", "-pthread", "-fopenmp", "-rdynamic", "-ldl")
    assert trace(program).result.stdout == "the child's status is 0\n"


def test_a_signal_handler_may_exit_while_its_thread_holds_a_lock_of_ours():
    program = build("guest/exit_in_lock.c", "-D_GNU_SOURCE", "-pthread", "-rdynamic", "-ldl")
    run(harness.NUMATRACE, "run", "-o", "out", program, status=7, timeout=60)
    run(harness.NUMATRACE, "merge", "out")
    assert not checked("out").contents.complete


def exits():
    return build("guest/exits.c", "-D_GNU_SOURCE", "-pthread")


@pytest.mark.parametrize("case, state", [
    ("may_still_join", "goes on"), ("detaches_and_returns", "is over"),
    ("starts_detached_and_exits", "is over"), ("exits_on_another_thread", "is over")])
def test_abandoned_threads_do_not_outlive_the_destructors_by_a_merge(case, state):
    traced = trace(exits(), case)
    assert traced.result.stdout == f"the trace {state}\n" and traced.contents.complete


def test_the_first_thread_to_exit_sets_the_status():
    assert trace(exits(), "exits_second", status=3).contents.complete


def test_a_program_may_replace_stdout():
    assert trace(exits(), "replaces_stdout").contents.complete


def test_operator_new_leaves_the_message_of_dlerror():
    assert trace(build("guest/loader.cpp", "-ldl")).result.stdout == "a message\n"


@pytest.mark.parametrize("flags", [[], ["-static-libstdc++"]], ids=["shared", "static"])
def test_a_cpp_library_may_wait_for_a_thread_while_it_is_loaded_and_may_run_out_of_memory(flags):
    library = build("guest/loader.cpp", "-DAS_LIBRARY", "-pthread", "-shared", "-fPIC", *flags)
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).fails_to_allocate())"
    assert trace("/usr/bin/python3", "-c", script, library, timeout=30).result.stdout == "1\n"


def test_a_library_that_python_loads_keeps_its_own_operator_new():
    library = build("guest/own_operators.cpp", "-shared", "-fPIC")
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).count_blocks())"
    assert trace("/usr/bin/python3", "-c", script, library).result.stdout == "2\n"


def test_the_leak_sanitizer_finds_nothing_of_ours():
    traced = trace(build("guest/habits.c", "-D_GNU_SOURCE", "-pthread", "-lnuma", "-fsanitize=leak"),
                   "cancels_threads")
    assert "LeakSanitizer" not in traced.result.stderr and traced.run["complete"]


def test_a_program_with_the_thread_sanitizer_runs_untraced():
    program = build("cli/hello.c", "-fsanitize=thread")
    plain = run(program, status=None)
    if plain.stdout != "hello\n":
        pytest.skip("ThreadSanitizer does not work on this kernel")
    result = run(harness.NUMATRACE, "run", "-o", "out", program, status=plain.returncode)
    assert result.stdout == plain.stdout and len(result.stderr.splitlines()) == 1
    assert "ThreadSanitizer" in result.stderr and "untraced" in result.stderr


@pytest.mark.parametrize("limit, value", [(resource.RLIMIT_NOFILE, 24), (resource.RLIMIT_MEMLOCK, 0)],
                         ids=["descriptors", "locked memory"])
def test_every_thread_is_sampled_when_resources_are_short(limit, value):
    unprivileged = [harness.need("setpriv"), "--bounding-set", "-ipc_lock"] if os.geteuid() == 0 else []
    traced = trace(threads(), "crowd", launcher=unprivileged,
                   preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
    assert traced.run["unsampled_threads"] == 0 and traced.run["lost"] == 0
    assert all(traced.contents.samples[0, thread] > 0 for thread in range(1, 15))


@pytest.mark.parametrize("refused", [
    ["perf_event_open", "move_pages", "get_mempolicy", "unshare"],
    ["perf_event_open", "move_pages", "get_mempolicy", "unshare", "close_range", "process_vm_readv"],
], ids=["container", "container on an old kernel"])
def test_where_system_calls_are_refused(refused):
    run(*harness.refusing(*refused), harness.NUMATRACE, "run", "-o", "out", habits(), "closes_everything")
    assert os.path.getsize("own file") == 0
    summary = checked("out").run
    assert summary["sampler"] == "signal" and "seccomp" in summary["sampler_reason"]
    assert summary["complete"] and summary["addressed"] >= 30


def test_a_kernel_without_close_range():
    launcher = harness.refusing("close_range")
    assert_undisturbed("closes_everything", trace(habits(), "closes_everything", launcher=launcher))
