"""Call stacks of samples, and code that is in no file."""

import os

import pytest

from support import harness
from support.harness import build, trace


def trace_case(case, *options):
    return trace(build("objects/code.c", "-fomit-frame-pointer"), case, options=options)


@pytest.mark.parametrize("sampler", ["timer", "signal"])
def test_stacks_tell_the_callers_of_one_function_apart(sampler):
    if sampler == "timer":
        harness.need_perf()
    rows = trace_case("two_callers", "--stacks", "--sampler", sampler).rows("callers")

    def share_of(*functions):
        return sum(row["share"] for row in rows
                   if set(functions) <= {frame["function"] for frame in row["call_stack"]})

    assert 0.6 < share_of("shared_kernel", "heavy_caller", "main") < 0.88
    assert 0.12 < share_of("shared_kernel", "light_caller", "main") < 0.4


def test_samples_in_the_vdso_are_attributed_to_it():
    rows = trace_case("in_the_vdso").rows("function")
    assert sum(row["share"] for row in rows if row["module"] == "[vdso]") > 0.2


def test_generated_code_is_named_by_its_perf_map():
    traced = trace_case("generated")
    os.unlink(traced.result.stdout.strip())
    assert traced.rows("function")[0]["name"] == "jitted loop"
