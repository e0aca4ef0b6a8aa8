"""Placement plans for the programs of tests/programs/plan, and what those print of their memory."""

from pathlib import Path

from support.harness import build, line_of

PATHS = "plan/paths.c"
ALLOCATORS = {"malloc": "// by malloc", "calloc": "// by calloc", "realloc": "// by realloc",
              "aligned": "// by aligned_alloc", "wrapped": "// by a wrapper", "openmp": "// by omp_alloc",
              "mmap": "// by mmap", "recycled": "// on recycled pages"}
PLANNED = {*ALLOCATORS, "right", "second", "table", "library", "library_table"}


def program(source, *flags, compiler=None):
    return build(source, "-fopenmp", "-D_GNU_SOURCE", "-lnuma", *flags, compiler=compiler)


def paths_command(compiler="gcc"):
    return [program(PATHS, compiler=compiler), build("plan/library.c", "-shared", "-fPIC")]


def paths_plan(policy):
    """Gives the policy to the blocks that PLANNED names."""
    targets = [*(line_of(PATHS, marker) for marker in ALLOCATORS.values()),
               f"{line_of(PATHS, '// two on a line')} variable right",
               f"{line_of(PATHS, '// field')} from {line_of(PATHS, '// the second field')}",
               line_of("plan/library.c", "// in the library"), "static table", "static library_table"]
    return "numatrace plan 1\n" + "".join(f"{target} {policy}\n" for target in targets)


def write(text, path="plan"):
    Path(path).write_bytes(text.encode())
    return path


def shown(output, column):
    """By name, the policy (column 1) or the nodes (column 2) that a program printed."""
    return {words[0]: words[column] for words in map(str.split, output.splitlines())}
