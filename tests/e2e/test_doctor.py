"""`numatrace doctor` tells the truth about machines and programs that are known to be well or unwell."""

import os
import re
import shutil
from pathlib import Path

from support.harness import (BUILD, LIBRARY, NUMATRACE, PROGRAMS, build, need, need_perf, open_mpi, refusing,
                             run)


def doctor(*arguments, numatrace=NUMATRACE, refused=(), **options):
    """By section, each finding as one line: "verdict subject text"."""
    filters = refusing(*refused)
    output = run(*filters, numatrace, "doctor", *arguments, **options).stdout
    sections = [re.split(r"\n  (?=\S)", section) for section in output.split("\n\n")]
    return {title.strip(): "\n".join(" ".join(line.split()) for line in lines) for title, *lines in sections}


def has(text, pattern):
    return re.search(f"^{pattern}", text, re.MULTILINE)


def test_samplers_are_tried_for_real_and_leave_nothing():
    need_perf()
    found = doctor(env={"TMPDIR": Path.cwd(), "NUMATRACE_SAMPLER": "none", "NUMATRACE_RATE": "fast",
                        "OMP_TOOL": "disabled"})
    for sampler in "timer", "signal":
        assert has(found["Samplers"], rf"ok {sampler} works: [1-9]\d* samples, [1-9]\d* with a data address")
    for sampler in "pebs", "ibs":
        assert has(found["Samplers"], rf"ok {sampler} works|note {sampler} unavailable: \w")
    first_working = re.search(r"ok (\w+) works", found["Samplers"])[1]
    assert has(found["Samplers"], f"ok auto takes {first_working}")
    assert has(found["Installation"], "note variable NUMATRACE_RATE=fast")
    assert has(found["MPI and OpenMP"], "note OMPT turned off")
    assert "Ready to trace." in found
    assert not os.listdir()


def test_a_container_gets_causes_and_cures():
    found = doctor(refused=["perf_event_open", "move_pages"])
    assert has(found["Samplers"], "note timer unavailable: .*(seccomp|perf_event_paranoid)")
    assert has(found["Samplers"], "ok auto takes signal")
    assert has(found["Kernel"], "note move_pages refused .*seccomp")


def test_no_working_sampler_is_a_problem():
    found = doctor(refused=["perf_event_open", "timer_create"], status=1)
    assert has(found["Samplers"], "note signal unavailable: .*not permitted")
    assert not has(found["Samplers"], "note timer .*signal:")
    assert has(found["Samplers"], "PROBLEM auto")


def test_the_topology_is_shown():
    machine = "package:2 [numa(memory=4GiB)] [numa(memory=1GiB)] core:3 pu:1(indexes=0,1,4,2,3,5)"
    assert doctor(env={"HWLOC_SYNTHETIC": machine})["Topology"].splitlines()[2:] == [
        "ok node 2 CPUs 2-3,5; 4.0 GiB, kind DRAM; package 1",
        "ok node 3 memory only; 1.0 GiB, kind unknown; package 1",
    ]


def test_a_hybrid_program_and_the_module_that_it_lacks():
    program = build("cli/hello.c", "-fopenmp", "-Wl,--no-as-needed", compiler=open_mpi("mpicc"))
    found = doctor(program)["Program"]
    assert has(found, "ok debug info in the program")
    assert has(found, "ok MPI .*libmpi.* Open MPI family, which has a module")
    assert has(found, "ok OpenMP .*libgomp")

    for part in NUMATRACE, LIBRARY:
        copy = part.relative_to(BUILD)
        copy.parent.mkdir()
        shutil.copy(part, copy)
    found = doctor(program, numatrace="bin/numatrace", env={"OMP_TOOL_LIBRARIES": LIBRARY}, status=1)
    assert has(found["MPI and OpenMP"], "note MPICH has no module")
    assert has(found["Program"], "note MPI .*has no module.*NUMATRACE_MPI_COMPILERS")
    assert has(found["Program"], "PROBLEM OpenMP .*OMP_TOOL_LIBRARIES does nothing")


def test_a_stripped_program_with_a_missing_library():
    run(need("clang"), "-shared", "-xc", "/dev/null", "-o", "libgone.so")
    run("clang", "-fopenmp", "-s", PROGRAMS / "cli/hello.c", "-o", "hello", "-L.", "-lgone")
    os.remove("libgone.so")
    found = doctor("./hello", status=1)["Program"]
    assert has(found, "note debug info none.* -g")
    assert has(found, "PROBLEM library libgone.so is not found")
    assert has(found, "ok OpenMP .*libomp.*through OMPT")


def test_a_program_that_cannot_be_traced():
    static = build("cli/hello.c", "-static")
    assert has(doctor(static, status=1)["Program"], "PROBLEM file .*statically linked")
    assert has(doctor("./absent", status=1)["Program"], "PROBLEM file .*No such file")
