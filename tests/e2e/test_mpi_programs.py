"""MPI from each language, beside other tools, and where there is no MPI that numatrace knows."""

import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from support import harness
from support.mpi import MPICH, OPEN_MPI, OPEN_MPI_5, on

STUBS_OUTPUT = "stubs got 1 2 3 4 5 6 7 8 9 10 11 12\nrank 42, result 37\n"


def build_stubs():
    return harness.build("mpi/stubs.c", "-shared", "-fPIC", "-fno-inline")


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
@on(OPEN_MPI, OPEN_MPI_5, MPICH)
def test_fortran_calls_count_once(mpi, binding):
    trace = mpi.trace("bindings.F90", 2, flags=[f"-D{binding}"])
    calls = "Init Comm_dup Send Recv Irecv Isend Waitall Allgather Comm_free Finalize".split()
    assert trace.result.stdout.split() == ["1", "1", "2", "2", "2"]
    assert trace.contents.enters == {f"MPI_{call}": 2 for call in calls}
    assert sorted((m.sender, m.tag, m.size) for m in trace.contents.messages) == [
        (0, 11, 12), (0, 12, 20), (1, 11, 12), (1, 12, 20)]
    gathers = [(c.sent, c.received) for c in trace.contents.collectives if c.operation == "ALLGATHER"]
    assert gathers == [(8, 16)] * 2


@on(OPEN_MPI, MPICH)
def test_exceptions_callbacks_and_files_leave_only_the_programs_calls(mpi):
    contents = mpi.trace("callbacks.cpp", 2).contents
    calls = ("Init Send Comm_dup Comm_dup Comm_free File_open File_write_at_all File_close Sendrecv_replace "
             "Finalize")
    assert contents.enters == Counter(f"MPI_{call}" for call in calls.split() * 2)
    assert {interval.depth for interval in contents.intervals} == {0}
    assert contents.communication_complete and len(contents.messages) == 2
    assert Path("ranks").read_text() == "01"


def test_mpi4py_is_traced_and_stubs_beside_it_are_not():
    if harness.run(sys.executable, "-c", "import mpi4py, numpy", status=None).returncode:
        pytest.skip("mpi4py or numpy is not installed")
    trace = harness.trace(sys.executable, harness.PROGRAMS / "mpi/arrays.py", build_stubs(),
                          launcher=OPEN_MPI.launcher(2))
    assert trace.result.stdout == STUBS_OUTPUT
    assert trace.contents.communication_complete
    assert sorted((m.sender, m.tag) for m in trace.contents.messages) == [(0, 1), (0, 2), (1, 1), (1, 2)]
    assert {m.size for m in trace.contents.messages if m.tag == 1} == {800}
    assert trace.contents.enters["MPI_Sendrecv"] == trace.contents.enters["MPI_Allreduce"] == 2


@pytest.mark.parametrize("order", [1, -1], ids=["numatrace first", "numatrace last"])
def test_another_tool_sees_its_calls_too(order):
    includes = harness.run(OPEN_MPI.tool("mpicc"), "--showme:compile").stdout.split()
    tool = harness.build("mpi/other_tool.c", "-shared", "-fPIC", "-D_GNU_SOURCE", *includes)
    libraries = [harness.LIBRARY, tool][::order]
    result = harness.run(*OPEN_MPI.launcher(2), "-x", f"LD_PRELOAD={libraries[0]}:{libraries[1]}",
                         "-x", "NUMATRACE_OUTPUT=out", OPEN_MPI.build("callbacks.cpp"))
    contents = harness.checked("out").contents
    assert result.stdout == "the other tool saw 1\n" * 2
    assert contents.enters["MPI_Sendrecv_replace"] == len(contents.messages) == 2


def test_unknown_mpi_gets_one_warning_and_its_calls_untouched():
    trace = harness.trace(harness.build("mpi/with_stubs.c", build_stubs()))
    assert trace.result.stdout == STUBS_OUTPUT
    assert trace.result.stderr.count("unknown MPI") == 1
    assert trace.contents.complete and not trace.contents.enters


def test_stubs_ahead_of_an_unused_mpi_do_not_wake_it():
    trace = harness.trace(OPEN_MPI.build("with_stubs.c", "-Wl,--no-as-needed", build_stubs()))
    assert trace.result.stdout == STUBS_OUTPUT
    assert trace.contents.complete and "MPI_Sendrecv" not in trace.contents.enters


def test_mpi_without_a_module_is_sampled_until_exit():
    for file in (harness.LIBRARY, harness.NUMATRACE):
        Path("bare", file.parent.name).mkdir(parents=True)
        shutil.copy(file, Path("bare", file.parent.name))
    result = harness.run(*OPEN_MPI.launcher(2), "bare/bin/numatrace", "run", "-o", "out", "--",
                         OPEN_MPI.build("messages.c"))
    contents = harness.checked("out").contents
    assert 1 <= result.stderr.count("NUMATRACE_MPI_COMPILERS") <= 2
    assert contents.ranks == [0, 1] and contents.complete and not contents.enters


def test_program_that_probes_for_mpi_runs_on():
    trace = harness.trace(harness.build("mpi/weak_probe.c"))
    assert trace.result.stdout == "initialized 0, rank 0\n"


@pytest.mark.parametrize("abi", ["openmpi", "mpich"])
def test_modules_link_no_mpi(abi):
    module = harness.LIBRARY.parent / "numatrace" / f"mpi-{abi}.so"
    if not module.exists():
        pytest.skip(f"the module for {abi} was not built")
    needed = [line for line in harness.run(harness.need("readelf"), "-d", module).stdout.splitlines()
              if "NEEDED" in line]
    assert needed and not any("mpi" in line for line in needed)
