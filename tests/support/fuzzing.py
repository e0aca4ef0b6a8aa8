"""Builds the libFuzzer targets of tests/fuzz, and runs them briefly."""

import fcntl
import os
from pathlib import Path

import pytest

from support import harness
from support.harness import run

BUILD = harness.BUILD / "fuzz"


def _build(name):
    clang = harness.need("clang")
    if not list(Path(run(clang, "-print-runtime-dir").stdout.strip()).glob("libclang_rt.fuzzer*")):
        pytest.skip("libFuzzer is not installed (Debian: libclang-rt-dev)")
    with open(harness.BUILD / "fuzz.lock", "w") as lock:  # Tests that run at once share the folder.
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("cmake", "-S", harness.TESTS.parent, "-B", BUILD, f"-DCMAKE_C_COMPILER={clang}",
            "-DCMAKE_BUILD_TYPE=Debug", "-DNUMATRACE_SANITIZE=fuzzer-no-link,address,undefined")
        run("cmake", "--build", BUILD, "--target", f"fuzz_{name}", "--parallel", os.cpu_count(), timeout=600)
    return BUILD / "tests" / f"fuzz_{name}"


def fuzz(name, seeds, runs):
    """Fails unless the target of tests/fuzz/NAME.c survives that many mutations of the seeds."""
    fuzzer = _build(name)
    Path("corpus").mkdir()
    for number, seed in enumerate(seeds):
        Path(f"corpus/{number}").write_bytes(seed)
    # The sanitizers' shadow memory collides with the address randomisation of recent kernels.
    fixed_layout = [] if run("setarch", "-R", "true", status=None).returncode else ["setarch", "-R"]
    result = run(*fixed_layout, fuzzer, "-seed=1", f"-runs={runs}", "corpus", timeout=600)
    assert f"Done {runs} runs" in result.stderr
