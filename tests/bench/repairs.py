"""Usage: NUMATRACE_TEST_BUILD=BUILD python3 tests/bench/repairs.py

Times faulty programs of the corpus against their repairs, in turns and without the tool, and sets the gain
beside the bound that `numatrace advise` gave for the faulty one.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import corpus, harness  # noqa: E402

ROUNDS = 3
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": 0, "MALLOC_TRIM_THRESHOLD_": -1}
# The program, its arguments and kind, and settings that repair it; without those its twin does.
CASES = [
    ("counters.c", [20], "false-sharing", None),
    ("partial_sums.cpp", [8], "false-sharing", None),
    ("churn_vector.cpp", [12], "allocation-churn", None),
    ("churn_vector.cpp", [12], "allocation-churn", KEEP_FREED_MEMORY),
]


def seconds(command, env):
    start = time.monotonic()
    harness.run(*command, env=env)
    return time.monotonic() - start


def measure(name, arguments, kind, settings):
    env = corpus.PINNED if "#pragma omp" in (harness.PROGRAMS / "corpus" / name).read_text() else {}
    faulty = [corpus.build(name), *arguments]
    repaired = [corpus.build(name, repaired=not settings), *arguments]
    with tempfile.TemporaryDirectory() as directory:
        harness.run(harness.NUMATRACE, "run", "-o", f"{directory}/out", "--", *faulty, env=env)
        bound = corpus.check_first(corpus.advise(f"{directory}/out"), kind)["gain_bound"]
    ratio = statistics.median(seconds(repaired, {**env, **(settings or {})}) / seconds(faulty, env)
                              for _ in range(ROUNDS))
    print(f"{name:18} {'settings' if settings else 'twin':9} {1 / ratio:7.2f}x {1 - ratio:7.1%} {bound:7.1%}",
          flush=True)


if __name__ == "__main__":
    print(f"{'program':18} {'repair':9} {'speed-up':>8} {'gain':>7} {'bound':>7}")
    for case in CASES:
        measure(*case)
