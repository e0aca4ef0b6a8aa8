"""The MPI implementations that the tests build with and run on."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import harness


@dataclass
class Mpi:
    name: str  # "openmpi", "openmpi5" or "mpich"

    def tool(self, tool):
        if self.name == "openmpi":
            return harness.open_mpi(tool)
        if self.name == "mpich":
            return harness.need(f"{tool}.mpich")
        if not os.environ.get("NUMATRACE_TEST_OPEN_MPI_5"):
            pytest.skip("NUMATRACE_TEST_OPEN_MPI_5 does not name the prefix of an Open MPI 5")
        return Path(os.environ["NUMATRACE_TEST_OPEN_MPI_5"]) / "bin" / tool

    def build(self, source, *flags):
        wrapper = {".c": "mpicc", ".cpp": "mpicxx", ".F90": "mpif90"}[Path(source).suffix]
        # A packaged Open MPI may name compilers that are not installed.
        compilers = {"OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran"}
        return harness.build(f"mpi/{source}", "-D_GNU_SOURCE", *flags, compiler=self.tool(wrapper),
                             env=compilers)

    def launcher(self, ranks):
        options = [] if self.name == "mpich" else ["--oversubscribe", "--bind-to", "none"]
        return [self.tool("mpirun"), *options, "-np", ranks]

    def trace(self, source, ranks, *arguments, flags=(), **options):
        return harness.trace(self.build(source, *flags), *arguments, launcher=self.launcher(ranks), **options)


OPEN_MPI = Mpi("openmpi")
OPEN_MPI_5 = Mpi("openmpi5")
MPICH = Mpi("mpich")


def on(*implementations):
    """Runs a test, which takes `mpi`, on each of them."""
    return pytest.mark.parametrize("mpi", implementations, ids=lambda mpi: mpi.name)
