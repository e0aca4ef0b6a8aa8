"""Command lines and inputs of the real programs that the tests and benchmarks trace."""

from pathlib import Path

from support import harness

ONE_THREAD = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}


def lammps(steps):
    """A Lennard-Jones melt of 32,000 atoms."""
    return [harness.need("lmp"), "-in", harness.PROGRAMS / "real" / "lennard_jones.lmp", "-log", "none",
            "-var", "cells", 20, "-var", "steps", steps]


def hpc_challenge(order):
    """Writes its input to the current directory: one value a line, for blocks of 80 on a grid of 1 by 2."""
    values = ["title", "", "HPL.out", 8, 1, order, 1, 80, 0, 1, 1, 2, 16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1,
              1, 2, 64, 0, 0, 1, 8, "#", 0, 1200, 0, 40]
    Path("hpccinf.txt").write_text("".join(f"{value}\n" for value in values))
    return [harness.need("hpcc")]
