"""Runs commands in tests/vm/numa-vm: a real kernel on an emulated machine with several NUMA nodes."""

import shlex
from pathlib import Path

import pytest

from support import harness

NUMA_VM = harness.TESTS / "vm" / "numa-vm"


def run_in_vm(commands, *options, cwd=None, env=None):
    """Runs the commands in one boot, without NUMA balancing, and stops at the first that fails.

    A merge takes the emulator several seconds, so traces are merged on the host unless they ask otherwise.
    """
    kernel = options[options.index("--kernel"):][:2] if "--kernel" in options else ()
    prepared = harness.run(NUMA_VM, *kernel, "--prepare", status=None, timeout=600)
    if prepared.returncode != 0:
        pytest.skip(prepared.stderr.strip().splitlines()[-1])
    script = " && ".join(shlex.join(map(str, command)) for command in commands)
    harness.run(NUMA_VM, "--balancing", "off", "--timeout", 600, *options, "--", "sh", "-c", script,
                cwd=cwd, env={**harness.PASSIVE, "NUMATRACE_MERGE": "later", **(env or {})}, timeout=660)
    for journals in list(Path(cwd or ".").glob("*/journal")):
        harness.run(harness.NUMATRACE, "merge", journals.parent)
