#include "import/queue.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Where there are rounds, these empty the queue long before, unless the machine has hundreds of CPUs. */
    LARGE_WINDOW = 256 << 20,
    SMALL_WINDOW = 48 << 20, /**< For recordings without rounds, which always fill it. */
};

static bool is_sample(const struct nt_happening *happening)
{
    return happening->kind <= NT_HAPPENING_SAMPLE_OF_CPU;
}

static size_t size_of(const struct nt_happening *happening)
{
    return sizeof *happening + (is_sample(happening) ? happening->sample.depth * sizeof(uint64_t) : 0);
}

static void release(struct nt_queue *queue, struct nt_happening *happening)
{
    queue->bytes -= size_of(happening);
    if (is_sample(happening))
        nt_free(happening->sample.callers);
}

void nt_queue_free(struct nt_queue *queue)
{
    NT_VEC_EACH (happening, &queue->waiting)
        release(queue, happening);
    NT_VEC_FREE(&queue->waiting);
}

static int compare_turns(const void *left, const void *right)
{
    const struct nt_happening *a = left, *b = right;
    return a->time != b->time ? NT_COMPARE(a->time, b->time) : NT_COMPARE(a->arrival, b->arrival);
}

/** Delivers what is no later than @p horizon, as long as more than @p kept_bytes are waiting. */
static bool deliver(struct nt_queue *queue, uint64_t horizon, size_t kept_bytes, struct nt_error *error)
{
    struct nt_happening *waiting = queue->waiting.items;
    if (queue->waiting.count == 0)
        return true;
    qsort(waiting, queue->waiting.count, sizeof *waiting, compare_turns);
    bool delivered = true;
    size_t done = 0;
    for (; delivered && queue->bytes > kept_bytes && waiting[done].time <= horizon; done++) {
        delivered = queue->deliver(queue->context, &waiting[done], error);
        release(queue, &waiting[done]);
    }
    queue->waiting.count -= done;
    memmove(waiting, waiting + done, queue->waiting.count * sizeof *waiting);
    return delivered;
}

bool nt_queue_add(struct nt_queue *queue, const struct nt_happening *happening, struct nt_error *error)
{
    /* Without a time, mappings and tasks apply at once, and samples wait for those that are still to come. */
    if (happening->time == 0 && !is_sample(happening))
        return queue->deliver(queue->context, happening, error);
    struct nt_happening *added = NT_VEC_PUSH(&queue->waiting);
    *added = *happening;
    added->arrival = queue->arrivals++;
    if (added->time == 0)
        added->time = queue->newest;
    queue->newest = NT_MAX(queue->newest, added->time);
    queue->bytes += size_of(added);
    const size_t window = queue->has_rounds || queue->ignores_rounds ? LARGE_WINDOW : SMALL_WINDOW;
    return queue->bytes < window || deliver(queue, UINT64_MAX, window / 2, error);
}

bool nt_queue_end_round(struct nt_queue *queue, struct nt_error *error)
{
    const uint64_t complete = queue->newest_of_last_round;
    queue->newest_of_last_round = queue->newest;
    queue->has_rounds = true;
    return queue->ignores_rounds || deliver(queue, complete, 0, error);
}

bool nt_queue_drain(struct nt_queue *queue, struct nt_error *error)
{
    return deliver(queue, UINT64_MAX, 0, error);
}
