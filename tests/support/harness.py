"""Builds the programs of tests/programs, runs them under numatrace, and reads the results."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
PROGRAMS = TESTS / "programs"
BUILD = Path(os.environ.get("NUMATRACE_TEST_BUILD", TESTS.parent / "build")).resolve()
NUMATRACE = BUILD / "bin" / "numatrace"
LIBRARY = BUILD / "lib" / "libnumatrace.so"
TEST_DATA = Path(os.environ["NUMATRACE_TEST_DATA"]) if os.environ.get("NUMATRACE_TEST_DATA") else None

ENVIRONMENT = {
    "OMP_NUM_THREADS": "2",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",  # Probing for networks would take most of each test's time.
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# For programs with many barriers. Where a team's threads meet on one CPU, spinning would outweigh their work.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def has_memory_pmu():
    devices = Path("/sys/bus/event_source/devices")
    return (devices / "ibs_op").exists() or any(devices.glob("cpu*/events/mem-loads"))


def perf_paranoia():
    return 0 if os.geteuid() == 0 else int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


# The tests expect shares of time. Those of the hardware samplers ask for `auto` again.
if has_memory_pmu() and perf_paranoia() <= 2:
    ENVIRONMENT["NUMATRACE_SAMPLER"] = "timer"


def need(program):
    """The path of a program; without it the test is skipped."""
    return shutil.which(str(program)) or pytest.skip(f"{program} is not installed")


def need_perf():
    """Skips the test where this user may not use perf events."""
    if perf_paranoia() > 2:
        pytest.skip(f"perf events are forbidden here (kernel.perf_event_paranoid is {perf_paranoia()})")


def environment(extra=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMATRACE_")}
    return {**inherited, **ENVIRONMENT, **{name: str(value) for name, value in (extra or {}).items()}}


def run(*command, env=None, status=0, timeout=120, **options):
    """Runs a command to its end, and checks its exit status unless `status` is None."""
    with subprocess.Popen([str(word) for word in command], env=environment(env), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
                          start_new_session=True, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), f"{command} gave {process.returncode}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def build(source, *flags, compiler=None, env=None):
    """Compiles a file of tests/programs with -O2 -g and the flags, once for each version of it."""
    path = PROGRAMS / source
    compiler = need(compiler or {".c": "gcc", ".cpp": "g++"}.get(path.suffix, "gfortran"))
    inputs = [path, *sorted({*PROGRAMS.glob("*.h"), *path.parent.glob("*.h")})]
    # The time counts too, since a source that is newer than its program gives no names.
    versions = [(file.read_bytes(), file.stat().st_mtime_ns) for file in inputs]
    key = hashlib.sha256(repr((compiler, flags, env, versions)).encode())
    program = BUILD / "tests" / "programs" / key.hexdigest()[:12] / path.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        fresh = program.with_suffix(f".{os.getpid()}")
        run(compiler, "-O2", "-g", f"-I{PROGRAMS}", path, "-o", fresh, *flags, env=env, cwd=program.parent)
        fresh.rename(program)
    return program


def refusing(*calls):
    """Words that run the rest of a command line with these system calls refused, as a container would."""
    numbers = {"timer_create": 222, "mbind": 237, "get_mempolicy": 239, "unshare": 272, "move_pages": 279,
               "perf_event_open": 298, "process_vm_readv": 310, "close_range": 436}
    return [word for call in calls for word in (build("cli/refuse.c"), numbers[call])]


def open_mpi(tool):
    """Open MPI's mpicc, mpirun and so on, also where another MPI is the default."""
    return shutil.which(f"{tool}.openmpi") or need(tool)


def mpirun(ranks, *options):
    return [open_mpi("mpirun"), "--oversubscribe", "--bind-to", "none", "-np", ranks, *options]


def line_of(source, marker):
    """The "file:line" of the one line of a test program that holds the marker."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if marker in line]
    return f"{Path(source).name}:{number}"


def listed_commands():
    return re.findall(r"^  ([a-z]+) +[A-Z]", run(NUMATRACE, "--help").stdout, re.MULTILINE)


def listed_flags(command):
    """The long options in the help of a command, of which --help is the last."""
    return re.findall(r"^  (?:-\w, |    )(--[a-z-]+)", run(NUMATRACE, command, "-h").stdout, re.MULTILINE)


def report(directory, view=None, *options):
    """A report as parsed JSON."""
    by = ["--by", view] if view else []
    return json.loads(run(NUMATRACE, "report", directory, *by, "--format", "json", *options).stdout)


@dataclass
class Trace:
    """A finished run, whose archive has passed the checks."""

    directory: Path
    result: subprocess.CompletedProcess
    contents: object  # What archive_checks.check() found.

    def report(self, view=None, *options):
        return report(self.directory, view, *options)

    def rows(self, view, *options):
        return self.report(view, *options)["rows"]

    @property
    def run(self):
        return self.report()["run"]


def checked(directory, result=None):
    from support import archive_checks

    return Trace(Path(directory).resolve(), result, archive_checks.check(directory))


def trace(*command, launcher=(), options=(), directory="out", **run_options):
    """Runs a program under `numatrace run`, and checks the archive."""
    result = run(*launcher, NUMATRACE, "run", "-o", directory, *options, "--", *command, **run_options)
    return checked(directory, result)
