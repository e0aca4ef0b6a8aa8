/**
 * What a traced process asks `numatrace resolve-plan`, which has the libraries for source lines and
 * topologies that the process must not load. Both are of one build, so the messages are plain structs. Each
 * is a size and that many bytes, on a stream socket that is the command's standard output. The first is the
 * plan's text.
 */
#ifndef NT_FORMAT_PLAN_QUESTIONS_H
#define NT_FORMAT_PLAN_QUESTIONS_H

#include "base/clock.h"
#include "format/node_set.h"

#include <limits.h>
#include <sched.h>

#define NT_RESOLVE_PLAN_COMMAND "resolve-plan"

enum {
    NT_CPU_LIMIT = 8192, /**< Linux cannot be built for more. */
    NT_ASKED_BUILD_ID_SIZE = 136,
};

struct nt_cpu_mask {
    cpu_set_t sets[NT_CPU_LIMIT / CPU_SETSIZE];
};

enum nt_question_kind {
    /** `modules` are the frames of an allocation, innermost first. The answer is the uint32_t index of the
     * plan's entry for it, or empty. */
    NT_QUESTION_STACK,
    /** `modules` are all that are loaded. The answer is an array of struct nt_placed_static. */
    NT_QUESTION_STATICS,
    /** `threads` are those of a team. The answer is a struct nt_team_nodes. */
    NT_QUESTION_TEAM,
    /** Likewise before there is a team: `threads` has the CPUs of the process, and `modules` all that are
     * loaded, so that its OpenMP runtime can tell. */
    NT_QUESTION_FUTURE_TEAM,
};

struct nt_asked_module {
    uint64_t bias;
    uint64_t offset; /**< Of a frame. */
    uint64_t file_size;
    uint64_t modified;
    char build_id[NT_ASKED_BUILD_ID_SIZE];
    char path[PATH_MAX]; /**< Empty for a frame outside any file. */
};

/** Followed by `module_count` of struct nt_asked_module, and then `thread_count` of struct nt_cpu_mask. */
struct nt_question {
    uint32_t kind; /**< enum nt_question_kind */
    uint32_t module_count;
    uint32_t thread_count;
    /* The rest is for teams. */
    uint32_t entry; /**< Whose policy tells the kind of memory. */
    struct nt_node_set allowed;
    uint16_t cpu_nodes[NT_CPU_LIMIT]; /**< NT_NO_NODE where unknown. */
};

struct nt_placed_static {
    uint64_t address;
    uint64_t size;
    uint64_t entry;
};

/** Without any allowed node of the kind, there are no threads. */
struct nt_team_nodes {
    struct nt_node_set all; /**< The nearest to any CPU that some thread may use. */
    bool unbound;           /**< Some thread of an OpenMP team may run on several nodes. */
    uint32_t thread_count;
    uint16_t of_threads[];
};

bool nt_message_send(int socket, const void *bytes, size_t size);

/** To release with nt_free(). NULL at the end of the stream, or after @p patience nanoseconds of silence. */
void *nt_message_receive(int socket, uint64_t patience, size_t *size);

#endif
