"""The programs of tests/programs/corpus, and what their advice must say."""

import json
from pathlib import Path

from support import harness

PINNED = {"OMP_PLACES": "threads", "OMP_PROC_BIND": "spread"}


def build(name, *flags, repaired=False):
    text = (harness.PROGRAMS / "corpus" / name).read_text()
    uses_mpi = "-DUSE_MPI" in flags or ("<mpi.h>" in text and "USE_MPI" not in text)
    compiler = harness.open_mpi("mpicxx" if name.endswith(".cpp") else "mpicc") if uses_mpi else None
    return harness.build(f"corpus/{name}", "-fopenmp", "-DOMPI_SKIP_MPICXX", *flags,
                         *["-DREPAIRED"] * repaired, compiler=compiler)


def marked(name, marker):
    """The "file:line" of each line that has the marker."""
    lines = (harness.PROGRAMS / "corpus" / name).read_text().splitlines()
    return {f"{Path(name).name}:{number}" for number, line in enumerate(lines, 1) if marker in line}


def advise(directory, *options):
    result = harness.run(harness.NUMATRACE, "advise", directory, "--format", "json", *options)
    return json.loads(result.stdout)


def kinds(advice):
    return [finding["kind"] for finding in advice["findings"]]


def check_first(advice, kind, name=None):
    """The first finding is of that kind and, given a program, names its marked lines. Gives the finding."""
    assert kinds(advice)[:1] == [kind], advice
    finding = advice["findings"][0]
    assert 0 < finding["gain_bound"] <= 1
    if name:
        assert finding["site"] in marked(name, "SITE"), finding
        assert finding["where"] in marked(name, "FAULT"), finding
    return finding
