/** Puts happenings in time order. perf writes one CPU's buffer after another, in rounds. */
#ifndef NT_IMPORT_QUEUE_H
#define NT_IMPORT_QUEUE_H

#include "base/error.h"
#include "base/vec.h"
#include "import/happening.h"

/** A zeroed queue, given `deliver`, is empty. Its functions fail only if that does. */
struct nt_queue {
    bool (*deliver)(void *context, const struct nt_happening *happening, struct nt_error *error);
    void *context;
    /** Rounds say nothing about traces, which perf may write much later. So order by a large window alone. */
    bool ignores_rounds;
    bool has_rounds;
    uint64_t newest; /**< The latest time so far. */
    uint64_t newest_of_last_round;
    uint64_t arrivals;
    size_t bytes;
    NT_VEC(struct nt_happening) waiting;
};

void nt_queue_free(struct nt_queue *queue);

/** Takes over a sample's callers. A full queue delivers its older half, so nothing is ever dropped. */
bool nt_queue_add(struct nt_queue *queue, const struct nt_happening *happening, struct nt_error *error);

bool nt_queue_end_round(struct nt_queue *queue, struct nt_error *error);
bool nt_queue_drain(struct nt_queue *queue, struct nt_error *error);

#endif
