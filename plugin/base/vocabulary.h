/**
 * The terms that the events, the journal and the archive share. Their numbers are stored: never change or
 * reuse one, only add. Readers must expect numbers that they do not know.
 */
#ifndef NT_BASE_VOCABULARY_H
#define NT_BASE_VOCABULARY_H

#include <stdbool.h>
#include <stdint.h>

/** What a region is. It also tells the paradigm, and whether time in the region is waiting. */
enum nt_role {
    NT_ROLE_USER = 0,

    NT_ROLE_OMP_PARALLEL = 16,
    NT_ROLE_OMP_LOOP = 17,
    NT_ROLE_OMP_SECTIONS = 18,
    NT_ROLE_OMP_BARRIER = 19,
    NT_ROLE_OMP_IMPLICIT_BARRIER = 20,
    NT_ROLE_OMP_TASK_WAIT = 21,
    NT_ROLE_OMP_TASK = 22, /**< Explicit tasks that a waiting thread runs: work, not waiting. */
    NT_ROLE_OMP_IDLE = 23, /**< A worker between teams. Only ever a sample's context, never entered. */

    NT_ROLE_MPI_OTHER = 64,
    NT_ROLE_MPI_POINT_TO_POINT = 65,
    NT_ROLE_MPI_BARRIER = 66,
    NT_ROLE_MPI_ONE_TO_ALL = 67,
    NT_ROLE_MPI_ALL_TO_ONE = 68,
    NT_ROLE_MPI_ALL_TO_ALL = 69,
    NT_ROLE_MPI_OTHER_COLLECTIVE = 70,
    NT_ROLE_MPI_RMA = 71,
    NT_ROLE_MPI_FILE = 72,
};

static inline bool nt_role_is_openmp(unsigned role)
{
    return role >= NT_ROLE_OMP_PARALLEL && role < NT_ROLE_MPI_OTHER;
}

static inline bool nt_role_is_openmp_wait(unsigned role)
{
    return role == NT_ROLE_OMP_BARRIER || role == NT_ROLE_OMP_IMPLICIT_BARRIER ||
           role == NT_ROLE_OMP_TASK_WAIT || role == NT_ROLE_OMP_IDLE;
}

static inline bool nt_role_is_mpi(unsigned role)
{
    return role >= NT_ROLE_MPI_OTHER && role < 2 * NT_ROLE_MPI_OTHER;
}

/** What happened within an MPI call. The comments name the fields of struct nt_transfer that apply. */
enum nt_transfer_kind {
    NT_TRANSFER_SEND = 0,                 /**< group, peer, tag, sent */
    NT_TRANSFER_RECEIVE = 1,              /**< group, peer, tag, received */
    NT_TRANSFER_SEND_START = 2,           /**< group, peer, tag, sent, request */
    NT_TRANSFER_SEND_COMPLETE = 3,        /**< request */
    NT_TRANSFER_RECEIVE_START = 4,        /**< request */
    NT_TRANSFER_RECEIVE_COMPLETE = 5,     /**< group, peer, tag, received, request */
    NT_TRANSFER_CANCELLED = 6,            /**< request */
    NT_TRANSFER_COLLECTIVE_BEGIN = 7,     /**< none */
    NT_TRANSFER_COLLECTIVE_END = 8,       /**< group, operation, peer (the root), sent, received */
    NT_TRANSFER_COLLECTIVE_START = 9,     /**< request; of a non-blocking collective */
    NT_TRANSFER_COLLECTIVE_COMPLETE = 10, /**< as COLLECTIVE_END, and request */
    NT_TRANSFER_WINDOW_CREATE = 11,       /**< group (a window) */
    NT_TRANSFER_WINDOW_DESTROY = 12,      /**< group (a window) */
    NT_TRANSFER_PUT = 13,                 /**< group (a window), peer, sent */
    NT_TRANSFER_GET = 14,                 /**< group (a window), peer, received */
    NT_TRANSFER_ACCUMULATE = 15,          /**< group (a window), peer, sent, received */
};

/** These happen at their call's Enter, although they are known only once it has succeeded. */
static inline bool nt_transfer_starts_something(unsigned kind)
{
    switch (kind) {
    case NT_TRANSFER_SEND:
    case NT_TRANSFER_SEND_START:
    case NT_TRANSFER_RECEIVE_START:
    case NT_TRANSFER_COLLECTIVE_BEGIN:
    case NT_TRANSFER_COLLECTIVE_START:
    case NT_TRANSFER_PUT:
    case NT_TRANSFER_GET:
    case NT_TRANSFER_ACCUMULATE:
        return true;
    default:
        return false;
    }
}

enum nt_collective {
    NT_COLLECTIVE_BARRIER = 0,
    NT_COLLECTIVE_BCAST = 1,
    NT_COLLECTIVE_GATHER = 2,
    NT_COLLECTIVE_GATHERV = 3,
    NT_COLLECTIVE_SCATTER = 4,
    NT_COLLECTIVE_SCATTERV = 5,
    NT_COLLECTIVE_ALLGATHER = 6,
    NT_COLLECTIVE_ALLGATHERV = 7,
    NT_COLLECTIVE_ALLTOALL = 8,
    NT_COLLECTIVE_ALLTOALLV = 9,
    NT_COLLECTIVE_ALLTOALLW = 10,
    NT_COLLECTIVE_ALLREDUCE = 11,
    NT_COLLECTIVE_REDUCE = 12,
    NT_COLLECTIVE_REDUCE_SCATTER = 13,
    NT_COLLECTIVE_SCAN = 14,
    NT_COLLECTIVE_EXSCAN = 15,
    NT_COLLECTIVE_REDUCE_SCATTER_BLOCK = 16,
    NT_COLLECTIVE_CREATE_HANDLE = 17,
    NT_COLLECTIVE_DESTROY_HANDLE = 18,
};

enum {
    NT_PEER_NONE = -1,       /**< A collective without a root. */
    NT_PEER_SELF = -2,       /**< MPI_ROOT, on an inter-communicator. */
    NT_PEER_THIS_GROUP = -3, /**< MPI_PROC_NULL as the root, on an inter-communicator. */
};

struct nt_transfer {
    uint16_t kind;      /**< enum nt_transfer_kind */
    uint16_t operation; /**< enum nt_collective */
    uint32_t group;     /**< The process's id of a communicator or window. */
    int32_t peer;       /**< A rank within the communicator (its remote group, if it has one), or NT_PEER_. */
    int32_t tag;
    uint64_t sent; /**< Bytes. */
    uint64_t received;
    uint64_t request; /**< Unique within the process. */
};

enum nt_group_kind {
    NT_GROUP_COMMUNICATOR = 0,
    NT_GROUP_SELF = 1, /**< MPI_COMM_SELF; it lists no members. */
    NT_GROUP_INTER_COMMUNICATOR = 2,
    NT_GROUP_WINDOW = 3, /**< Its parent is its communicator; it lists no members. */
};

/** The call that made a block of memory. */
enum nt_allocator {
    NT_ALLOCATOR_NONE = 0,
    NT_ALLOCATOR_MALLOC = 1, /**< Also the aligned forms. */
    NT_ALLOCATOR_CALLOC = 2,
    NT_ALLOCATOR_REALLOC = 3,
    NT_ALLOCATOR_NEW = 4,
    NT_ALLOCATOR_MMAP = 5, /**< Also mremap, and so numa_alloc_*. */
    NT_ALLOCATOR_OPENMP = 6,
    NT_ALLOCATOR_MPI = 7,
    NT_ALLOCATOR_MPI_WINDOW = 8,
    NT_ALLOCATOR_MPI_SHARED_WINDOW = 9,
};

enum nt_object_kind {
    NT_OBJECT_UNKNOWN = 0,
    NT_OBJECT_HEAP = 1,
    NT_OBJECT_STATIC = 2,
    NT_OBJECT_THREAD_LOCAL = 3, /**< Reported as a static. */
    NT_OBJECT_STACK = 4,
    NT_OBJECT_MAPPING = 5,
    NT_OBJECT_KERNEL = 6, /**< Data at a kernel address. Reported as a static if it has a symbol. */
};

/** The name of the mapping object that holds the tool's own data. */
#define NT_OWN_DATA "[numatrace]"

enum nt_module_kind {
    NT_MODULE_ELF = 0, /**< Offsets are the file's own virtual addresses. */
    NT_MODULE_VDSO = 1,
    NT_MODULE_VSYSCALL = 2,
    NT_MODULE_KERNEL = 3,    /**< Offsets are absolute addresses. */
    NT_MODULE_GENERATED = 4, /**< JIT code. Offsets are absolute; the path is its perf map file. */
};

enum nt_thread_kind {
    NT_THREAD_MAIN = 0,
    NT_THREAD_OPENMP = 1,
    NT_THREAD_OTHER = 2,
};

/** How a process ended. Only the first three finish a part. */
enum nt_ending {
    NT_ENDING_EXIT = 0,
    NT_ENDING_MPI_FINALIZE = 1,
    NT_ENDING_EXEC = 2,
    NT_ENDING_EXIT_IN_REGION = 3,
    NT_ENDING_EXIT_BEFORE_FINALIZE = 4,
    NT_ENDING_MPI_ABORT = 5,
    NT_ENDING_CUT = 6,     /**< The journal just stops: a kill, a crash, a full disk, or a live process. */
    NT_ENDING_DAMAGED = 7, /**< The journal is unreadable from some point on. */
};

/** Counts of what is not in the trace. Those below NT_TALLY_FIRST_OTHER are lost samples. */
enum nt_tally {
    NT_TALLY_LOST_RING_FULL = 0,
    NT_TALLY_LOST_THROTTLED = 1, /**< Estimated from the length of the gap. */
    NT_TALLY_LOST_IN_KERNEL = 2, /**< LOST_SAMPLES: dropped before the ring. */
    NT_TALLY_LOST_NO_MEMORY = 3,
    NT_TALLY_LOST_NO_JOURNAL = 4, /**< Before the journal was opened, or past the size limit. */

    NT_TALLY_FIRST_OTHER = 8,
    NT_TALLY_THINNED_SAMPLES = 8, /**< Their weight went to the samples that were kept. */
    NT_TALLY_SUMMARISED_CALLS = 9,
    NT_TALLY_LOST_FAULTS = 10,
    NT_TALLY_UNTRACKED_ALLOCATIONS = 11,
    NT_TALLY_UNSAMPLED_THREADS = 12,
    NT_TALLY_PAUSED_TIME = 15, /**< Nanoseconds for which the program had paused the sampling. */
    NT_TALLY_COUNT = 16
};

/** What a sample's weight measures. */
enum nt_unit {
    NT_UNIT_NANOSECONDS = 0, /**< CPU time at the instruction, cache hits included. */
    NT_UNIT_ACCESSES = 1,    /**< Sampled accesses. */
    NT_UNIT_EVENTS = 2,      /**< Of some other perf event. */
};

/** What served an access, where the hardware tells. */
enum nt_level {
    NT_LEVEL_UNKNOWN = 0,
    NT_LEVEL_L1 = 1,
    NT_LEVEL_FILL_BUFFER = 2,
    NT_LEVEL_L2 = 3,
    NT_LEVEL_L3 = 4,
    NT_LEVEL_LOCAL_DRAM = 5,
    NT_LEVEL_REMOTE_DRAM = 6,
    NT_LEVEL_REMOTE_CACHE = 7,
    NT_LEVEL_LOCAL_CACHE = 8, /**< Some cache of this node, such as another core complex's. */
    NT_LEVEL_L4 = 9,          /**< Also a memory-side cache. */
    NT_LEVEL_CXL = 10,
    NT_LEVEL_PERSISTENT = 11,
    NT_LEVEL_IO = 12, /**< Also the memory of a device. */
    NT_LEVEL_UNCACHED = 13,
    /* The hardware tells only what did not serve the access. */
    NT_LEVEL_BEYOND_L1 = 14,
    NT_LEVEL_BEYOND_L2 = 15,
    NT_LEVEL_BEYOND_L3 = 16,
    NT_LEVEL_COUNT
};

/** Flags of samples and touches. The commonest are lowest, as the archive drops leading zero bytes. */
enum nt_access_flag {
    NT_ACCESS_ADDRESSED = 1 << 0,
    NT_ACCESS_LOAD = 1 << 1,
    NT_ACCESS_STORE = 1 << 2,
    NT_ACCESS_ADDRESS_INFERRED = 1 << 3, /**< Not certain to be the address used, but in the same data. */
    NT_ACCESS_OBJECT_INFERRED = 1 << 4,  /**< A small block: its release is not watched. */
    NT_ACCESS_THEN_STORE = 1 << 5,       /**< A load that a store to the same operand follows. */
    NT_ACCESS_DEPENDENT = 1 << 6,        /**< The address came from an earlier load. */
    NT_ACCESS_ATOMIC = 1 << 7,
    NT_ACCESS_NODE_INFERRED = 1 << 8, /**< The kernel did not tell; the page was on this node earlier. */
    NT_ACCESS_PAGE_MOVED = 1 << 9,    /**< The page was on another node when last seen. */
    NT_ACCESS_REFAULT = 1 << 10,      /**< Touches: the page existed (NUMA balancing, copy on write). */
    NT_ACCESS_ESTIMATED = 1 << 11,    /**< Touches: seen by the timer, so the weight is an estimate. */
    NT_ACCESS_MODIFIED = 1 << 12,     /**< The line came from another core's cache, which had written it. */
    NT_ACCESS_TLB_MISS = 1 << 13,     /**< It missed every TLB, so the page table was walked. */
    NT_ACCESS_REMOTE = 1 << 14,       /**< The hardware says that another node served it. */
    NT_ACCESS_BASE_ONLY = 1 << 15,    /**< The address names the object, but not the page or offset. */
};

/** Bytes through a memory controller. Both are NT_TRAFFIC_UNKNOWN if a counter never got its turn. */
struct nt_traffic {
    uint64_t read;
    uint64_t written;
};

#define NT_TRAFFIC_UNKNOWN UINT64_MAX
#define NT_NO_NODE UINT16_MAX
#define NT_NO_CPU UINT32_MAX

#endif
