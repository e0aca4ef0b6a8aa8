/**
 * A recording's events, and which of them are weighed. A run has one unit, so only events that measure the
 * same thing give their samples a weight. The samples of the others are kept, and weigh nothing.
 */
#ifndef NT_IMPORT_EVENTS_H
#define NT_IMPORT_EVENTS_H

#include "import/recording.h"

/** From the most telling about memory to the least. */
enum nt_event_kind {
    NT_EVENT_ACCESSES, /**< Loads or stores that the kernel decodes, as with PEBS. */
    NT_EVENT_IBS,
    NT_EVENT_SPE,
    NT_EVENT_FAULTS,
    NT_EVENT_BREAKPOINT,
    NT_EVENT_CLOCK,
    NT_EVENT_OTHER,
    NT_EVENT_SILENT,     /**< It only counts, traces, or carries other records. */
    NT_EVENT_AUX_LEADER, /**< Some Intel cores need it beside the load event. Its samples mean nothing. */
};

struct nt_perf_event {
    struct perf_event_attr attr;
    char *name;
    enum nt_event_kind kind;
    bool weighed;
    bool gives_touches; /**< Its samples also show who first touched a page. */
    uint64_t samples;
};

/** A zeroed set is empty. */
struct nt_events {
    NT_VEC(struct nt_perf_event) list;
    struct nt_map by_id;
    const char *wanted; /**< The user's choice, or NULL. */
    bool settled;
    size_t chosen; /**< The first that is weighed. */
    bool mixed;    /**< Some that take samples are not weighed. */
};

void nt_events_free(struct nt_events *events);

bool nt_events_add(struct nt_events *events, struct nt_cursor attr, struct nt_cursor ids,
                   struct nt_error *error);

/** From an EVENT_UPDATE record. */
void nt_events_update(struct nt_events *events, struct nt_cursor *body);

/** Names and classifies the events, and chooses among them, unless that is done. Needed by what follows. */
bool nt_events_settle(struct nt_events *events, const struct nt_recording *recording, struct nt_error *error);

/** The event that wrote a record of the kernel's. NULL only for a sample with an unknown id. */
struct nt_perf_event *nt_events_find(const struct nt_events *events, const struct nt_perf_record *record);

/** The event of @p id; failing that, the first. */
struct nt_perf_event *nt_events_with_id(const struct nt_events *events, uint64_t id);

static inline bool nt_event_samples_accesses(const struct nt_perf_event *event)
{
    return event->kind <= NT_EVENT_SPE;
}

enum nt_unit nt_event_unit(const struct nt_perf_event *event);

/** The weight of a sample whose own period is @p period, or 0 if it has none. */
uint64_t nt_event_period(const struct nt_perf_event *event, uint64_t period);

/** Samples per second of running, as requested; 0 if the period is in other terms. */
uint64_t nt_event_rate(const struct nt_perf_event *event);

#endif
