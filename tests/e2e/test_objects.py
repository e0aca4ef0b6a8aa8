"""From an address to its object: every allocator, statics, stacks and mappings; and who touched it first."""

import ctypes.util
from pathlib import Path

import pytest

from support import harness
from support.harness import build, checked, line_of, run, trace

HEAP = "objects/heap.c"
OPERATORS = "objects/operators.cpp"
MEBIBYTE = 1 << 20
allocators = pytest.mark.parametrize("allocator", [None, "jemalloc", "tcmalloc_minimal"])
both_samplers = pytest.mark.parametrize("sampler", ["timer", "signal"])


def on_top_of(allocator):
    if not allocator:
        return {}
    library = ctypes.util.find_library(allocator) or pytest.skip(f"lib{allocator} is not installed")
    return {"LD_PRELOAD": library}


def trace_heap(case, sampler="auto", **options):
    if sampler == "timer":
        harness.need_perf()
    program = build(HEAP, "-D_GNU_SOURCE", "-lnuma", "-pthread")
    return trace(program, case, options=["--sampler", sampler], **options)


def row_at(rows, source, marker):
    place = line_of(source, marker)
    found = [row for row in rows if row["site"] == place]
    assert len(found) == 1, f"{marker}: {[(row['name'], row['site']) for row in rows]}"
    return found[0]


def assert_objects(rows, source, markers, size):
    for marker in markers:
        row = row_at(rows, source, marker)
        assert (row["kind"], row["bytes"]) == ("heap", size) and row["share"] > 0.3 / len(markers), marker


@allocators
def test_every_c_allocation_function(allocator):
    functions = "malloc calloc realloc aligned_alloc memalign posix_memalign mmap mremap numa_alloc".split()
    rows = trace_heap("every_function", env=on_top_of(allocator)).rows("object")
    assert_objects(rows, HEAP, [f"// by {function}" for function in functions], MEBIBYTE)


def test_memory_that_fails_to_grow_stays_an_object_and_a_file_that_grows_stays_a_mapping():
    rows = trace_heap("failed_growth").rows("object")
    for marker in ("// refused by realloc", "// refused by mremap"):
        row = row_at(rows, HEAP, marker)
        assert row["share"] > 0.1 and MEBIBYTE <= row["bytes"] < 1.01 * MEBIBYTE
    assert [row["kind"] for row in rows if row["name"].endswith("grown file")] == ["mapping"]


OPERATOR_MARKERS = ["// by new", "// by nothrow", "// by aligned", "// by vector"]


@allocators
def test_every_operator_new(allocator):
    traced = trace(build(OPERATORS, "-std=c++17"), env=on_top_of(allocator))
    assert_objects(traced.rows("object"), OPERATORS, OPERATOR_MARKERS, MEBIBYTE)


def test_operator_new_in_a_library_that_python_loads():
    script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).use_operators())"
    traced = trace("/usr/bin/python3", "-c", script, build(OPERATORS, "-std=c++17", "-shared", "-fPIC"))
    assert_objects(traced.rows("object"), OPERATORS, OPERATOR_MARKERS, MEBIBYTE)


def test_an_allocator_ahead_of_us_is_pointed_out():
    preload = f"{on_top_of('jemalloc')['LD_PRELOAD']} {harness.LIBRARY}"
    result = run(build("hybrid.c"), env={"LD_PRELOAD": preload, "NUMATRACE_OUTPUT": "out"})
    assert "jemalloc" in result.stderr and "first in LD_PRELOAD" in result.stderr
    assert checked("out").rows("object")[0]["kind"] == "mapping"


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_omp_alloc(compiler):
    source = "objects/openmp_allocator.c"
    rows = trace(build(source, "-fopenmp", compiler=compiler)).rows("object")
    for marker in ("// first block", "// second block"):
        assert row_at(rows, source, marker)["share"] > 0.2


@both_samplers
def test_a_reused_address_belongs_to_the_object_of_its_time(sampler):
    rows = trace_heap("reused_address", sampler).rows("object")
    first, second = row_at(rows, HEAP, "// three quarters"), row_at(rows, HEAP, "// one quarter")
    assert 0.6 < first["share"] < 0.88 and first["share"] + second["share"] > 0.97
    assert (first["allocations"], first["bytes"]) == (40, MEBIBYTE)
    assert first["lifetime_seconds"] >= 0.009


@allocators
def test_a_million_small_nodes_are_named_by_their_line(allocator):
    row = row_at(trace_heap("linked_list", env=on_top_of(allocator)).rows("object"), HEAP, "// a node")
    assert row["share"] > 0.85 and row["bytes_estimated"] and 24e6 < row["bytes"] < 50e6


def test_small_blocks_on_one_page_are_told_apart():
    rows = trace_heap("small_neighbours").rows("object")
    assert_objects(rows, HEAP, ["// small left", "// small right"], 256)


@both_samplers
def test_first_touch_names_the_line_and_divides_among_threads(sampler):
    traced = trace_heap("first_touches", sampler)
    row = row_at(traced.rows("object"), HEAP, "// touched by two")
    assert row["first_touch"] == line_of(HEAP, "// filled by the thread")
    assert row["placement"]["estimated"] == (sampler == "signal")
    assert 0.55 < row["placement"]["threads"]["1"] < 0.95
    filler = next(thread for thread in traced.rows("thread") if thread["thread"] == 1)
    assert filler["faults"] == pytest.approx(192 * MEBIBYTE / 4096, rel=0.25) and filler["system_seconds"] > 0


def test_recycled_pages_have_an_inherited_placement():
    row = row_at(trace_heap("recycled_pages").rows("object"), HEAP, "// on recycled pages")
    assert row["placement"]["origin"] == "inherited" and row["first_touch"] is None


def plugin(name):
    return build("objects/plugin.c", "-shared", "-fPIC", f"-DDATA={name}_data", f"-DWORK={name}_work")


def elsewhere(*flags):
    return build("objects/elsewhere.c", "-fopenmp", *flags, str(plugin("linked")), compiler="clang")


def assert_named_without_allocations(rows):
    kinds = {Path(row["name"]).name: row["kind"] for row in rows if row["share"] > 0.02}
    assert kinds.items() >= {
        "global_table": "static", "per_thread": "static", "stack of thread 0": "stack",
        "stack of thread 1": "stack", "file with spaces": "mapping", "gone (deleted)": "mapping"}.items()


@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]], ids=["pie", "fixed"])
def test_statics_stacks_mappings_and_unloaded_libraries(flags):
    traced = trace(elsewhere(*flags), plugin("light"), plugin("heavy"))
    rows = traced.rows("object")
    assert_named_without_allocations(rows)
    assert row_at(rows, "objects/plugin.c", "// in a constructor")["share"] > 0.02
    shares = {Path(row["name"]).name: row["share"] for row in rows}
    assert "unmapped soon" in shares and shares.get("unknown", 0) < 0.01
    # The two libraries take turns at the same addresses.
    assert shares["heavy_data"] > 2 * shares["light_data"] > 0
    for name in ("light", "heavy"):
        (caller,) = traced.rows("callers", "--object", f"{name}_data")[:1]
        assert f"{name}_work" in caller["name"] and caller["share"] > 0.9


def test_as_an_openmp_tool_it_names_what_it_can_and_says_what_is_missing():
    run(elsewhere(), env={"OMP_TOOL_LIBRARIES": harness.LIBRARY, "NUMATRACE_OUTPUT": "out"})
    rows = checked("out").rows("object")
    assert_named_without_allocations(rows)
    assert not [row for row in rows if row["kind"] == "heap"]
    assert "preload" in run(harness.NUMATRACE, "report", "out").stdout.lower()
