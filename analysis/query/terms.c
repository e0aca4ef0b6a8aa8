#include "query/terms.h"

struct nt_term nt_ending_term(uint32_t ending)
{
    static const struct nt_term terms[] = {
        [NT_ENDING_EXIT] = {"exit", "exited"},
        [NT_ENDING_MPI_FINALIZE] = {"mpi-finalize", "called MPI_Finalize"},
        [NT_ENDING_EXEC] = {"exec", "started another program"},
        [NT_ENDING_EXIT_IN_REGION] = {"exit-in-region", "exited within a region"},
        [NT_ENDING_EXIT_BEFORE_FINALIZE] = {"exit-before-finalize", "exited before MPI_Finalize"},
        [NT_ENDING_MPI_ABORT] = {"mpi-abort", "called MPI_Abort"},
        [NT_ENDING_CUT] = {"cut", "broke off (killed, crashed, out of disk space, or still running)"},
        [NT_ENDING_DAMAGED] = {"damaged", "left a damaged journal"},
    };
    return ending < NT_COUNT_OF(terms) ? terms[ending]
                                       : (struct nt_term){"unknown", "ended in an unknown way"};
}

struct nt_term nt_tally_term(enum nt_tally tally)
{
    static const struct nt_term terms[NT_TALLY_COUNT] = {
        [NT_TALLY_LOST_RING_FULL] = {"ring_full", "to full buffers"},
        [NT_TALLY_LOST_THROTTLED] = {"throttled", "to the kernel's throttling (estimated)"},
        [NT_TALLY_LOST_IN_KERNEL] = {"in_kernel", "within the kernel"},
        [NT_TALLY_LOST_NO_MEMORY] = {"no_memory", "for lack of memory"},
        [NT_TALLY_LOST_NO_JOURNAL] = {"no_journal", "for lack of room in the journal"},
        [NT_TALLY_THINNED_SAMPLES] = {"thinned_samples",
                                      "samples were thinned out; the others carry their weight"},
        [NT_TALLY_SUMMARISED_CALLS] = {"summarised_calls",
                                       "calls were summarised; they count, but have no events"},
        [NT_TALLY_LOST_FAULTS] = {"lost_faults",
                                  "page-fault samples were lost; first touches may be missing"},
        [NT_TALLY_UNTRACKED_ALLOCATIONS] = {"untracked_allocations", "allocations could not be tracked"},
        [NT_TALLY_UNSAMPLED_THREADS] = {"unsampled_threads", "threads could not be sampled"},
    };
    return terms[tally];
}

const char *nt_object_kind_name(const struct nt_object *object)
{
    switch (object->kind) {
    case NT_OBJECT_HEAP:
        return "heap";
    case NT_OBJECT_STATIC:
    case NT_OBJECT_THREAD_LOCAL:
        return "static";
    case NT_OBJECT_STACK:
        return "stack";
    case NT_OBJECT_MAPPING:
        return "mapping";
    case NT_OBJECT_KERNEL:
        return !object->name || !object->offset ? "mapping" : "static";
    default:
        return "unknown";
    }
}

const char *nt_allocator_name(uint32_t allocator)
{
    static const char *const names[] = {
        [NT_ALLOCATOR_MALLOC] = "malloc",
        [NT_ALLOCATOR_CALLOC] = "calloc",
        [NT_ALLOCATOR_REALLOC] = "realloc",
        [NT_ALLOCATOR_NEW] = "new",
        [NT_ALLOCATOR_MMAP] = "mmap",
        [NT_ALLOCATOR_OPENMP] = "omp_alloc",
        [NT_ALLOCATOR_MPI] = "MPI_Alloc_mem",
        [NT_ALLOCATOR_MPI_WINDOW] = "MPI_Win_allocate",
        [NT_ALLOCATOR_MPI_SHARED_WINDOW] = "MPI_Win_allocate_shared",
    };
    return allocator < NT_COUNT_OF(names) ? names[allocator] : NULL;
}

const char *nt_thread_kind_name(uint32_t kind)
{
    return kind == NT_THREAD_MAIN ? "main" : kind == NT_THREAD_OPENMP ? "openmp" : "other";
}

/* From the core outwards. */
static const struct {
    enum nt_level level;
    const char *name;
} levels[NT_LEVEL_COUNT] = {
    {NT_LEVEL_L1, "L1"},
    {NT_LEVEL_FILL_BUFFER, "fill buffer"},
    {NT_LEVEL_BEYOND_L1, "beyond L1"},
    {NT_LEVEL_L2, "L2"},
    {NT_LEVEL_BEYOND_L2, "beyond L2"},
    {NT_LEVEL_L3, "L3"},
    {NT_LEVEL_BEYOND_L3, "beyond L3"},
    {NT_LEVEL_LOCAL_CACHE, "local cache"},
    {NT_LEVEL_L4, "L4"},
    {NT_LEVEL_LOCAL_DRAM, "local DRAM"},
    {NT_LEVEL_REMOTE_CACHE, "remote cache"},
    {NT_LEVEL_REMOTE_DRAM, "remote DRAM"},
    {NT_LEVEL_CXL, "CXL"},
    {NT_LEVEL_PERSISTENT, "persistent memory"},
    {NT_LEVEL_IO, "I/O"},
    {NT_LEVEL_UNCACHED, "uncached"},
    {NT_LEVEL_UNKNOWN, "unknown"},
};

size_t nt_level_distance(uint64_t level)
{
    size_t distance = 0;
    while (distance + 1 < NT_COUNT_OF(levels) && levels[distance].level != level)
        distance++;
    return distance;
}

const char *nt_level_name(uint64_t level)
{
    return levels[nt_level_distance(level)].name;
}

const char *nt_locality_name(enum nt_locality locality)
{
    static const char *const names[NT_LOCALITY_COUNT] = {"local", "near", "remote", "unknown"};
    return names[locality];
}
