from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, license, requires, variant, version


class Numatrace(CMakePackage):
    """A memory and NUMA profiler for MPI+OpenMP programs. It shows which data sits on the wrong
    memory, which line put it there, and how to fix it."""

    # The checkout that holds this recipe. A copy of the recipe must name yours, or use `spack dev-build`.
    git = Path(__file__).resolve().parent.joinpath("../../../../../..").resolve().as_uri()

    license("MIT AND ISC AND BSD-3-Clause")  # The last two are those of the embedded modules of D3.

    version("main", branch="main")

    variant("mpi", default=True, description="Trace MPI calls")

    requires("platform=linux", msg="numatrace runs only on Linux")
    requires("target=x86_64:", msg="numatrace runs only on x86-64")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("elfutils")
    depends_on("hwloc@2:")
    depends_on("jansson")
    depends_on("libiberty+pic")
    depends_on("numactl")
    depends_on("otf2@3:")
    depends_on("zlib-api")
    depends_on("zstd")
    # Zydis is static by default, and goes into a shared library here. Its headers include those of Zycore.
    depends_on("zydis@4 cflags=-fPIC")
    depends_on("zycore-c")
    # Only its header is used: the module binds to the MPI that the traced program has loaded.
    depends_on("mpi@3:", when="+mpi")

    def cmake_args(self) -> list:
        compilers = self.spec["mpi"].mpicc if self.spec.satisfies("+mpi") else ""
        return [
            self.define("BUILD_TESTING", False),
            self.define("NUMATRACE_FIND_MPI", False),
            self.define("NUMATRACE_MPI_COMPILERS", compilers),
        ]
