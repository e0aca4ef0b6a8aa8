/** What a thread of the program writes to its ring for the collector. These never leave the process. */
#ifndef NT_RUNTIME_THREAD_EVENTS_H
#define NT_RUNTIME_THREAD_EVENTS_H

#include "resolve/objects.h"
#include "runtime/events.h"

enum nt_event_kind {
    NT_EVENT_THREAD_BEGIN, /**< A bare header, as are the next three. */
    NT_EVENT_THREAD_END,
    NT_EVENT_QUIET, /**< Until the next event that opens a level, the thread's calls are only counted. */
    NT_EVENT_LEAVE,
    NT_EVENT_ENTER, /**< struct nt_region_event */
    NT_EVENT_FORK,  /**< struct nt_fork_event; `value` is the number of threads requested. */
    NT_EVENT_TEAM,  /**< struct nt_team_event; `value` is the thread's number. */
    NT_EVENT_TRANSFER,
    NT_EVENT_ALLOCATION, /**< `value` is the allocator. */
    NT_EVENT_RELEASE,
    NT_EVENT_PAUSE, /**< A bare header; `value` is 0 for the end of a pause. */
    NT_EVENT_NAME,
};

struct nt_event {
    uint8_t kind;
    uint8_t depth;
    uint16_t size;
    uint32_t value;
    uint64_t time;
};

struct nt_region_event {
    struct nt_event header;
    const struct nt_region_type *type;
    const void *code;
};

struct nt_fork_event {
    struct nt_region_event region;
    nt_team team;
};

struct nt_team_event {
    struct nt_event header;
    nt_team team;
    uint32_t size;
};

struct nt_transfer_event {
    struct nt_event header;
    struct nt_transfer transfer;
};

struct nt_allocation_event {
    struct nt_event header;
    uint64_t address;
    uint64_t size;
    uint32_t stands_for; /**< See struct nt_allocation. */
    bool probed;
    bool recycled;
    uint64_t stack_key; /**< The event ends here if the thread has sent this stack before. */
    uint64_t stack[NT_DEEPEST_ALLOCATION_STACK];
};

struct nt_release_event {
    struct nt_event header;
    uint64_t address;
    uint64_t size; /**< 0 for the block that starts at the address. */
};

struct nt_name_event {
    struct nt_event header;
    struct nt_named_range range; /**< Its name is never freed. */
};

#endif
