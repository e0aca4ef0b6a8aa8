/* What a recording cannot tell, and how to make one that does. */
#include "base/clock.h"
#include "base/text.h"
#include "import/importer.h"

#include <inttypes.h>

#define NOTE(notes, ...) NT_VEC_APPEND(notes, nt_text_format(__VA_ARGS__))

enum {
    MOST_EVENTS_NAMED = 6
};

static void note_unweighed_events(const struct nt_events *events, nt_names *notes)
{
    char *list = NULL;
    size_t count = 0;
    NT_VEC_EACH (event, &events->list)
        if (!event->weighed && event->samples > 0 && count++ < MOST_EVENTS_NAMED)
            nt_text_append(&list, "%s%" PRIu64 " of %s", list ? ", " : "", event->samples, event->name);
    if (list)
        NOTE(notes,
             "shares are of %s alone; samples in other units (%s%s) are counted but weigh nothing, unless "
             "`import --event` chooses them",
             events->list.items[events->chosen].name, list, count > MOST_EVENTS_NAMED ? " and more" : "");
    nt_free(list);
}

static void note_events(const struct nt_importer *importer, nt_names *notes)
{
    const struct nt_events *events = &importer->events;
    const struct nt_perf_event *chosen = &events->list.items[events->chosen];
    uint64_t of_weighed_events = 0;
    NT_VEC_EACH (event, &events->list)
        of_weighed_events += event->weighed ? event->samples : 0;
    if (importer->tasks.addressed == 0)
        NOTE(notes, "the recording has no memory samples, so its samples are imported as code samples; `perf "
                    "mem record` gives data addresses");
    note_unweighed_events(events, notes);
    if (of_weighed_events > importer->tasks.weighed)
        NOTE(notes,
             "%" PRIu64 " IBS samples are of operations other than loads and stores, and weigh nothing",
             of_weighed_events - importer->tasks.weighed);
    if (chosen->attr.exclude_callchain_user && (chosen->attr.sample_type & PERF_SAMPLE_STACK_USER))
        NOTE(notes,
             "the stack copies of `--call-graph dwarf` are not unwound; `--call-graph fp` gives callers");
}

static void note_placement(const struct nt_importer *importer, nt_names *notes)
{
    const struct nt_tasks *tasks = &importer->tasks;
    if (tasks->addressed == 0)
        return;
    if (tasks->with_node == 0 && importer->recording.physical_memory.count == 0)
        NOTE(notes, "the pages' nodes are unknown: the recording has no map of physical memory, so only "
                    "levels can tell local from remote");
    else if (tasks->with_node == 0)
        NOTE(notes, "the pages' nodes are unknown: the samples have no physical addresses (`perf mem record "
                    "--phys-data`), so only levels can tell local from remote");
    if (tasks->with_cpu == 0)
        NOTE(notes, "the samples do not tell their CPUs; record with --sample-cpu");
}

static void note_gaps(const struct nt_importer *importer, nt_names *notes)
{
    const struct nt_losses *losses = &importer->losses;
    if (importer->traces.skipped_bytes > 0)
        NOTE(notes, "%" PRIu64 " bytes of instruction trace, such as Intel PT's, were skipped",
             importer->traces.skipped_bytes);
    if (importer->damaged_trace_records > 0)
        NOTE(notes, "%" PRIu64 " SPE records were cut or damaged, and count as lost",
             importer->damaged_trace_records);
    if (importer->traces.is_spe && losses->gaps_in_traces > 0)
        NOTE(notes,
             "SPE dropped an unknown number of samples in %" PRIu64 " places; record with a longer period",
             losses->gaps_in_traces);
    if (losses->throttlings > 0)
        NOTE(notes,
             "the kernel throttled sampling %" PRIu64
             " time%s, for %.3f ms in all; record with a longer period",
             losses->throttlings, losses->throttlings == 1 ? "" : "s",
             (double)losses->throttled_time / NT_MILLISECOND);
}

void nt_importer_list_notes(const struct nt_importer *importer, nt_names *notes)
{
    note_events(importer, notes);
    note_placement(importer, notes);
    note_gaps(importer, notes);
}
