/**
 * The records of a journal, as they lie in the file: little-endian, each a multiple of 8 bytes long.
 *
 * To extend the format, add a tag, or add fields at the end of a record that has no tail, such that zero
 * means "not given": readers skip unknown tags, zero-extend short records and ignore the rest of long ones.
 * Any other change needs a new NT_JOURNAL_VERSION and a reader for the old one.
 *
 * Ids belong to one journal. Those of each kind count from 1 without gaps, 0 means none, and a definition
 * comes before its first use. The timed records of a slot are in time order and well nested.
 */
#ifndef NT_FORMAT_RECORDS_H
#define NT_FORMAT_RECORDS_H

#include "base/vocabulary.h"

enum nt_record_tag {
    /* About the process. */
    NT_RECORD_PROCESS = 1,
    NT_RECORD_RANK = 2,
    NT_RECORD_CPU_NODES = 3,
    NT_RECORD_SAMPLER = 4,
    NT_RECORD_CLOCK = 5,
    NT_RECORD_NOTE = 6,
    NT_RECORD_TALLIES = 7,
    NT_RECORD_CALL_GAP = 8,
    NT_RECORD_OBJECT_USE = 9,
    NT_RECORD_END = 10,
    NT_RECORD_PROGRAM = 11,
    NT_RECORD_CONTROLLER = 16,
    NT_RECORD_NAMING = 20,
    NT_RECORD_SUBSET = 28,
    NT_RECORD_ELSEWHERE = 29,
    /* Definitions: `subject` is the id. */
    NT_RECORD_STRING = 32,
    NT_RECORD_MODULE = 33,
    NT_RECORD_FRAME = 34,
    NT_RECORD_REGION = 35,
    NT_RECORD_CONTEXT = 36,
    NT_RECORD_OBJECT = 37,
    NT_RECORD_BLOCK = 38,
    NT_RECORD_GROUP = 39,
    /* About a thread: `subject` is its slot, counted from 0. A slot is a timeline row, which a thread that
     * has ended hands on to a later one. Slot 0 is the main thread's. */
    NT_RECORD_THREAD = 64,
    NT_RECORD_USAGE = 65,
    NT_RECORD_CALL_SUMMARY = 66,
    /* The timed records of a slot. Each starts like struct nt_timed_record. */
    NT_RECORD_ENTER = 96,
    NT_RECORD_LEAVE = 97,
    NT_RECORD_FORK = 98,
    NT_RECORD_JOIN = 99,
    NT_RECORD_TEAM_BEGIN = 100,
    NT_RECORD_TEAM_END = 101,
    NT_RECORD_TRANSFER = 102,
    NT_RECORD_SAMPLE = 103,
    NT_RECORD_TOUCH = 104,
    NT_RECORD_TRAFFIC = 112,
};

enum {
    NT_RECORD_ALIGNMENT = 8,
    NT_RECORD_LARGEST = (1 << 24) - NT_RECORD_ALIGNMENT
};

struct nt_record_header {
    uint32_t tag : 8;
    uint32_t size : 24; /**< Of the whole record, with its tail and padding. */
    uint32_t subject;
};

/** LEAVE, JOIN and TEAM_END, which close the slot's innermost ENTER, FORK or TEAM_BEGIN; and CALL_GAP, after
 * which some calls of the process are only summarised, so that its messages can no longer be paired. */
struct nt_timed_record {
    struct nt_record_header header;
    uint64_t time;
};

enum nt_process_flag {
    NT_PROCESS_PRELOADED = 1 << 0, /**< Else loaded as an OpenMP tool: allocations and MPI went unseen. */
    NT_PROCESS_STACKS = 1 << 1,    /**< Samples have call stacks. */
    NT_PROCESS_IMPORTED = 1 << 2,  /**< From a perf recording: there are only samples and mappings. */
    NT_PROCESS_CALLING_CONTEXTS = 1 << 3, /**< The archive is to have that form. */
};

/** The first record after the strings that it names. */
struct nt_process_record {
    struct nt_record_header header;
    uint64_t start;
    uint64_t clock_domain; /**< Equal for processes whose CLOCK_MONOTONIC is the same. */
    uint32_t pid;
    int32_t rank; /**< By the launcher's variables, which children inherit; -1 without a launcher. */
    int32_t ranks;
    uint32_t flags;   /**< enum nt_process_flag */
    uint32_t host;    /**< A string. */
    uint32_t program; /**< A string: the executable's path. */
    uint32_t command; /**< A string. */
    uint32_t page_size;
};

/** The process initialised MPI. */
struct nt_rank_record {
    struct nt_record_header header;
    int32_t rank;
    int32_t ranks;
    uint32_t library; /**< A string. */
    uint32_t unused;
};

/** Tail: a uint16_t per CPU number, `subject` in all: the kernel's node of that CPU, or NT_NO_NODE. */
struct nt_cpu_nodes_record {
    struct nt_record_header header;
};

/** The last one holds. */
struct nt_sampler_record {
    struct nt_record_header header;
    uint32_t name;   /**< A string. */
    uint32_t reason; /**< A string: why this one and no better one. */
    uint32_t unit;   /**< enum nt_unit */
    uint32_t rate;   /**< As requested. */
};

/** Two clocks read together: at the start, now and then, and at the end. */
struct nt_clock_record {
    struct nt_record_header header;
    uint64_t time;
    uint64_t wall; /**< CLOCK_REALTIME */
};

/** `subject` is a string. NOTE: something that a reader of the results should know. PROGRAM: the executable,
 * where the process record could not yet tell. ELSEWHERE, which ends a stub: the directory, on the
 * process's host, that has the whole journal. */
struct nt_note_record {
    struct nt_record_header header;
};

/** Only these are traced. Each is a string with a list of format/subset.h, or 0 for all. */
struct nt_subset_record {
    struct nt_record_header header;
    uint32_t ranks;
    uint32_t hosts;
};

/** Totals so far. The last one holds. */
struct nt_tallies_record {
    struct nt_record_header header;
    uint64_t counts[NT_TALLY_COUNT];
};

/** Totals so far of the heap object `subject`. The last one holds. */
struct nt_object_use_record {
    struct nt_record_header header;
    uint64_t peak_bytes; /**< The most that its blocks held at once. */
    uint64_t total_bytes;
    uint64_t allocations;
    uint64_t releases;
    uint64_t first_allocated;
    uint64_t last_released; /**< 0 while a block is live. */
    uint64_t lifetime;      /**< The sum over the released blocks. */
    uint32_t probed;        /**< Blocks whose pages were looked at as the allocator returned them, */
    uint32_t recycled;      /**< and those of them that were in memory already. */
    uint32_t estimated;     /**< 1 if it has small blocks, of which only some were seen. */
    uint32_t unused;
};

/** A memory controller of the host; or, without a name and before them, the sum of a socket's. */
struct nt_controller_record {
    struct nt_record_header header;
    uint32_t name;   /**< A string. */
    uint32_t memory; /**< A string, such as "DRAM". */
    uint32_t socket;
    uint32_t undivided; /**< 1 if its reads include its writes. */
};

/** The last record. `subject` is an enum nt_ending. */
struct nt_end_record {
    struct nt_record_header header;
    uint64_t time;
};

/** Tail: bytes in no particular encoding, then at least one NUL. */
struct nt_string_record {
    struct nt_record_header header;
};

struct nt_module_record {
    struct nt_record_header header;
    uint32_t kind;     /**< enum nt_module_kind */
    uint32_t path;     /**< A string. */
    uint32_t build_id; /**< A string in hexadecimal, or 0. For the kernel, its boot id. */
    uint32_t unused;
    uint64_t file_size; /**< With `modified`, it identifies a file that has no build id. 0 if unknown. */
    uint64_t modified;  /**< Wall-clock nanoseconds. */
};

/** A code address and its callers. A caller's offset lies within its call instruction. */
struct nt_frame_record {
    struct nt_record_header header;
    uint64_t offset; /**< Absolute if there is no module. */
    uint32_t module;
    uint32_t caller; /**< A frame. */
};

struct nt_region_record {
    struct nt_record_header header;
    uint32_t role; /**< enum nt_role */
    uint32_t name; /**< A string, such as "MPI_Send" or "parallel". */
    /** OpenMP: a frame within the call to the runtime, or the first byte of the region's outlined body. */
    uint32_t frame;
    uint32_t unused;
};

/** A path of nested regions. A worker's path goes on from that of the thread that forked its team. */
struct nt_context_record {
    struct nt_record_header header;
    uint32_t region;
    uint32_t parent; /**< A context. */
};

/**
 * What a user would call one piece of data. By kind:
 * HEAP has `frame` (the allocation's stack) and `allocator`; STACK has `slot`; MAPPING has `name`;
 * STATIC, THREAD_LOCAL and KERNEL have `module` and stand for all its data, which the merge divides by
 * symbol. One that the program has named has a `name` whatever its kind, and no `module`.
 */
struct nt_object_record {
    struct nt_record_header header;
    uint16_t kind;      /**< enum nt_object_kind */
    uint16_t allocator; /**< enum nt_allocator */
    uint32_t name;      /**< A string. */
    uint32_t frame;
    uint32_t module;
    uint32_t slot;
    uint32_t unused;
};

/**
 * Where an object lay. Only blocks that were sampled are defined; allocations at one place share one.
 * For the kinds that the merge divides, a sample's address less `address` is the value to look up among the
 * module's symbols, and `size` is 0.
 */
struct nt_block_record {
    struct nt_record_header header;
    uint64_t address;
    uint64_t size;
    uint32_t object;
    uint32_t serial; /**< Keeps an allocation apart from an earlier one at its place that was named. */
};

/**
 * The program has named bytes of the block `subject`. Their touches between the two times belong to the block
 * `named`, unless an earlier record claims those bytes.
 */
struct nt_naming_record {
    struct nt_record_header header;
    uint64_t from;
    uint64_t until;
    uint32_t named;
    uint32_t whole; /**< 1 if they are all of the block. Then the samples go with them too. */
};

/** Ranks of MPI_COMM_WORLD: first, first + stride, and so on. A process of another job is -1. */
struct nt_rank_run {
    int32_t first;
    int32_t stride;
    uint32_t count;
};

/** A communicator or window. Tail: `runs` and then `remote_runs` of struct nt_rank_run. */
struct nt_group_record {
    struct nt_record_header header;
    uint64_t identity; /**< The same in all its members, and for no other group of the job. */
    uint32_t kind;     /**< enum nt_group_kind */
    uint32_t name;     /**< A string. */
    uint32_t parent;   /**< A group. */
    uint32_t runs;
    uint32_t remote_runs;
    uint32_t unused;
};

/** Facts about a slot, before its first other record and again when they change. The last one holds. */
struct nt_thread_record {
    struct nt_record_header header;
    uint32_t kind;       /**< enum nt_thread_kind */
    uint32_t team_index; /**< Its thread number in its first OpenMP team. */
    uint32_t tid;        /**< Of its latest thread. */
    uint32_t threads;    /**< How many have held the slot. */
    uint32_t affinity;   /**< A string: the CPUs that its latest thread may use, as in "0-3,8". */
    uint32_t unused;
};

/** What a slot used within a context since the last such record. They add up. */
struct nt_usage_record {
    struct nt_record_header header;
    uint32_t context;
    uint32_t unused;
    uint64_t faults;
    uint64_t system_time;
};

/** Calls of a slot that have no ENTER, since the last such record. They add up. */
struct nt_call_summary_record {
    struct nt_record_header header;
    uint32_t region;
    uint32_t unused;
    uint64_t calls;
    uint64_t duration;
};

struct nt_enter_record {
    struct nt_record_header header;
    uint64_t time;
    uint32_t region;
    uint32_t unused;
};

/** FORK and TEAM_BEGIN. Every member's TEAM_BEGIN lies between the FORK and its JOIN, in file order too. */
struct nt_team_record {
    struct nt_record_header header;
    uint64_t time;
    uint64_t team;  /**< Unique within the process for each FORK. */
    uint32_t index; /**< TEAM_BEGIN: the thread's number. Some members may have no record. */
    uint32_t size;  /**< FORK: as requested, or 0. TEAM_BEGIN: as granted. */
};

/** One that starts something took place at the ENTER of its call, even if samples stand between the two. */
struct nt_transfer_record {
    struct nt_record_header header;
    uint64_t time;
    struct nt_transfer transfer;
};

/** SAMPLE, and TOUCH: a sampled page fault, whose weight is the number of faults that it stands for. */
struct nt_sample_record {
    struct nt_record_header header;
    uint64_t time;
    uint64_t address;
    uint64_t weight;
    uint32_t frame;
    uint32_t block;
    uint32_t context;
    uint32_t cpu;     /**< Or NT_NO_CPU. */
    uint16_t node;    /**< The kernel's number of the page's node, or NT_NO_NODE. */
    uint16_t flags;   /**< enum nt_access_flag */
    uint8_t level;    /**< enum nt_level */
    uint8_t size;     /**< 1 + log2 of the bytes accessed (TOUCH: of the page's size); 0 if unknown. */
    uint16_t latency; /**< Core cycles, at most UINT16_MAX; 0 if unknown. */
};

/** Of slot 0. Tail: `count` of struct nt_traffic, in the order of the CONTROLLER records. */
struct nt_traffic_record {
    struct nt_record_header header;
    uint64_t time;
    uint64_t duration; /**< Of the interval that ends then. */
    uint32_t count;
    uint32_t unused;
};

_Static_assert(sizeof(struct nt_record_header) == 8, "the header is part of the format");
_Static_assert(sizeof(struct nt_sample_record) == 56, "samples are most of a journal");

#endif
