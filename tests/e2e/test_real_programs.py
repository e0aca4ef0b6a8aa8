"""Debian's own LAMMPS and HPC Challenge, unmodified, on two ranks."""

import re
from pathlib import Path

import pytest

from support.harness import mpirun, run, trace
from support.workloads import ONE_THREAD, hpc_challenge, lammps


def assert_good_data(traced):
    summary = traced.run
    assert (summary["ranks"], summary["complete"], summary["lost"]) == (2, True, 0)
    assert all(row["addressed"] >= 20 for row in traced.rows("rank"))
    assert summary["node_known"] >= 0.95 * summary["addressed"]
    assert summary["object_known"] > 0.98 * summary["addressed"]


def test_lammps():
    command = lammps(steps=100)

    def thermodynamics(result):
        return re.search(r"Step +Temp.*?(?=Loop time)", result.stdout, re.DOTALL).group()

    traced = trace(*command, launcher=mpirun(2), env=ONE_THREAD)
    assert thermodynamics(traced.result) == thermodynamics(run(*mpirun(2), *command, env=ONE_THREAD))
    assert_good_data(traced)
    assert traced.contents.communication_complete and len(traced.contents.messages) > 500
    assert "LAMMPS_NS::PairLJCut::compute" in [row["name"] for row in traced.rows("function")[:3]]
    sites = [row["site_function"] or "" for row in traced.rows("object") if row["kind"] == "heap"]
    assert any("AtomVec::grow" in site for site in sites) and not any("Memory::s" in site for site in sites)


def test_hpc_challenge():
    (program,) = hpc_challenge(order=1000)

    def results():
        text = Path("hpccoutf.txt").read_text()
        Path("hpccoutf.txt").unlink()
        return re.findall(r"^(?:Success|HPL_[AB]norm\w+|HPL_N|\w+_Errors|PTRANS_residual)=.*", text, re.M)

    run(*mpirun(2), program, env=ONE_THREAD)
    expected = results()
    # The limit has its later calls summarised, so that Python can check the archive in seconds.
    traced = trace(program, launcher=mpirun(2), env=ONE_THREAD, options=["--max-size", "24M"], timeout=300)
    assert results() == expected and "Success=1" in expected
    assert_good_data(traced)


@pytest.mark.parametrize("command", [["sort", "-R", "/usr/include/elf.h"], ["ls", "/"]], ids=["sort", "ls"])
def test_everyday_commands(command):
    traced = trace(*command)
    assert sorted(traced.result.stdout.splitlines()) == sorted(run(*command).stdout.splitlines())
    assert traced.contents.complete
