#!/usr/bin/python3
"""What numatrace costs, beside the bare program, perf record and EZTrace, all in one run.

Usage: tests/bench/overhead.py [--repeats N] [MEASUREMENT...]
It uses the build in build/, or in NUMATRACE_TEST_BUILD. docs/performance.md explains the method.
"""

import argparse
import contextlib
import operator
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import harness, workloads  # noqa: E402

TWO_RANKS = [harness.open_mpi("mpirun"), "--oversubscribe", "--bind-to", "core", "-np", 2]
PINNED = {"OMP_PLACES": "cores", "OMP_PROC_BIND": "close", "OMP_NUM_THREADS": 2}
NUMATRACE = [harness.NUMATRACE, "run", "-o", "out", "--"]
PERF = ["sh", "-c", 'exec perf record -q -o "perf.$$" -e cpu-clock/period=1000000/u '
        '-e page-faults/period=1/u -d --user-regs -- "$@"', "sh"]
CORE_TO_CORE = 4  # Times as many repeats for what depends on the distance between the two CPUs.


def parts(mpi=False):
    if mpi:
        return harness.build("bench/parts.c", "-DWITH_MPI", compiler=harness.open_mpi("mpicc"))
    return harness.build("bench/parts.c", "-fopenmp", compiler="clang")


def tools(eztrace_module=None, perf=False):
    chosen = {"bare": [], "numatrace": NUMATRACE}
    if perf and shutil.which("perf"):
        chosen["perf"] = PERF
    if eztrace_module and shutil.which("eztrace"):
        chosen["EZTrace"] = ["eztrace", "-t", eztrace_module]
    return chosen


def clear_results():
    for path in Path().iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != "hpccinf.txt":
            path.unlink()


def compare(chosen, repeats, measure):
    """The tools take turns, and each is held against the bare run of its own round.

    A virtual machine's speed shifts every few seconds, as the host moves its CPUs. Gives the median bare
    value, and for each tool that plus the median of what it added.
    """
    values = defaultdict(list)
    for _ in range(repeats):
        for name, prefix in chosen.items():
            clear_results()
            values[name].append(measure(prefix))
    bare = values["bare"]
    return {name: statistics.median(bare) + statistics.median(map(operator.sub, found, bare))
            for name, found in values.items()}


def step_time(case, launcher=(), mpi=False):
    """A run's median slice: unlike its mean, a stall of the machine does not move it."""
    def measure(prefix):
        lines = harness.run(*launcher, *prefix, parts(mpi), case, env=PINNED).stdout.splitlines()
        return statistics.median(float(line.split()[1]) for line in lines if line.startswith("slice "))
    return measure


def wall_time(command, launcher=(), env=None):
    def measure(prefix):
        start = time.monotonic()
        harness.run(*launcher, *prefix, *command, env=env, timeout=600)
        return time.monotonic() - start
    return measure


def show(what, figure, target, met, beside=""):
    print(f"{what:42} {figure:>12}  {'met' if met else 'MISSED':6} {target:18} {beside}", flush=True)


def show_against_eztrace(what, times, fraction):
    added = {name: value - times["bare"] for name, value in times.items()}
    if "EZTrace" not in added:
        print(f"{what}: {added['numatrace']:.0f} ns; EZTrace is not installed, so there is no target")
        return
    show(what, f"{added['numatrace']:.0f} ns", f"1/{fraction} of EZTrace's",
         added["numatrace"] <= added["EZTrace"] / fraction,
         f"EZTrace {added['EZTrace']:.0f} ns; bare {times['bare']:.0f} ns")


def show_ratio(what, times, target):
    ratios = {name: value / times["bare"] for name, value in times.items()}
    peers = "".join(f"{name} {ratios[name]:.2f}x; " for name in list(times)[2:])
    show(what, f"{ratios['numatrace']:.2f}x", f"{target:.2f}x", ratios["numatrace"] <= target,
         f"{peers}bare {times['bare']:.1f} ns")


def messages(repeats):
    times = compare(tools("openmpi"), CORE_TO_CORE * repeats, step_time("messages", TWO_RANKS, mpi=True))
    show_against_eztrace("Added to an MPI half round trip", times, 5)


def polls(repeats):
    times = compare(tools("openmpi"), repeats, step_time("polls", [*TWO_RANKS[:-1], 1], mpi=True))
    added = "; ".join(f"{name} {times[name] - times['bare']:.1f} ns" for name in list(times)[1:])
    print(f"Added to a poll of {times['bare']:.1f} ns that completes nothing: {added}", flush=True)


def regions(repeats):
    show_against_eztrace("Added to an empty parallel region",
                         compare(tools("ompt"), CORE_TO_CORE * repeats, step_time("regions")), 3)


def allocations(repeats):
    show_ratio("Small malloc and free", compare(tools(), repeats, step_time("allocations")), 1.25)


def faults(repeats):
    show_ratio("A phase that only faults", compare(tools(perf=True), repeats, step_time("faults")), 1.10)


def start(repeats):
    times = compare(tools("openmpi", perf=True), repeats, wall_time([parts(True), "nothing"], TWO_RANKS))
    added = {name: value - times["bare"] for name, value in times.items()}
    show("Start plus finalize, 2 ranks", f"{added['numatrace']:.2f} s", "0.25 s", added["numatrace"] <= 0.25,
         "; ".join(f"{name} {added[name]:.2f} s" for name in list(times)[2:]))


def interrupt_seconds(repeats):
    """The kernel's part of a sample, from a rate at which it stands far above the noise."""
    rate = 20000
    chosen = {"bare": [], "fast": [*NUMATRACE[:-1], "--rate", rate, "--"]}
    times = compare(chosen, repeats, step_time("arithmetic"))
    return (1 - times["bare"] / times["fast"]) / rate


class Watch:
    """Runs a traced command, and follows the CPU time and memory of its processes from outside."""

    def __init__(self, command, env):
        self.readings = []  # Each: CPU seconds of the collectors, those of the programs, kibibytes resident.
        with subprocess.Popen([str(word) for word in command], env=harness.environment(env),
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            self.began = time.monotonic()
            while job.poll() is None:
                time.sleep(0.1)
                with contextlib.suppress(OSError, ValueError):
                    self._read()
        self.seconds = time.monotonic() - self.began

    def _read(self):
        seconds, resident = [0, 0], 0
        for journal in Path("out/journal").glob("*.journal"):
            process = Path("/proc", journal.name.split(".")[2])
            resident = max(resident, int((process / "statm").read_text().split()[1]) * 4)
            for task in (process / "task").iterdir():
                is_program = (task / "comm").read_text() != "numatrace\n"
                seconds[is_program] += int((task / "schedstat").read_text().split()[0]) / 1e9
        if all(seconds) and (not self.readings or seconds[0] >= self.readings[-1][0]):
            self.readings.append((*seconds, resident))

    def steady(self):
        """Collectors' and programs' CPU seconds, without the first fifth and the last tenth of the run."""
        first, last = self.readings[len(self.readings) // 5], self.readings[-1 - len(self.readings) // 10]
        return last[0] - first[0], last[1] - first[1]


def whole_programs():
    return {"lmp": (workloads.lammps(steps=500), TWO_RANKS, workloads.ONE_THREAD),
            "hpcc": (workloads.hpc_challenge(order=3000), TWO_RANKS, workloads.ONE_THREAD),
            "triad": ([parts(), "triad"], [], PINNED), "stencil": ([parts(), "stencil"], [], PINNED)}


def archive_bytes():
    return sum(path.stat().st_size for path in Path("out").rglob("*") if path.is_file())


def steady(repeats):
    interrupt = interrupt_seconds(repeats)
    print(f"(the kernel takes {interrupt * 1e6:.1f} us for a sample)")
    for name, (command, launcher, env) in whole_programs().items():
        clear_results()
        watch = Watch([*launcher, *NUMATRACE, *command], env)
        collector, program = watch.steady()
        summary = harness.report("out")["run"]
        inside = sum(row["share"] for row in harness.report("out", "function")["rows"]
                     if row["module"] and row["module"].startswith(("libnumatrace", "mpi-")))
        shares = interrupt * summary["requested_rate"], collector / program, inside
        show(f"Steady slowdown of {name}", f"{sum(shares):.2%}", "1.5%", sum(shares) <= 0.015,
             "interrupts {:.2%}, collector {:.2%}, in the program's threads {:.2%}".format(*shares))
        per_sample = collector / program / summary["requested_rate"] * 1e6
        show("    collector's CPU time per sample", f"{per_sample:.1f} us", "3 us", per_sample <= 3)
        print(f"    whole archive: {archive_bytes() / summary['samples']:.0f} bytes for each of "
              f"{summary['samples']} samples, with {summary['touches']} touches and the calls")


def whole(repeats):
    for name, (command, launcher, env) in whole_programs().items():
        times = compare(tools("openmpi" if launcher else "ompt", perf=True), (repeats + 2) // 3,
                        wall_time(command, launcher, env))
        ratios = ", ".join(f"{tool} {times[tool] / times['bare']:.2f}x" for tool in list(times)[1:])
        print(f"Whole run of {name}: {times['bare']:.1f} s bare; {ratios}", flush=True)


def long_run(repeats):
    """Twenty times the usual rate stands for a run of twenty times the length."""
    speedup, command = 20, [parts(), "stencil"]
    clear_results()
    with subprocess.Popen(command, env=harness.environment(PINNED)) as bare:
        resident = os.wait4(bare.pid, 0)[2].ru_maxrss
    watch = Watch([*NUMATRACE[:-1], "--rate", 1000 * speedup, "--", *command], PINNED)
    early, late = (watch.readings[index][2] - resident for index in (len(watch.readings) // 3, -2))
    show("Memory in the program, 2 threads", f"{late / 1024:.1f} MiB", "18 MiB", late <= 18 * 1024,
         f"{early / 1024:.1f} MiB after a third of the run")
    summary = harness.report("out")["run"]
    size = archive_bytes() / summary["samples"]
    show("Archive size per sample", f"{size:.1f} B", "48 B", size <= 48, f"{summary['samples']} samples")
    finalize = Path("out/traces.otf2").stat().st_mtime - (time.time() - time.monotonic() + watch.began
                                                          + summary["seconds"])
    share = finalize / (summary["seconds"] * speedup)
    show("Finalize of a long run", f"{share:.2%}", "1%", share <= 0.01,
         f"{finalize:.2f} s for the samples of {summary['seconds'] * speedup:.0f} s")


MEASUREMENTS = [steady, messages, polls, regions, allocations, faults, start, long_run, whole]


def main():
    names = {measurement.__name__: measurement for measurement in MEASUREMENTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("measurements", nargs="*", metavar="MEASUREMENT", help=", ".join(names))
    arguments = parser.parse_args()
    if unknown := set(arguments.measurements) - set(names):
        parser.error(f"no such measurement: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        for name in arguments.measurements or names:
            names[name](arguments.repeats)


if __name__ == "__main__":
    main()
