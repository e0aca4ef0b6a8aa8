#include "symbols/system_code.h"

#include "base/text.h"
#include "symbols/patterns.h"

#include <stdio.h>
#include <string.h>

/* Names up to ".so". */
static const char *const libraries[] = {
    /* C and C++ */
    "ld", "ld-linux*", "ld-musl*", "libc", "libm", "libmvec", "libdl", "librt", "libpthread", "libutil",
    "libresolv", "libnss_*", "libgcc_s", "libatomic", "libstdc++", "libc++", "libc++abi", "libunwind",
    /* Fortran, and the vendors' compilers */
    "libgfortran", "libquadmath", "libcaf_*", "libifcore*", "libifport", "libimf", "libsvml", "libintlc",
    "libirc", "libflang*", "libFortranRuntime", "libpgmath", "libpgf90*", "libnvf", "libnvc", "libnvcpumath",
    "libcraymath", "libf", "libfi", "libu",
    /* What MPI and OpenMP run on, but programs use too */
    "libhwloc", "hwloc_*", "libevent_core", "libevent_pthreads",
    /* Allocators */
    "libjemalloc", "libtcmalloc*", "libtbbmalloc*", "libmimalloc*", "libnuma", "libmemkind", "libhugetlbfs",
    /* Libraries whose arrays are the program's data */
    "lib*kokkoscore", "lib*kokkoscontainers", "libblitz", "libgsl",
    /* Our own */
    "libnumatrace*", "numatrace[-_]*", NULL};

static const char *const openmp_libraries[] = {
    "libgomp", "libomp", "libomp5", "libiomp5", "libomptarget*", "libarcher", "libnvomp", "libcraymp", NULL};

static const char *const mpi_libraries[] = {
    "libmpi", "libmpi_*", "libmpich*", "libmpifort*", "libmpicxx", "libompi*", "libopen-pal", "libopen-rte",
    "libprrte", "libpmi", "libpmi2", "libpmix", "mca_*", "libmca_*", "pmix_mca_*",
    /* Networks */
    "libuc[cmpst]", "libuc[cmst]_*", "libhcoll", "libfabric", "lib*-fi", "libpsm2", "libpsm_infinipath",
    "libinfinipath", "libibverbs", "librdmacm", "libmlx[45]*", "libxpmem", "libcxi",
    /* Our own modules */
    "mpi-openmpi", "mpi-mpich", NULL};

/* For runtimes that are linked statically. */
static const char *const openmp_functions[] = {"GOMP_*", "gomp_*", "__kmp*", NULL};
static const char *const mpi_functions[] = {"MPI_[A-Z][a-z]*", "PMPI_*", "MPIR_*",   "MPID*_*",
                                            "ompi_*",          "opal_*", "nt_mpi_*", NULL};

static const char *const headers[] = {"*/include/c++/*",        "*/include/*/c++/*",
                                      "*/lib*/gcc/*/include/*", "*/lib*/clang/*/include/*",
                                      "*/usr/include/bits/*",   "*/usr/include/*-linux-*/bits/*",
                                      "*/usr/include/std*.h",   "*/usr/include/string*.h",
                                      "*/usr/include/ctype.h",  "*/usr/include/math.h",
                                      "*/usr/include/numa.h",   "*/ompi/mpi/cxx/*",
                                      "*/include/numatrace.h",  NULL};

/* Containers that are compiled into the program as std::vector is, wherever their headers are kept. */
static const char *const container_headers[] = {
    "*/Eigen/src/*",       "*/armadillo_bits/*", "*/include/boost/*", "*/include/blitz/*",
    "*/include/xtensor/*", "*/include/xtl/*",    "*/include/xsimd/*", NULL};

static const char *const functions[] = {"std::*",        "__gnu_cxx::*",  "__cxxabiv1::*",
                                        "__cxa_*",       "operator new*", "operator delete*",
                                        "_start",        "__libc_*",      "_gfortran*",
                                        "_FortranA*",    "for_alloc*",    "for_dealloc*",
                                        "_intel_fast_*", "__intel_*",     "malloc",
                                        "calloc",        "realloc",       "posix_memalign",
                                        "aligned_alloc", "_mm_malloc",    NULL};

static bool is_library_among(const char *path, const char *const *names)
{
    char name[256];
    snprintf(name, sizeof name, "%s", nt_path_base(path));
    char *extension = strstr(name, ".so");
    if (!extension)
        return false;
    *extension = '\0';
    if (nt_matches_any(name, names))
        return true;
    /* A version or a hash may come first, as in "libc-2.28.so" and "libgomp-a34b3233.so.1". */
    char *dash = strrchr(name, '-');
    if (!dash || dash[1 + strspn(dash + 1, "0123456789abcdef.")] || !strpbrk(dash, "0123456789"))
        return false;
    *dash = '\0';
    return nt_matches_any(name, names);
}

enum nt_runtime nt_runtime_of_code(const char *path, const char *demangled)
{
    if (is_library_among(path, mpi_libraries) || nt_matches_any(demangled, mpi_functions))
        return NT_RUNTIME_MPI;
    if (is_library_among(path, openmp_libraries) || nt_matches_any(demangled, openmp_functions))
        return NT_RUNTIME_OPENMP;
    return NT_RUNTIME_NONE;
}

bool nt_is_system_library(const char *path)
{
    return is_library_among(path, libraries) || nt_runtime_of_code(path, "") != NT_RUNTIME_NONE;
}

/* Kokkos is often built within the program's own tree, so its files are known by name alone. */
static bool is_of_array_library(const char *demangled, const char *file)
{
    return nt_text_starts_with(demangled, "Kokkos::") || nt_text_starts_with(nt_path_base(file), "Kokkos_") ||
           (*file && nt_matches_any(file, container_headers));
}

bool nt_is_system_function(const char *demangled, const char *file)
{
    return nt_matches_any(demangled, functions) || nt_runtime_of_code("", demangled) != NT_RUNTIME_NONE ||
           (*file && nt_matches_any(file, headers)) || is_of_array_library(demangled, file);
}

bool nt_is_container_function(const char *demangled, const char *file)
{
    return NT_MATCHES(demangled, "std::*", "__gnu_cxx::*") || strstr(file, "/c++/") ||
           is_of_array_library(demangled, file);
}
