#include "symbols/callees.h"

#include "symbols/patterns.h"

#include <string.h>

int nt_allocator_outlet(const char *name)
{
    static const struct {
        const char *name;
        int outlet;
    } by_argument[] = {
        {"posix_memalign", 0}, {"hbw_posix_memalign", 0}, {"memkind_posix_memalign", 1},
        {"MPI_Alloc_mem", 2},  {"MPI_Win_allocate", 4},   {"MPI_Win_allocate_shared", 4},
    };
    for (size_t i = 0; i < NT_COUNT_OF(by_argument); i++)
        if (strcmp(name, by_argument[i].name) == 0)
            return by_argument[i].outlet;
    const bool by_result =
        NT_MATCHES(name, "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign", "valloc",
                   "pvalloc", "mmap", "mmap64", "mremap", "strdup", "strndup", "_Zn[wa]m*", "numa_alloc*",
                   "numa_realloc", "omp_*alloc", "memkind_*alloc", "hbw_*alloc", "_mm_malloc");
    return by_result ? NT_OUTLET_RESULT : NT_OUTLET_NONE;
}

bool nt_suggests_allocation(const char *name)
{
    return nt_allocator_outlet(name) != NT_OUTLET_NONE ||
           ((strcasestr(name, "alloc") || strstr(name, "memalign")) && !strcasestr(name, "dealloc"));
}

bool nt_belongs_to_allocation(const char *name)
{
    return NT_MATCHES(name, "memset", "__memset_chk", "bzero", "memcpy", "__memcpy_chk", "memmove", "madvise",
                      "posix_madvise", "mbind", "mlock*", "mprotect", "munmap", "numa_*", "hwloc_*", "free",
                      "_Zd[la]Pv*", "*printf*", "perror", "*puts", "fwrite", "fflush", "MPI_Abort",
                      "malloc_usable_size", "__builtin_*");
}

bool nt_never_returns(const char *name)
{
    return NT_MATCHES(name, "abort", "exit", "_exit", "_Exit", "err", "errx", "longjmp", "__assert_fail",
                      "__stack_chk_fail", "_Unwind_Resume", "__cxa_*throw*", "_ZSt*__throw_*",
                      "_ZSt9terminatev", "__clang_call_terminate", "_gfortran_runtime_error*",
                      "_gfortran_os_error*", "_gfortran_stop_*", "_gfortran_error_stop_*");
}

bool nt_forks_team(const char *name)
{
    return NT_MATCHES(name, "GOMP_parallel*", "GOMP_teams_reg", "__kmpc_fork_*") &&
           strcmp(name, "GOMP_parallel_end") != 0;
}

bool nt_is_openmp_entry(const char *name)
{
    return NT_MATCHES(name, "GOMP_*", "__kmpc_*");
}
