#include "import/losses.h"

#include "base/clock.h"
#include "decode/perf_sample.h"

#define LONGEST_THROTTLING (100 * NT_MILLISECOND)

void nt_losses_free(struct nt_losses *losses)
{
    nt_map_free(&losses->throttled_since);
}

/** Stays where sums of a few such counts are still exact in JSON. */
static void add(uint64_t *total, uint64_t count)
{
    const uint64_t most = UINT64_C(1) << 50;
    *total = NT_MIN(*total + NT_MIN(count, most), most);
}

static void add_throttling(struct nt_losses *losses, const struct nt_events *events,
                           struct nt_perf_record *record)
{
    const uint64_t time = nt_cursor_u64(&record->body);
    const struct nt_perf_event *event = nt_events_with_id(events, nt_cursor_u64(&record->body));
    const uint64_t stream = nt_cursor_u64(&record->body);
    if (record->type == PERF_RECORD_THROTTLE) {
        losses->throttlings++;
        *nt_map_insert(&losses->throttled_since, stream) = time;
        return;
    }
    const uint64_t *since = nt_map_find(&losses->throttled_since, stream);
    /* A running event is let go at the next tick. In a longer gap, its thread did not run. */
    const uint64_t gap = since && time > *since && time - *since <= LONGEST_THROTTLING ? time - *since : 0;
    add(&losses->throttled_time, gap);
    add(&losses->throttled_samples, gap * nt_event_rate(event) / NT_SECOND);
    nt_map_remove(&losses->throttled_since, stream);
}

static void add_lost_samples(struct nt_losses *losses, const struct nt_perf_event *event,
                             struct nt_perf_record *record, uint64_t time)
{
    const bool is_total = time == 0 && (event->attr.read_format & NT_PERF_FORMAT_LOST);
    if (!(record->misc & NT_PERF_MISC_LOST_BY_FILTER))
        add(is_total ? &losses->in_rings_in_all : &losses->before_rings, nt_cursor_u64(&record->body));
}

void nt_losses_add(struct nt_losses *losses, const struct nt_events *events, struct nt_perf_record *record,
                   uint64_t time)
{
    enum {
        AUX_TRUNCATED_OR_COLLIDED = 1 | 8
    };
    switch (record->type) {
    case PERF_RECORD_LOST:
        nt_cursor_u64(&record->body); /* The id is merely that of the ring's next writer. */
        add(&losses->in_rings, nt_cursor_u64(&record->body));
        break;
    case PERF_RECORD_LOST_SAMPLES:
        add_lost_samples(losses, events->list.items, record, time);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        add_throttling(losses, events, record);
        break;
    case PERF_RECORD_AUX:
        nt_cursor_take(&record->body, 2, sizeof(uint64_t));
        losses->gaps_in_traces += (nt_cursor_u64(&record->body) & AUX_TRUNCATED_OR_COLLIDED) != 0;
        break;
    default:
        break;
    }
}

void nt_losses_tally(const struct nt_losses *losses, uint64_t *tallies)
{
    tallies[NT_TALLY_LOST_RING_FULL] += NT_MAX(losses->in_rings, losses->in_rings_in_all);
    tallies[NT_TALLY_LOST_IN_KERNEL] += losses->before_rings;
    tallies[NT_TALLY_LOST_THROTTLED] += losses->throttled_samples;
}
