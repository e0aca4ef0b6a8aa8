/**
 * All that is known of a run, apart from its events. The merge builds it, the archive stores it, and reports
 * read it.
 *
 * A field named like a table is an index into that table. From `modules` to `objects`, row 0 is blank and
 * means "none", and a row refers only to earlier rows of its own table, so every chain ends. Times are
 * nanoseconds on the archive's clock.
 */
#ifndef NT_CATALOG_CATALOG_H
#define NT_CATALOG_CATALOG_H

#include "base/compiler.h"
#include "base/interner.h"
#include "base/vocabulary.h"

/** An id in nt_catalog.strings: valid UTF-8, but any characters. 0 is the empty string. */
typedef uint32_t nt_string;

struct nt_run {
    nt_string program; /**< The base name, in the lowest rank. */
    nt_string command;
    nt_string mpi_library;
    nt_string chosen_ranks; /**< This and the next are as in struct nt_subset_record. */
    nt_string chosen_hosts;
    uint32_t world_size; /**< Ranks of the job, traced or not. 0 without MPI or a launcher. */
    uint64_t start;
    uint64_t end;
    uint64_t wall_start;         /**< CLOCK_REALTIME at `start`. */
    bool complete;               /**< Every traced process finished its part. */
    bool communication_complete; /**< Every message has both its ends in the archive. */
};

struct nt_host {
    nt_string name;
    nt_string topology;  /**< hwloc XML; empty if it was not saved. */
    nt_string cpu_nodes; /**< The kernel's node of CPU 0, 1, ..., divided by spaces; "-" where unknown. */
};

/** Sorted by `rank`. */
struct nt_process {
    /** The id of its OTF2 location group: its MPI rank; 0 for a lone process; for other processes, such as a
     * rank's children, a number past the job's ranks. */
    uint32_t rank;
    bool auxiliary; /**< One of those other processes. */
    uint32_t host;
    uint32_t pid;
    nt_string program;
    uint32_t flags;  /**< enum nt_process_flag */
    uint32_t ending; /**< enum nt_ending */
    uint32_t page_size;
    uint64_t start;
    uint64_t end;
    uint64_t call_gap; /**< From then on, some of its calls have no events. 0 if all have. */
    nt_string sampler;
    nt_string sampler_reason;
    uint32_t unit; /**< enum nt_unit */
    uint32_t rate; /**< As requested. */
    uint64_t tallies[NT_TALLY_COUNT];
    uint64_t checksum; /**< Of the archive's file with its local definitions. */
};

/** A timeline row: an OTF2 location with the id `index << 32 | rank`. Sorted by process, then index. */
struct nt_thread {
    uint32_t process;
    uint32_t index; /**< From 0 without gaps: the main thread, OpenMP's by thread number, then the others. */
    uint32_t kind;  /**< enum nt_thread_kind */
    uint32_t tid;
    uint32_t threads; /**< How many threads held the row, one after another. */
    nt_string affinity;
    uint64_t events; /**< Of every kind, to tell a cut file. */
    uint64_t samples;
    uint64_t touches;
};

struct nt_module {
    uint32_t kind;  /**< enum nt_module_kind */
    nt_string path; /**< Bytes that are not UTF-8 read \xNN. */
    nt_string build_id;
    uint64_t file_size;
    uint64_t modified;
};

/** A line of a function. For inlined code, the chain goes on to the line that called it. */
struct nt_place {
    nt_string function; /**< Demangled; an outlined OpenMP body has its parent's name. Empty if unknown. */
    nt_string file;     /**< The path as compiled. Empty if unknown. */
    uint32_t line;
    uint32_t inlined_into; /**< A place. */
    nt_string variable;    /**< In an allocation's stack: what the block is assigned to here, if known. */
    bool system;           /**< Not the user's code: the C, C++ or Fortran library, MPI, OpenMP, numatrace. */
    bool wrapper; /**< In an allocation's stack: the function only allocates, and hands the block on. */
};

/** Those have no lines, unlike the system's headers. */
static inline bool nt_place_is_in_system_library(const struct nt_place *place)
{
    return place->system && !place->line;
}

struct nt_frame {
    uint32_t module;
    uint64_t offset;
    uint32_t caller; /**< A frame. */
    uint32_t place;  /**< The innermost. Every frame but row 0 has one, even if it only tells `system`. */
};

struct nt_region {
    uint32_t role;  /**< enum nt_role */
    nt_string kind; /**< As recorded, such as "MPI_Send" or "parallel". */
    uint32_t frame;
    nt_string name; /**< For users, such as "MPI_Send" or "parallel triad stream.c:20". Need not be unique. */
    uint32_t place; /**< Of an OpenMP construct. */
};

struct nt_context {
    uint32_t region;
    uint32_t parent; /**< A context. */
};

/** The same in all ranks: an allocation stack, a symbol, the stack of a thread index, or a mapping's name. */
struct nt_object {
    uint32_t kind;      /**< enum nt_object_kind */
    uint32_t allocator; /**< enum nt_allocator */
    nt_string name;     /**< For the heap, only if the program gave it; else see `frame`. */
    uint32_t frame;
    uint32_t module;
    uint32_t declared; /**< Statics: a place, where the debug information has one. */
    uint64_t offset;   /**< Statics: the symbol's value, which tells apart two of one name. */
};

/** An object in one process; see struct nt_object_use_record. Off the heap it has only `peak_bytes`. */
struct nt_object_use {
    uint32_t object;
    uint32_t process;
    uint64_t peak_bytes;
    uint64_t total_bytes;
    uint64_t allocations;
    uint64_t releases;
    uint64_t first_allocated;
    uint64_t last_released;
    uint64_t lifetime;
    uint32_t probed;
    uint32_t recycled;
    bool estimated;
};

/** What a thread used within a context. The division among contexts is by sampling. */
struct nt_usage {
    uint32_t thread;
    uint32_t context;
    uint64_t faults;
    uint64_t system_time;
};

/** A thread's visits of a region, inner regions included in `duration`. */
struct nt_visits {
    uint32_t thread;
    uint32_t region;
    uint64_t calls;
    uint64_t summarised; /**< Those of `calls` that have no events. */
    uint64_t duration;
};

/** What a memory controller counted; see struct nt_controller_record. A host's rows are adjacent. */
struct nt_controller {
    uint32_t host;
    nt_string name; /**< Empty for the sum of a socket's. */
    nt_string memory;
    uint32_t socket;
    bool undivided;
    uint32_t curve; /**< Numbers its OTF2 metric, which the hosts share. From 0, in the order of first use. */
    uint64_t read;  /**< Bytes. */
    uint64_t written;
    uint64_t duration; /**< For which they are known. */
    uint64_t peak;     /**< Bytes per second, of both. */
};

static inline uint8_t nt_controller_directions(const struct nt_controller *controller)
{
    return controller->undivided ? 1 : 2;
}

/** A warning from the run or the merge, once however many processes gave it. */
struct nt_note {
    nt_string text;
};

/** A journal that the archive was made from, even if nothing in it was readable. */
struct nt_origin {
    nt_string part;
    uint64_t bytes; /**< Its size at the time. */
};

struct nt_catalog {
    struct nt_interner strings;
    struct nt_run run;
    NT_VEC(struct nt_host) hosts;
    NT_VEC(struct nt_process) processes;
    NT_VEC(struct nt_thread) threads;
    NT_VEC(struct nt_module) modules;
    NT_VEC(struct nt_place) places;
    NT_VEC(struct nt_frame) frames;
    NT_VEC(struct nt_region) regions;
    NT_VEC(struct nt_context) contexts;
    NT_VEC(struct nt_object) objects;
    NT_VEC(struct nt_object_use) object_uses;
    NT_VEC(struct nt_usage) usages;
    NT_VEC(struct nt_visits) visits;
    NT_VEC(struct nt_controller) controllers;
    NT_VEC(struct nt_note) notes;
    NT_VEC(struct nt_origin) origins;
};

/** Makes an empty catalog, with its blank rows. */
void nt_catalog_init(struct nt_catalog *catalog);
void nt_catalog_deinit(struct nt_catalog *catalog);

/** The id of @p text, which may be NULL and is made valid UTF-8. */
nt_string nt_catalog_intern(struct nt_catalog *catalog, const char *text);

static inline bool nt_object_is_heap_or_static(const struct nt_catalog *catalog, uint32_t object)
{
    const uint32_t kind = catalog->objects.items[object].kind;
    return kind == NT_OBJECT_HEAP || kind == NT_OBJECT_STATIC;
}

/** Valid as long as the catalog. */
static inline const char *nt_catalog_text(const struct nt_catalog *catalog, nt_string string)
{
    return nt_interner_get(&catalog->strings, string);
}

/** Adds a note, unless the same one is there. */
NT_PRINTF(2, 3) void nt_catalog_note(struct nt_catalog *catalog, const char *format, ...);

/** Whether a rank of the job is missing if it has no process. On chosen hosts, nobody knows who ran. */
bool nt_catalog_expects_rank(const struct nt_catalog *catalog, uint32_t rank);

/** The first controller that has @p curve, or NULL. */
const struct nt_controller *nt_catalog_curve(const struct nt_catalog *catalog, uint32_t curve);

/** The name of its curve for one of its directions, to release with nt_free(). */
char *nt_controller_title(const struct nt_catalog *catalog, const struct nt_controller *controller,
                          uint8_t direction);

struct nt_machine;

/** The machine of a host, for nt_machine_destroy(). Never NULL: a topology that is missing or damaged gives
 * one from the CPUs' nodes alone, or one of which nothing is known. */
struct nt_machine *nt_catalog_machine(const struct nt_catalog *catalog, const struct nt_host *host);

#endif
