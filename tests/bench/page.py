#!/usr/bin/python3
"""Measures the page of large runs, and prints a Markdown table. See docs/html.md.

usage: NUMATRACE_TEST_BUILD=build tests/bench/page.py [CASE...]
"""

import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import harness  # noqa: E402
from support.browser import AFTER_A_FRAME, chromium  # noqa: E402
from support.harness import NUMATRACE  # noqa: E402
from support.large_runs import write_run, write_scattered_run  # noqa: E402

REPEATS = 5
CASES = {
    "usual": partial(write_run, ranks=4, threads=4, samples=10**5, objects=50),
    "samples": partial(write_run, ranks=4, threads=4, samples=10**7, objects=1000),
    "threads": partial(write_run, ranks=1, threads=512, samples=10**6, objects=50),
    "ranks": partial(write_run, ranks=1024, threads=8, samples=10**7, objects=50),
    "scattered": partial(write_scattered_run, ranks=64, threads=16, samples=10**7, objects=700),
}
CHOOSE = """(() => {
    const start = performance.now();
    document.querySelector('[data-key="object-0"]').click();
    return start;
})()"""


def cost(*command):
    """Seconds of CPU time, and MiB."""
    harness.run(harness.need("/usr/bin/time"), "-o", "used", "-f", "%U %S %M", *command, timeout=1800)
    user, system, kibibytes = map(float, Path("used").read_text().split())
    return user + system, kibibytes / 1024


def seconds_in_browser(browser):
    """To open the page, and to choose an object in it."""
    opening = browser.open(Path("page.html").resolve())
    start = browser.evaluate(CHOOSE)
    return opening, (browser.driver.execute_async_script(AFTER_A_FRAME) - start) / 1000


def measure(name):
    CASES[name]("out")
    harness.run(NUMATRACE, "merge", "out", timeout=1800)
    advising, _ = cost(NUMATRACE, "advise", "out")
    writing, memory = cost(NUMATRACE, "html", "out", "-o", "page.html")
    with chromium() as browser:
        trials = [seconds_in_browser(browser) for _ in range(REPEATS)]
        assert not browser.complaints()
    opening, choosing = map(statistics.median, zip(*trials))
    print(f"| {name} | {Path('page.html').stat().st_size / 1e6:.1f} | {opening:.1f} | {choosing:.1f} "
          f"| {writing:.1f} | {writing / advising:.1f} | {memory:.0f} |", flush=True)


def main(names):
    if not set(names) <= set(CASES):
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    print("| Case | Page, MB | Opens in, s | A choice, s | `html`, CPU s | Times `advise` | Memory, MiB |")
    print("|---|---|---|---|---|---|---|")
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            measure(name)


if __name__ == "__main__":
    main(sys.argv[1:])
