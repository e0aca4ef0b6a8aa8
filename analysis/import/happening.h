/** What a record tells, in the form in which it waits for its turn. */
#ifndef NT_IMPORT_HAPPENING_H
#define NT_IMPORT_HAPPENING_H

#include "decode/data_source.h"

#include <stdbool.h>

/* As the merge allows. */
#define NT_LATEST_TIME ((UINT64_C(1) << 62) - 1)

enum nt_happening_kind {
    NT_HAPPENING_SAMPLE,
    /** A sample from a CPU's trace. Its thread is whichever runs there; `tid` is for want of that. */
    NT_HAPPENING_SAMPLE_OF_CPU,
    NT_HAPPENING_MAPPING,
    NT_HAPPENING_FORK,
    NT_HAPPENING_NAME,
    NT_HAPPENING_EXEC,
    NT_HAPPENING_EXIT,
    NT_HAPPENING_SWITCH, /**< The thread now runs on the CPU. */
};

struct nt_sampled {
    struct nt_hardware_sample access; /**< The address is 0 if there is none. */
    uint64_t period;
    uint64_t *callers; /**< Innermost first, each within its call instruction. Owned; NULL if none. */
    uint16_t depth;
    uint16_t event; /**< An index. */
    uint8_t mode;   /**< PERF_RECORD_MISC_KERNEL and so on. */
    bool weighed;
    bool refault; /**< A fault on a page that existed. */
};

/** Its texts are the recording's. */
struct nt_mapped {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode; /**< 0 if unknown. */
    const char *path;
    const char *build_id;
    bool executable;
    bool inaccessible;
    bool kernel;
};

struct nt_happening {
    uint64_t time;
    uint64_t arrival; /**< The queue's own. */
    enum nt_happening_kind kind;
    uint32_t pid; /**< NT_PERF_NO_TASK if it has to be found from the thread. */
    uint32_t tid;
    uint32_t cpu;
    union {
        struct nt_sampled sample;
        struct nt_mapped mapping;
        struct {
            uint32_t parent;
            bool inherits; /**< False where perf describes a process that was running already. */
        } fork;
        const char *name; /**< NAME and EXEC. The recording's. */
    };
};

#endif
