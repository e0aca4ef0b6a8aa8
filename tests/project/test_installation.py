"""A fresh clone builds, and what it installs and packs works when the clone and the build are gone.

One build serves all. It is of the last commit, so a file that was never added shows here.
"""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.harness import PASSIVE, PROGRAMS, TESTS, build, checked, mpirun, need, open_mpi, run

SOURCE = TESTS.parent
LMOD = "/usr/share/lmod/lmod/libexec/lmod"


@dataclass
class Installations:
    scratch: Path  # Where the clone and the build were.
    moved: Path  # Installed under DESTDIR, and moved to a path with a space.
    without_mpi: Path  # It also has lib64 for lib.
    configure_output: str  # Of the latter.
    package: Path | None


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if run(need("git"), "-C", SOURCE, "ls-files", "--error-unmatch", "quickstart", status=None).returncode:
        pytest.skip("the source is not a git checkout of this user's")
    scratch, home = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("home")
    clone, tree = scratch / "the clone", scratch / "the build"
    run("git", "clone", "--quiet", SOURCE, clone)

    def configure_and_build(*options):
        output = run(need("cmake"), "-S", clone, "-B", tree, *options).stdout
        run("cmake", "--build", tree, "--parallel", os.cpu_count(), timeout=800)
        return output

    # Without optimisation it is quick; the debug information has paths that the package must lose.
    configure_and_build("-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-g1")
    run("cmake", "--install", tree, "--prefix", "/opt/numatrace", env={"DESTDIR": home / "stage"})
    moved = (home / "stage/opt/numatrace").rename(home / "moved here")
    assert not [path for path in (home / "stage").rglob("*") if not path.is_dir()]

    package = None
    if shutil.which("dpkg-shlibdeps") and shutil.which("file"):
        run("cpack", cwd=tree)
        (packed,) = tree.glob("numatrace_*_amd64.deb")
        package = packed.rename(home / packed.name)

    output = configure_and_build("-DNUMATRACE_FIND_MPI=OFF", "-DCMAKE_INSTALL_LIBDIR=lib64")
    run("cmake", "--install", tree, "--prefix", home / "without mpi")
    shutil.rmtree(scratch)
    return Installations(scratch, moved, home / "without mpi", output, package)


@pytest.fixture
def unpacked(installed):
    if not installed.package:
        pytest.skip("dpkg-dev and file are not installed")
    run("dpkg-deb", "--extract", installed.package, "deb")
    return Path("deb/usr").resolve()


def trace_hybrid_program(prefix):
    """Runs, reports and advises with that installation alone. Gives the kinds of region, and stderr."""
    program = build("cli/hybrid_sum.c", "-fopenmp", compiler=open_mpi("mpicc"))
    numatrace = prefix / "bin/numatrace"
    result = run(*mpirun(2), numatrace, "run", "-o", "out", "--", program,
                 env={"TMPDIR": Path.cwd(), **PASSIVE})
    assert "(2 ranks" in result.stderr
    assert re.search(r"terms .* hybrid_sum\.c:\d+", run(numatrace, "report", "out").stdout)
    advice = run(numatrace, "advise", "out", "--on", "package:2 numa:1 core:2 pu:1", "--ranks-per-host", 1)
    assert "serial-first-touch" in advice.stdout
    return {row["region_kind"] for row in checked("out").rows("region")}, result.stderr


def test_the_installed_tree_works(installed):
    assert {"parallel", "MPI_Allreduce"} <= trace_hybrid_program(installed.moved)[0]


def test_the_package_works(unpacked):
    assert {"parallel", "MPI_Allreduce"} <= trace_hybrid_program(unpacked)[0]
    assert (unpacked / "share/man/man1/numatrace.1.gz").exists()
    assert (unpacked / "share/bash-completion/completions/numatrace").exists()


def test_the_package_needs_no_mpi_and_knows_nothing_of_its_build(installed, unpacked):
    depends = run("dpkg-deb", "--field", installed.package, "Depends").stdout
    assert "libhwloc" in depends and "libzydis" in depends and "mpi" not in depends
    for file in (path for path in unpacked.rglob("*") if path.is_file()):
        contents = file.read_bytes()
        assert bytes(installed.scratch) not in contents, file
        if contents.startswith(b"\x7fELF"):
            assert not re.search("RPATH|RUNPATH", run(need("readelf"), "--dynamic", file).stdout), file


def test_a_build_without_mpi_works_and_says_what_it_leaves_out(installed):
    prefix = installed.without_mpi
    assert (prefix / "lib64/libnumatrace.so").exists() and not (prefix / "lib").exists()
    assert installed.configure_output.count("left out, so programs on that MPI are sampled without") == 2
    assert "Built without Open MPI and MPICH" in run(prefix / "bin/numatrace", "--version").stdout
    assert re.search(r"note +Open MPI +has no module", run(prefix / "bin/numatrace", "doctor").stdout)
    kinds, messages = trace_hybrid_program(prefix)
    assert "parallel" in kinds and "MPI_Allreduce" not in kinds
    assert messages.count("MPI calls are not traced, but sampling goes on") == 1


@pytest.fixture(params=["lib", "lib64"])
def library_directory(installed, request):
    return (installed.moved if request.param == "lib" else installed.without_mpi) / request.param


def check_clients(prefix, annotated, sampling):
    run(prefix / "bin/numatrace", "run", "-o", "out", annotated, env={"TMPDIR": Path.cwd()})
    assert "the phase" in [row["name"] for row in checked("out").rows("region")]
    assert run(sampling).stdout == "signal\n"


def test_programs_build_with_pkg_config(library_directory):
    def flags(module):
        search = {"PKG_CONFIG_PATH": library_directory / "pkgconfig"}
        return shlex.split(run(need("pkg-config"), "--cflags", "--libs", module, env=search).stdout)

    run("gcc", PROGRAMS / "client/annotated.c", "-o", "annotated", *flags("numatrace"))
    run("gcc", PROGRAMS / "client/sampling.c", "-o", "sampling", *flags("numatrace-sampling"),
        f"-Wl,-rpath,{library_directory}")
    check_clients(library_directory.parent, "./annotated", "./sampling")


def test_programs_build_with_cmake(library_directory):
    # Debian's CMake does not look in lib64.
    run("cmake", "-S", PROGRAMS / "client", "-B", ".", f"-DCMAKE_PREFIX_PATH={library_directory}/cmake")
    run("cmake", "--build", ".")
    check_clients(library_directory.parent, "./annotated", "./sampling")


def test_the_module_file_loads_through_a_link(installed):
    Path("modules").mkdir()
    Path("modules/numatrace").symlink_to(installed.moved / "share/modulefiles/numatrace")
    module = shutil.which(LMOD) or need("modulecmd")
    script = (f'eval "$({module} bash load numatrace)"; command -v numatrace; '
              "pkg-config --exists numatrace && numatrace run -o out true")
    result = run("bash", "-c", script, env={"MODULEPATH": Path("modules").resolve(), "TMPDIR": Path.cwd()})
    assert result.stdout == f"{installed.moved}/bin/numatrace\n" and "no setting" not in result.stderr
