#!/usr/bin/python3
"""Measures merge, report and advise on large runs, and prints a Markdown table. See docs/scale.md.

usage: NUMATRACE_TEST_BUILD=build tests/bench/scale.py [CASE...]
"""

import os
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import harness  # noqa: E402
from support.harness import NUMATRACE  # noqa: E402
from support.large_runs import write_run  # noqa: E402

FAULTS = 10_000_000
FAULTING_PROGRAM = f"""
import mmap
for _ in range({FAULTS // 1000}):
    with mmap.mmap(-1, 4096000, mmap.MAP_PRIVATE) as pages:
        pages[::4096] = bytes(1000)
"""


def measure(case, step, *command):
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (1024, 1024))
    harness.run(harness.need("/usr/bin/time"), "-o", "used", "-f", "%e %U %S %M", *command, timeout=1800,
                preexec_fn=limit)
    wall, user, system, kibibytes = map(float, Path("used").read_text().split())
    print(f"| {case} | {step} | {wall:.1f} | {user + system:.1f} | {kibibytes / 1024:.0f} |", flush=True)
    return wall, user + system


def generated(case, ranks, threads, samples, objects):
    write_run("out", ranks, threads, samples, objects)
    if ranks > 256:
        measure(case, "`report`, unmerged", NUMATRACE, "report", "out")
        measure(case, "`advise`, unmerged", NUMATRACE, "advise", "out")
    measure(case, "`merge`", NUMATRACE, "merge", "out")
    if ranks > 256:
        harness.run("rm", "-r", *Path("out").glob("traces*"))
        measure(case, "`merge`, its serial step alone", NUMATRACE, "merge", "out")
    measure(case, "`report`", NUMATRACE, "report", "out")
    measure(case, "`report --by object,line`", NUMATRACE, "report", "out", "--by", "object,line")
    measure(case, "`advise`", NUMATRACE, "advise", "out")
    measure(case, "`export --to perfetto`", NUMATRACE, "export", "out", "--to", "perfetto", "-o", "/dev/null")
    measure(case, "`merge --calling-contexts`, once merged", NUMATRACE, "merge", "out", "--calling-contexts")


def against_perf(case):
    """Takes 2 GB in TMPDIR. The large buffer, which only root may lock, keeps perf from losing samples."""
    perf = harness.need("perf")
    buffer = ["-m", 4096] if os.geteuid() == 0 else []
    harness.run(perf, "record", "-e", "page-faults", "-c", 1, "-d", *buffer, "-o", "perf.data",
                sys.executable, "-c", FAULTING_PROGRAM, timeout=1800)
    measure(case, "`import`", NUMATRACE, "import", "perf.data", "-o", "out")
    samples = harness.report("out")["run"]["samples"]  # Which also brings the archive into the page cache.
    ours = measure(case, f"`report` of {samples:,} samples", NUMATRACE, "report", "out")
    harness.run("cksum", "perf.data")  # Likewise.
    theirs = measure(case, "`perf report`", perf, "report", "--stdio", "-i", "perf.data")
    wall, cpu = (their / our for their, our in zip(theirs, ours))
    print(f"| {case} | `perf report` / `report` | {wall:.1f}x | {cpu:.1f}x | |", flush=True)


CASES = {
    "usual": partial(generated, ranks=4, threads=4, samples=10**6, objects=1000),
    "samples": partial(generated, ranks=4, threads=4, samples=10**7, objects=1000),
    "objects": partial(generated, ranks=4, threads=4, samples=10**6, objects=10000),
    "410-ranks": partial(generated, ranks=410, threads=8, samples=410 * 256, objects=50),
    "4096-ranks": partial(generated, ranks=4096, threads=8, samples=4096 * 256, objects=50),
    "perf": against_perf,
}


def main(names):
    if not set(names) <= set(CASES):
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    print("| Case | Step | Wall, s | CPU, s | Memory, MiB |\n|---|---|---|---|---|")
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            CASES[name](name)


if __name__ == "__main__":
    main(sys.argv[1:])
