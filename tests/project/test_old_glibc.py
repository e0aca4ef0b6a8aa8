"""The whole product builds against glibc 2.28 and Linux 4.18's headers, with its libraries in other prefixes.

NUMATRACE_TEST_SYSROOT is a conda-forge prefix with that sysroot, its gcc, and the libraries that conda-forge
has. OTF2, Zydis and libiberty are lent by the host, so the preloaded library runs on the old glibc,
but the numatrace program, which needs that OTF2, runs on the host's.
"""

import os
import re
from pathlib import Path

import pytest

from support.harness import BUILD, TESTS, build, checked, line_of, need, run

OLDEST_GLIBC = (2, 28)
COMPILER = "bin/x86_64-conda-linux-gnu-gcc"
# What the host lends: each dependency's name in CMake, and its headers.
LENT = {"otf2": ["otf2"], "zydis": ["Zydis", "Zycore"], "iberty": ["demangle.h", "libiberty.h", "ansidecl.h"]}


def lend_from_host(prefix):
    """Gives those libraries a prefix of their own, away from the host's glibc."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
    for folder in "include", "lib":
        (prefix / folder).mkdir(parents=True)
    for name, headers in LENT.items():
        library = Path(cache[f"{name}_LIBRARY"])
        for version in library.parent.glob(f"{library.name}*"):
            (prefix / "lib" / version.name).symlink_to(version)
        for header in headers:
            (prefix / "include" / header).symlink_to(Path(cache[f"{name}_INCLUDE_DIR"], header))
    return prefix


@pytest.fixture(scope="module")
def conda():
    return Path(os.environ.get("NUMATRACE_TEST_SYSROOT") or pytest.skip(
        "NUMATRACE_TEST_SYSROOT does not name a conda-forge prefix with glibc 2.28; .ci/run makes one"))


@pytest.fixture(scope="module")
def old_build(conda, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run(need("cmake"), "-S", TESTS.parent, "-B", folder, f"-DCMAKE_C_COMPILER={conda / COMPILER}",
        f"-DCMAKE_PREFIX_PATH={conda};{lend_from_host(folder / 'lent')}",
        "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined", "-DCMAKE_BUILD_TYPE=None",
        "-DNUMATRACE_WERROR=ON", "-DBUILD_TESTING=OFF")
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), timeout=800)
    return folder


def test_the_product_needs_no_newer_symbol(old_build):
    for file in old_build / "bin/numatrace", *(old_build / "lib").rglob("*.so"):
        versions = re.findall(r"GLIBC_(\d+)\.(\d+)", run(need("readelf"), "--version-info", file).stdout)
        assert max((int(major), int(minor)) for major, minor in versions) <= OLDEST_GLIBC, file


@pytest.mark.parametrize("sampler", ["auto", "signal"])
def test_a_program_is_traced_on_the_old_glibc(conda, old_build, sampler):
    glibc = conda / "x86_64-conda-linux-gnu/sysroot/lib64"
    link = f"-Wl,--dynamic-linker={glibc}/ld-linux-x86-64.so.2,-rpath={glibc},--no-as-needed"
    program = build("cli/glibc_version.c", link, "-lpthread", "-ldl", "-lrt", "-lm",
                    compiler=conda / COMPILER)
    result = run(old_build / "bin/numatrace", "run", "-o", "out", "--sampler", sampler, program)
    assert result.stdout == "2.28\n"
    assert checked("out").rows("object")[0]["site"].endswith(line_of("cli/glibc_version.c", "the block"))
