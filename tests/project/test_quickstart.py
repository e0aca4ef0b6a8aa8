"""What quickstart asks of the system, seen through stand-ins for its tools; and the example of its demo."""

import os
from pathlib import Path

import pytest

from support.harness import PASSIVE, TESTS, mpirun, open_mpi, run, trace

QUICKSTART = TESTS.parent / "quickstart"


@pytest.fixture
def system():
    """A Debian that lacks only Zydis and LAMMPS. Gives the variables that lead to it."""
    tools = {
        "dpkg-query": 'case "$*" in *zydis*|*lammps*) exit 1;; *) printf "ii ";; esac',
        "apt-get": f'echo "$@" >>"{Path.cwd()}/apt.log"; exit "${{APT_STATUS:-0}}"',
        "sudo": 'exec "$@"',
        "cmake": "exit 9",
        "mkdir": "exit 1",  # Keeps the build out of the source tree.
    }
    for name, script in tools.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    return {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "TMPDIR": Path.cwd()}


@pytest.mark.parametrize("command, packages", [("demo", "libzydis-dev"), ("test", "libzydis-dev lammps")])
def test_only_what_is_missing_and_needed_is_installed(system, command, packages):
    assert f": {packages}\n" in run(QUICKSTART, command, env=system, status=9).stdout
    assert Path("apt.log").read_text().endswith(f" --no-install-recommends {packages}\n")


def test_a_failed_installation_stops_it(system):
    assert "could not install" in run(QUICKSTART, "demo", env={**system, "APT_STATUS": 100}, status=1).stderr


def test_the_example_shows_its_serially_initialised_array():
    source = TESTS.parent / "docs/examples/stencil.c"
    run(open_mpi("mpicc"), "-O2", "-g", "-fopenmp", source, "-o", "stencil")
    rows = trace("./stencil", launcher=mpirun(2), env=PASSIVE).rows("object")
    row = next(row for row in rows if "conductivity" in row["name"])
    line = int(row["site"].rpartition(":")[2])
    assert "conductivity = malloc" in source.read_text().splitlines()[line - 1]
