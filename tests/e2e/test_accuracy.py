"""The timer sampler on loops whose data is known. `pytest -s` prints the figures."""

from dataclasses import dataclass

import pytest
from support import harness

C, CXX, FORTRAN = (f"kernels/kernels.{suffix}" for suffix in ("c", "cpp", "f90"))
COMPILERS = {C: ["gcc", "clang"], CXX: ["g++", "clang++"], FORTRAN: ["gfortran"]}
OPTIMISED = ["-O2", "-O3 -march=native"]


@dataclass
class Kernel:
    source: str
    name: str
    arrays: list  # All that it uses.
    latency_bound: bool = False  # It waits for the first of its arrays.


KERNELS = [
    Kernel(C, "triad", ["a", "b", "c"]),
    Kernel(C, "gather", ["large", "index", "small"], latency_bound=True),
    Kernel(C, "chase", ["ring"], latency_bound=True),
    Kernel(C, "index_chase", ["next"], latency_bound=True),
    Kernel(C, "hash", ["slots"], latency_bound=True),
    Kernel(C, "spmv", ["x", "values", "columns", "rows", "y"], latency_bound=True),
    Kernel(C, "stencil", ["in", "out"]),
    Kernel(C, "arithmetic", []),
    Kernel(C, "list", ["nodes"], latency_bound=True),
    Kernel(CXX, "lookup", ["large", "index"], latency_bound=True),
    Kernel(CXX, "chains", ["nodes", "buckets"], latency_bound=True),
    Kernel(CXX, "walkers", ["nodes", "heads"], latency_bound=True),
    Kernel(CXX, "tree", ["branches"], latency_bound=True),
    Kernel(FORTRAN, "hops", ["next"], latency_bound=True),
    Kernel(FORTRAN, "picks", ["large", "pick"], latency_bound=True),
]


@dataclass
class Outcome:
    addressed: float  # Of all samples.
    shares: dict  # Of addressed samples, by array.
    others: float  # Likewise, of what is neither one of the arrays nor a stack.


def sample(source, compiler, flags, seconds, kernels):
    harness.need_perf()
    program = harness.build(source, *flags.split(), *["-fno-inline"] * (source == FORTRAN), compiler=compiler)
    options = ["--sampler", "timer", "--rate", 5000]
    return harness.trace(program, seconds, *[kernel.name for kernel in kernels], options=options)


def outcome_of(trace, kernel, label, *only):
    objects = trace.rows("object", *only)
    samples = sum(row["samples"] for row in trace.rows("thread", *only))
    assert samples >= 200, f"{kernel.name} was hardly sampled"
    sites = {harness.line_of(kernel.source, f"{kernel.name}:{array}"): array for array in kernel.arrays}
    outcome = Outcome(sum(row["samples"] for row in objects) / samples, dict.fromkeys(kernel.arrays, 0), 0)
    for row in objects:
        array = sites.get((row["site"] or "").split("/")[-1])
        if array:
            outcome.shares[array] += row["share"]
        elif row["kind"] != "stack":
            outcome.others += row["share"]
    shares = ", ".join(f"{array} {share:.0%}" for array, share in outcome.shares.items())
    print(f"\n{label:28} {kernel.name:12} addressed {outcome.addressed:4.0%}, "
          f"right {sum(outcome.shares.values()):4.0%}: {shares}", end="")
    return outcome


def meets_targets(kernel, outcome):
    shares = list(outcome.shares.values())
    if not shares:
        return outcome.addressed < 0.05
    return (sum(shares) >= 0.9
            and (outcome.addressed >= 0.7 or not kernel.latency_bound)
            and (shares[0] >= 0.8 or kernel.name not in ("gather", "walkers"))
            and (min(shares) > 0.02 or kernel.name not in ("triad", "copy")))


@pytest.mark.parametrize("flags", OPTIMISED)
@pytest.mark.parametrize("source, compiler", [(source, c) for source in COMPILERS for c in COMPILERS[source]])
def test_optimised_loops_lead_to_their_arrays(source, compiler, flags):
    kernels = [kernel for kernel in KERNELS if kernel.source == source]
    trace = sample(source, compiler, flags, 0.3 if source == C else 0.1, kernels)
    outcomes = [(kernel, outcome_of(trace, kernel, f"{compiler} {flags}", "--function", f"run_{kernel.name}"))
                for kernel in kernels]
    misses = {kernel.name: outcome for kernel, outcome in outcomes if not meets_targets(kernel, outcome)}
    assert not misses


@pytest.mark.parametrize("compiler", COMPILERS[C])
def test_unoptimised_loops_lead_to_their_arrays_after_the_stack(compiler):
    kernels = [kernel for kernel in KERNELS if kernel.source == C and kernel.arrays]
    trace = sample(C, compiler, "-O0", 0.25, kernels)
    for kernel in kernels:
        outcome = outcome_of(trace, kernel, f"{compiler} -O0", "--function", f"run_{kernel.name}")
        shares = list(outcome.shares.values())
        leader = shares[0] if kernel.latency_bound else max(shares)
        assert leader == max(shares) and leader > outcome.others, (kernel.name, outcome)


@pytest.mark.parametrize("kernel", [Kernel(C, "copy", ["from", "to"]), Kernel(C, "set", ["block"])],
                         ids=["memcpy", "memset"])
def test_library_routines_lead_to_their_buffers(kernel):
    outcome = outcome_of(sample(C, "gcc", "-O2", 0.2, [kernel]), kernel, "glibc")
    assert meets_targets(kernel, outcome), outcome


def test_a_lost_index_leaves_the_node_unknown():
    kernel = Kernel(C, "lost_index", ["large", "index"], latency_bound=True)
    trace = sample(C, "gcc", "-O2", 0.1, [kernel])
    only = ["--function", "run_lost_index"]
    assert meets_targets(kernel, outcome_of(trace, kernel, "gcc -O2", *only))
    large = trace.rows("object", *only)[0]
    assert large["site"].endswith(harness.line_of(C, "lost_index:large"))
    assert large["locality"]["unknown"] == 1 and not large["nodes"]
