#include "runtime/collector.h"

#include "runtime/isolation.h"
#include "runtime/part.h"
#include "runtime/placement_hooks.h"
#include "runtime/say.h"

#include <sys/prctl.h>

#define SHORT_INTERVAL (100 * NT_MILLISECOND)
#define IMPATIENT_INTERVAL (10 * NT_MILLISECOND)

enum {
    SAMPLES_PER_ROUND = 200 /* Of each thread, at most. */
};

struct collector {
    struct nt_part part;
    struct nt_pipeline pipeline;
    struct nt_sampler_choice choice;
    NT_VEC(struct pollfd) polled; /* The first is the doorbell. */
    bool begun;
    bool ending;
    enum nt_ending how;
};

static void record_sampler(struct collector *collector)
{
    struct nt_recorder *recorder = &collector->pipeline.recorder;
    const struct nt_sampler *sampler = collector->choice.sampler;
    struct nt_sampler_record record = {.unit = sampler ? sampler->unit : NT_UNIT_NANOSECONDS,
                                       .rate = (uint32_t)collector->part.setup->settings.rate};
    record.name = nt_recorder_string(recorder, sampler ? sampler->name : "none");
    struct nt_error reason;
    nt_samplers_describe(&collector->choice, &reason);
    record.reason = nt_recorder_string(recorder, reason.message);
    NT_RECORDER_WRITE(recorder, NT_RECORD_SAMPLER, 0, &record);
}

static void start_sampling(struct collector *collector, struct nt_watched *watched)
{
    const struct nt_thread *thread = watched->thread;
    const bool first = !collector->choice.made;
    struct nt_error warning;
    /* A thread that has ended meanwhile is no failure. */
    if (!atomic_load(&thread->ended) &&
        !nt_samplers_open(&collector->choice, &collector->part.setup->settings, &thread->identity,
                          watched->streams, &warning) &&
        !atomic_load(&thread->ended))
        nt_part_warn(&collector->part, warning.message);
    if (first)
        record_sampler(collector);
    if (collector->choice.sampler && !watched->streams[0])
        collector->pipeline.recorder.tallies[NT_TALLY_UNSAMPLED_THREADS]++;
}

static void watch(struct collector *collector, struct nt_thread *thread)
{
    if (!collector->begun) {
        const struct nt_event *begin = nt_ring_peek(&thread->ring);
        nt_part_begin(&collector->part, begin ? begin->time : nt_now());
        collector->begun = true;
    }
    struct nt_watched *watched = NT_VEC_PUSH(&collector->pipeline.watched);
    if (!watched)
        return;
    watched->thread = thread;
    if (thread->identity.tid)
        start_sampling(collector, watched);
}

static void define_group(struct nt_pipeline *pipeline, const struct nt_letter *letter)
{
    struct nt_group_record *record = letter->record;
    pipeline->groups_refused |= !nt_budget_allows_calls(&pipeline->recorder.budget);
    if (pipeline->groups_refused)
        return;
    record->name = nt_recorder_string(&pipeline->recorder, letter->text);
    nt_recorder_write(&pipeline->recorder, NT_RECORD_GROUP, ++pipeline->groups, record, letter->record_size,
                      NULL, 0);
}

static void read_letters(struct collector *collector)
{
    for (struct nt_letter *letter = nt_mailbox_take(), *next; letter; letter = next) {
        next = letter->next;
        switch (letter->kind) {
        case NT_LETTER_THREAD:
            watch(collector, letter->thread);
            break;
        case NT_LETTER_WARNING:
            nt_part_warn(&collector->part, letter->text);
            break;
        case NT_LETTER_JOURNAL:
            collector->part.uses_runtime = true;
            break;
        case NT_LETTER_RANK:
            nt_part_set_rank(&collector->part, letter->numbers[0], letter->numbers[1], letter->text);
            break;
        case NT_LETTER_GROUP:
            define_group(&collector->pipeline, letter);
            break;
        case NT_LETTER_ERRAND:
            letter->errand(&collector->part);
            break;
        case NT_LETTER_END:
            collector->ending = true;
            collector->how = (enum nt_ending)letter->numbers[0];
            continue;
        }
        nt_free(letter);
    }
}

static void note_cpu_times(struct collector *collector)
{
    NT_VEC_EACH (watched, &collector->pipeline.watched)
        nt_samplers_note_time(&collector->choice, watched->thread->identity.tid, watched->streams[0]);
}

/** A silent sampler has stored nothing, so its successor's samples are the only ones, whatever their unit. */
static void replace_silent_sampler(struct collector *collector)
{
    struct nt_pipeline *pipeline = &collector->pipeline;
    collector->choice.proven = pipeline->observations.sampled;
    if (!nt_samplers_are_silent(&collector->choice, &collector->part.setup->settings))
        return;
    NT_VEC_EACH (watched, &pipeline->watched)
        nt_samplers_close_silent(watched->streams, pipeline->recorder.tallies);
    nt_samplers_give_up(&collector->choice);
    NT_VEC_EACH (watched, &pipeline->watched)
        if (watched->thread->identity.tid && !atomic_load(&watched->thread->ended))
            start_sampling(collector, watched);
}

/** Gives the round's horizon. */
static uint64_t run_round(struct collector *collector)
{
    nt_mailbox_begin_round();
    note_cpu_times(collector);
    const uint64_t horizon = nt_now();
    read_letters(collector);
    nt_pipeline_run(&collector->pipeline, horizon);
    return horizon;
}

static void sleep_until_needed(struct collector *collector)
{
    /* Without interposers, nothing warns us that pages are about to go. */
    const bool settled = collector->part.setup->preloaded && nt_now() > collector->part.started + NT_SECOND;
    const uint64_t longest = settled ? NT_LONGEST_DRAIN_INTERVAL : SHORT_INTERVAL;
    /* A higher rate is asked for to see shorter phases, whose pages and stack frames must still be there. */
    const uint64_t by_rate = SAMPLES_PER_ROUND * NT_SECOND / collector->part.setup->settings.rate;
    uint64_t timeout = NT_MIN(longest, NT_MAX(by_rate, IMPATIENT_INTERVAL));
    collector->polled.count = 1;
    NT_VEC_EACH (watched, &collector->pipeline.watched) {
        for (size_t i = 0; i < NT_STREAMS_PER_THREAD && watched->streams[i]; i++) {
            const struct nt_stream *stream = watched->streams[i];
            timeout = stream->impatient ? IMPATIENT_INTERVAL : timeout;
            if (stream->descriptor >= 0)
                NT_VEC_APPEND(&collector->polled,
                              (struct pollfd){.fd = stream->descriptor, .events = POLLIN});
        }
    }
    nt_mailbox_sleep(collector->polled.items, collector->polled.count, timeout);

    /* The event of a thread that ended without telling us would report its hang-up for ever. */
    const struct pollfd *result = collector->polled.items + 1,
                        *end = collector->polled.items + collector->polled.count;
    NT_VEC_EACH (watched, &collector->pipeline.watched)
        for (size_t i = 0; i < NT_STREAMS_PER_THREAD && watched->streams[i]; i++)
            if (result < end && watched->streams[i]->descriptor == result->fd &&
                (result++->revents & POLLHUP))
                watched->streams[i]->descriptor = -1;
}

static void collect(struct collector *collector)
{
    struct nt_part *part = &collector->part;
    for (;;) {
        const uint64_t horizon = run_round(collector);
        if (!collector->ending)
            replace_silent_sampler(collector);
        if (part->setup->job.is_target)
            nt_part_open(part);
        if (!collector->ending)
            nt_part_tend(part, horizon);
        if (collector->ending || part->state == NT_PART_FAILED)
            break;
        nt_mailbox_end_round();
        sleep_until_needed(collector);
    }
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    /* A wrapper that passes on to the real program has nothing to tell. */
    if (hooks && collector->ending && collector->how != NT_ENDING_EXEC)
        hooks->ending(part);
    atomic_store(&nt_process.stage, NT_STAGE_OVER);
    /* The last letter may have come after that round's horizon. */
    nt_part_end(part, collector->how, run_round(collector));
}

void *nt_collector_run(void *setup)
{
    prctl(PR_SET_NAME, "numatrace");
    const bool exposed = !nt_isolation_leave_descriptors();
    nt_isolation_ask_for_promptness();
    const struct pollfd doorbell = {.fd = nt_mailbox_open(!exposed), .events = POLLIN};
    struct collector *collector = nt_alloc(1, sizeof *collector);
    if (collector && nt_pipeline_init(&collector->pipeline, setup) &&
        NT_VEC_APPEND(&collector->polled, doorbell)) {
        collector->part =
            (struct nt_part){.setup = setup, .pipeline = &collector->pipeline, .exposed = exposed};
        collector->choice.without_descriptors = exposed;
        collect(collector);
    } else {
        nt_say("out of memory; the program runs untraced");
    }
    atomic_store(&nt_process.stage, NT_STAGE_OVER);
    nt_mailbox_close();
    if (collector) {
        nt_pipeline_deinit(&collector->pipeline);
        nt_samplers_deinit(&collector->choice);
        NT_VEC_FREE(&collector->polled);
        nt_free(collector);
    }
    return NULL;
}
