"""What the signal sampler makes of page faults, which it only counts, and meets now and then."""

from support.harness import build, line_of, trace

SOURCE = "objects/ticks.c"


def trace_case(case):
    return trace(build(SOURCE, "-D_GNU_SOURCE", "-pthread"), case, options=["--sampler", "signal"])


def test_faults_before_a_threads_first_tick_are_counted():
    (worker,) = [row for row in trace_case("early_faults").rows("thread") if row["thread"] == 1]
    assert 200 <= worker["faults"] < 400


def test_a_read_into_fresh_memory_is_its_first_touch():
    rows = {row["site"]: row for row in trace_case("read_input").rows("object")}
    assert rows[line_of(SOURCE, "// the input")]["first_touch"] == line_of(SOURCE, "// filled by the kernel")


def test_other_time_in_the_kernel_is_no_fault():
    touches = [row["first_touch"] for row in trace_case("traps").rows("object")]
    assert line_of(SOURCE, "// no fault") not in touches


def test_a_tick_within_a_string_instruction_is_no_fault():
    samples = {row["name"]: row["samples"] for row in trace_case("strings").rows("object")}
    assert samples.get("resident", 0) >= 30, "of 60 ticks or more"
