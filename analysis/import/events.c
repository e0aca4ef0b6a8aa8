#include "import/events.h"

#include "base/clock.h"
#include "base/text.h"
#include "decode/perf_sample.h"

enum {
    MOST_EVENTS = 4096,
    MOST_IDS = 1 << 22,
    UPDATE_OF_NAME = 2,
    INTEL_AUX_LEADER = 0x8203,
    INTEL_LOAD_LATENCY = 0x01cd,
};

/* No real period comes near, and sums of weights stay far from overflowing. */
#define LONGEST_PERIOD (UINT64_C(1) << 36)

void nt_events_free(struct nt_events *events)
{
    NT_VEC_EACH (event, &events->list)
        nt_free(event->name);
    NT_VEC_FREE(&events->list);
    nt_map_free(&events->by_id);
}

bool nt_events_add(struct nt_events *events, struct nt_cursor attr, struct nt_cursor ids,
                   struct nt_error *error)
{
    if (events->list.count == MOST_EVENTS || events->by_id.count + ids.left / sizeof(uint64_t) > MOST_IDS)
        return nt_fail(error, "it has more than %d events or %d counters; record fewer", MOST_EVENTS,
                       MOST_IDS);
    struct nt_perf_event *event = NT_VEC_PUSH(&events->list);
    memcpy(&event->attr, attr.next, NT_MIN(attr.left, sizeof event->attr));
    while (ids.left >= sizeof(uint64_t))
        *nt_map_insert(&events->by_id, nt_cursor_u64(&ids)) = events->list.count - 1;
    events->settled = false;
    return true;
}

void nt_events_update(struct nt_events *events, struct nt_cursor *body)
{
    const uint64_t subject = nt_cursor_u64(body);
    const uint64_t *index = nt_map_find(&events->by_id, nt_cursor_u64(body));
    if (subject == UPDATE_OF_NAME && index && !events->list.items[*index].name)
        events->list.items[*index].name = nt_text_format("%.*s", (int)body->left, (const char *)body->next);
}

/** For recordings that do not name their events. */
static char *make_name(const struct perf_event_attr *attr, const char *pmu)
{
    static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
                                           "cache-misses", "branches",     "branch-misses"};
    static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                           "context-switches", "cpu-migrations", "minor-faults",
                                           "major-faults"};
    if (attr->type == PERF_TYPE_HARDWARE && attr->config < NT_COUNT_OF(hardware))
        return nt_text_copy(hardware[attr->config]);
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < NT_COUNT_OF(software))
        return nt_text_copy(software[attr->config]);
    return *pmu ? nt_text_format("%s/config=%#llx/", pmu, attr->config)
                : nt_text_format("event %#llx of type %u", attr->config, attr->type);
}

static enum nt_event_kind software_kind(uint64_t config)
{
    switch (config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        return NT_EVENT_CLOCK;
    case PERF_COUNT_SW_PAGE_FAULTS:
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return NT_EVENT_FAULTS;
    case PERF_COUNT_SW_DUMMY:
        return NT_EVENT_SILENT;
    default:
        return NT_EVENT_OTHER;
    }
}

/** `perf record -d` asks every event for addresses, so asking does not make an event one of memory. */
static bool counts_accesses(const struct perf_event_attr *attr)
{
    /* The x86 codes of cycles, instructions, micro-operations and branches, which can be precise too. */
    static const unsigned char other_codes[] = {0x00, 0x3c, 0x76, 0xc0, 0xc1, 0xc2, 0xc4, 0xc5};
    const bool raw = attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX;
    if (raw ? memchr(other_codes, (int)(attr->config & 0xff), sizeof other_codes) != NULL
            : attr->type != PERF_TYPE_HW_CACHE)
        return false;
    return (attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)) &&
           (attr->precise_ip || (attr->sample_type & (PERF_SAMPLE_WEIGHT | NT_PERF_SAMPLE_WEIGHT_STRUCT)));
}

static bool leads_a_load_event(const struct nt_events *events, const struct nt_perf_event *event)
{
    const struct nt_perf_event *next = event + 1;
    return (event->attr.config & 0xffff) == INTEL_AUX_LEADER &&
           next < events->list.items + events->list.count && next->attr.type == event->attr.type &&
           (next->attr.config & 0xffff) == INTEL_LOAD_LATENCY;
}

static enum nt_event_kind kind_of(const struct nt_events *events, const struct nt_perf_event *event,
                                  const char *pmu)
{
    const struct perf_event_attr *attr = &event->attr;
    if (nt_text_starts_with(pmu, "arm_spe"))
        return NT_EVENT_SPE;
    if (strcmp(pmu, "ibs_op") == 0 &&
        (attr->sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)))
        return NT_EVENT_IBS;
    if (strstr(event->name, "mem-loads-aux") || leads_a_load_event(events, event))
        return NT_EVENT_AUX_LEADER;
    if (strcmp(pmu, "intel_pt") == 0 || strcmp(pmu, "intel_bts") == 0 || strcmp(pmu, "cs_etm") == 0)
        return NT_EVENT_SILENT;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return software_kind(attr->config);
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return NT_EVENT_BREAKPOINT;
    if (counts_accesses(attr))
        return NT_EVENT_ACCESSES;
    return attr->sample_period ? NT_EVENT_OTHER : NT_EVENT_SILENT;
}

/** Lower is better. Of events that tell nothing about memory, the first is taken. */
static enum nt_event_kind preference(const struct nt_perf_event *event)
{
    const bool addressed = event->kind <= NT_EVENT_BREAKPOINT && (event->attr.sample_type & PERF_SAMPLE_ADDR);
    return nt_event_samples_accesses(event) || addressed ? event->kind : NT_MAX(event->kind, NT_EVENT_OTHER);
}

static bool measure_the_same(const struct nt_perf_event *one, const struct nt_perf_event *other)
{
    if (nt_event_samples_accesses(one) || one->kind != other->kind)
        return one->kind == other->kind;
    /* On hybrid CPUs, the upper half of a generic event's number tells the kind of core. */
    const bool generic = one->attr.type == PERF_TYPE_HARDWARE || one->attr.type == PERF_TYPE_HW_CACHE;
    const uint64_t differences =
        (one->attr.config ^ other->attr.config) & (generic ? UINT32_MAX : UINT64_MAX);
    return one->attr.type == other->attr.type && differences == 0;
}

/** Whether the user's choice allows @p event: by its whole name or, if none has that, by a part. */
static bool is_wanted(const struct nt_events *events, const struct nt_perf_event *event, bool whole)
{
    if (!events->wanted)
        return true;
    return event->kind < NT_EVENT_SILENT &&
           (whole ? strcmp(event->name, events->wanted) == 0 : strstr(event->name, events->wanted) != NULL);
}

static bool fail_as_unknown(const struct nt_events *events, struct nt_error *error)
{
    char *names = NULL;
    NT_VEC_EACH (event, &events->list)
        if (event->kind < NT_EVENT_SILENT)
            nt_text_append(&names, "%s%s", names ? ", " : "", event->name);
    nt_error_set(error, "it has no event '%s'; its events are: %s", events->wanted, names ? names : "none");
    nt_free(names);
    return false;
}

static bool choose(struct nt_events *events, struct nt_error *error)
{
    bool whole = false, has_touches = false;
    NT_VEC_EACH (event, &events->list)
        whole |= is_wanted(events, event, true);
    /* Once there are samples, an event that is announced late cannot change the unit. */
    const struct nt_perf_event *best = NULL, *earlier = &events->list.items[events->chosen];
    NT_VEC_EACH (event, &events->list)
        if (is_wanted(events, event, whole) && (!best || preference(event) < preference(best)))
            best = event;
    if (!best)
        return fail_as_unknown(events, error);
    if (earlier->weighed && earlier->samples > 0)
        best = earlier;
    events->chosen = (size_t)(best - events->list.items);
    NT_VEC_EACH (event, &events->list) {
        event->weighed = is_wanted(events, event, whole) && measure_the_same(best, event);
        events->mixed |= !event->weighed && event->kind < NT_EVENT_SILENT;
        event->gives_touches = !has_touches && event->kind == NT_EVENT_FAULTS &&
                               event->attr.config != PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        has_touches |= event->gives_touches;
    }
    return true;
}

bool nt_events_settle(struct nt_events *events, const struct nt_recording *recording, struct nt_error *error)
{
    if (events->settled)
        return true;
    if (events->list.count == 0)
        return nt_fail(error, "it describes no event: it is damaged, or cut short");
    for (size_t i = 0; i < events->list.count; i++) {
        struct nt_perf_event *event = &events->list.items[i];
        const char *pmu = nt_recording_pmu_name(recording, event->attr.type);
        const char *name = i < recording->event_names.count ? recording->event_names.items[i] : "";
        if (!event->name)
            event->name = *name ? nt_text_copy(name) : make_name(&event->attr, pmu);
        event->kind = kind_of(events, event, pmu);
    }
    return events->settled = choose(events, error);
}

static size_t words_of(uint64_t type, uint64_t fields)
{
    return (size_t)__builtin_popcountll(type & fields);
}

/** The id lies at the same place for all events: counted from the start of a sample, else from the end. */
static uint64_t id_of(uint64_t type, const struct nt_perf_record *record)
{
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    const bool outermost = type & PERF_SAMPLE_IDENTIFIER;
    const size_t before =
        outermost ? 0
                  : words_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    const size_t after = outermost ? 0 : words_of(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    struct nt_cursor body = record->body;
    nt_cursor_take(&body,
                   record->type == PERF_RECORD_SAMPLE ? before * sizeof(uint64_t)
                                                      : body.left - (after + 1) * sizeof(uint64_t),
                   1);
    return body.overrun ? 0 : nt_cursor_u64(&body);
}

struct nt_perf_event *nt_events_with_id(const struct nt_events *events, uint64_t id)
{
    const uint64_t *index = nt_map_find(&events->by_id, id);
    return &events->list.items[index ? *index : 0];
}

struct nt_perf_event *nt_events_find(const struct nt_events *events, const struct nt_perf_record *record)
{
    if (events->list.count == 1)
        return events->list.items;
    /* Records that perf makes up have the id 0. */
    const uint64_t id = id_of(events->list.items->attr.sample_type, record);
    const bool unknown = record->type == PERF_RECORD_SAMPLE && id != 0 && !nt_map_find(&events->by_id, id);
    return unknown ? NULL : nt_events_with_id(events, id);
}

enum nt_unit nt_event_unit(const struct nt_perf_event *event)
{
    if (nt_event_samples_accesses(event))
        return NT_UNIT_ACCESSES;
    return event->kind == NT_EVENT_CLOCK ? NT_UNIT_NANOSECONDS : NT_UNIT_EVENTS;
}

uint64_t nt_event_period(const struct nt_perf_event *event, uint64_t period)
{
    const struct perf_event_attr *attr = &event->attr;
    if (period == 0 && !attr->freq)
        period = attr->sample_period;
    else if (period == 0 && event->kind == NT_EVENT_CLOCK && attr->sample_freq > 0)
        period = NT_SECOND / attr->sample_freq;
    return NT_MIN(NT_MAX(period, 1), LONGEST_PERIOD);
}

uint64_t nt_event_rate(const struct nt_perf_event *event)
{
    if (event->attr.freq)
        return NT_MIN(event->attr.sample_freq, NT_SECOND);
    return event->kind == NT_EVENT_CLOCK ? NT_SECOND / nt_event_period(event, 0) : 0;
}
