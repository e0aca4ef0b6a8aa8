/*
 * The samples of a thread, decoded a stretch at a time. Other CPUs decode ahead within a long thread; and
 * across threads, once the caller is seen to go through them in order.
 */
#include "archive/opened.h"
#include "archive/read_ahead.h"
#include "archive/sample_metric.h"
#include "machine/cpus.h"

#include <pthread.h>

enum {
    EVENTS_PER_JOB = 1 << 15,
    MOST_THREADS_AHEAD = 4096,
    /** Predictions read each process twice, and so go on from one into a second only. */
    PROCESSES_THAT_SHOW_ORDER = 3
};

typedef NT_VEC(struct nt_sample) sample_list;

struct decoded_stretch {
    size_t end;    /**< Of its samples on the tray. */
    bool declined; /**< The thread's files are damaged, so only reading from the start is safe. */
    bool whole;
};

struct tray {
    sample_list samples;
    NT_VEC(struct decoded_stretch) stretches;
};

struct nt_sample_stream {
    struct nt_archive *archive;
    OTF2_EvtReaderCallbacks *callbacks;
    size_t cpus;
    bool *intact;             /**< By thread: its file has been found as it was written. */
    pthread_mutex_t checking; /**< Held for a thread that several decoders share. */
    sample_list samples;      /**< Those that the caller decodes. */
    uint32_t next_thread;
    uint32_t first_process_in_order;

    /* While decoders run. A job is a run of stretches of one process. */
    struct nt_read_ahead *ahead;
    NT_VEC(struct nt_stretch) plan;
    NT_VEC(size_t) job_ends;
    struct nt_process_reader readers[NT_MOST_DECODERS];
    struct tray trays[NT_TRAYS];
    size_t next_stretch;     /**< Of the plan. */
    const struct tray *tray; /**< The one that is being emptied, or NULL. */
    size_t taken;            /**< Of its stretches. */
};

static const struct nt_thread *row_of(const struct nt_sample_stream *stream, uint32_t thread)
{
    return &stream->archive->catalog.threads.items[thread];
}

static bool has_samples(const struct nt_thread *row)
{
    return row->samples > 0 || row->touches > 0;
}

/* Decoding */

struct decoding {
    const struct nt_process_tables *tables;
    sample_list samples; /**< A copy, since the original shares cache lines with what other threads use. */
};

static OTF2_CallbackCode take_metric(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position,
                                     void *context, OTF2_AttributeList *attributes, OTF2_MetricRef class,
                                     uint8_t count, const OTF2_Type *types, const OTF2_MetricValue *values)
{
    (void)location, (void)position, (void)attributes, (void)types;
    struct decoding *decoding = context;
    if (class != NT_METRIC_SAMPLE && class != NT_METRIC_TOUCH)
        return OTF2_CALLBACK_SUCCESS;
    if (count < NT_MEMBER_COUNT)
        return OTF2_CALLBACK_INTERRUPT;
    struct nt_sample_record stored;
    const bool also_touch = nt_sample_metric_unpack(values, &stored);
    stored.time = time;
    struct nt_sample *sample = &decoding->samples.items[decoding->samples.count];
    if (!nt_sample_restore(decoding->tables, &stored, class == NT_METRIC_TOUCH, sample))
        return OTF2_CALLBACK_INTERRUPT;
    if (also_touch)
        nt_sample_restore(decoding->tables, &stored, true, sample + 1);
    decoding->samples.count += 1U + also_touch;
    return OTF2_CALLBACK_SUCCESS;
}

/** Appends to @p samples. */
static bool decode(const struct nt_sample_stream *stream, struct nt_process_reader *reader,
                   const struct nt_stretch *stretch, sample_list *samples)
{
    NT_VEC_RESERVE(samples, samples->count + 2 * stretch->count);
    struct decoding decoding = {&reader->tables, *samples};
    const bool whole = nt_process_reader_read(reader, stretch, stream->callbacks, &decoding);
    *samples = decoding.samples;
    return whole;
}

static uint64_t count_sound(struct nt_sample_stream *stream, const struct nt_process_reader *reader,
                            uint32_t thread)
{
    const uint64_t events = row_of(stream, thread)->events;
    const bool shared = events > EVENTS_PER_JOB;
    if (shared)
        pthread_mutex_lock(&stream->checking);
    const uint64_t sound = stream->intact[thread] ? events : nt_process_reader_count_sound(reader, thread);
    stream->intact[thread] = sound == events;
    if (shared)
        pthread_mutex_unlock(&stream->checking);
    return sound;
}

static struct nt_stretch stretch_at(uint32_t thread, uint64_t passed, uint64_t events)
{
    return (struct nt_stretch){thread, passed, NT_MIN(events - passed, (uint64_t)EVENTS_PER_JOB)};
}

static bool read_alone(struct nt_sample_stream *stream, uint32_t thread, nt_sample_visitor *visit,
                       void *context, struct nt_error *error)
{
    struct nt_process_reader *reader = &stream->archive->reader;
    if (!nt_process_reader_load(reader, thread, error))
        return false;
    const uint64_t sound = count_sound(stream, reader, thread);
    bool whole = true;
    for (uint64_t passed = 0; whole && passed < sound; passed += EVENTS_PER_JOB) {
        const struct nt_stretch stretch = stretch_at(thread, passed, sound);
        stream->samples.count = 0;
        whole = decode(stream, reader, &stretch, &stream->samples);
        NT_VEC_EACH (sample, &stream->samples)
            visit(context, sample);
    }
    return (whole && sound > 0 && sound == row_of(stream, thread)->events) ||
           nt_process_reader_blame(reader, thread, error);
}

/* Reading ahead */

static void decode_job(void *state, size_t decoder, size_t job, size_t tray_number)
{
    struct nt_sample_stream *stream = state;
    struct nt_process_reader *reader = &stream->readers[decoder];
    struct tray *tray = &stream->trays[tray_number];
    tray->samples.count = tray->stretches.count = 0;
    for (size_t i = job ? stream->job_ends.items[job - 1] : 0; i < stream->job_ends.items[job]; i++) {
        const struct nt_stretch *stretch = &stream->plan.items[i];
        const bool intact =
            nt_process_reader_load(reader, stretch->thread, NULL) &&
            count_sound(stream, reader, stretch->thread) == row_of(stream, stretch->thread)->events;
        const bool whole = intact && decode(stream, reader, stretch, &tray->samples);
        NT_VEC_APPEND(&tray->stretches, (struct decoded_stretch){tray->samples.count, !intact, whole});
    }
}

static void make_plan(struct nt_sample_stream *stream, uint32_t first_thread, size_t end_thread)
{
    uint64_t in_job = 0;
    uint32_t process = row_of(stream, first_thread)->process;
    for (uint32_t thread = first_thread; thread < end_thread; thread++) {
        const struct nt_thread *row = row_of(stream, thread);
        for (uint64_t passed = 0; has_samples(row) && passed < row->events; passed += EVENTS_PER_JOB) {
            const struct nt_stretch stretch = stretch_at(thread, passed, row->events);
            if (row->process != process || in_job + stretch.count > EVENTS_PER_JOB) {
                NT_VEC_APPEND(&stream->job_ends, stream->plan.count);
                in_job = 0;
            }
            NT_VEC_APPEND(&stream->plan, stretch);
            in_job += stretch.count;
            process = row->process;
        }
    }
    NT_VEC_APPEND(&stream->job_ends, stream->plan.count);
}

static void stop_reading_ahead(struct nt_sample_stream *stream)
{
    nt_read_ahead_stop(stream->ahead);
    stream->ahead = NULL;
    stream->tray = NULL;
    stream->plan.count = stream->job_ends.count = stream->next_stretch = 0;
}

static bool is_next_in_plan(const struct nt_sample_stream *stream, uint32_t thread)
{
    return stream->next_stretch < stream->plan.count &&
           stream->plan.items[stream->next_stretch].thread == thread;
}

static void consider_reading_ahead(struct nt_sample_stream *stream, uint32_t thread)
{
    const struct nt_thread *row = row_of(stream, thread);
    const bool in_order = row->process - stream->first_process_in_order + 1 >= PROCESSES_THAT_SHOW_ORDER;
    if (stream->cpus < 2 || (!in_order && row->events <= EVENTS_PER_JOB))
        return;
    make_plan(
        stream, thread,
        NT_MIN((size_t)thread + (in_order ? MOST_THREADS_AHEAD : 1), stream->archive->catalog.threads.count));
    stream->ahead = nt_read_ahead_start(&(struct nt_decoding){
        stream->job_ends.count, NT_MIN(stream->job_ends.count, stream->cpus), decode_job, stream});
}

/** Gives the outcome of the last stretch that it took. */
static struct decoded_stretch take_thread(struct nt_sample_stream *stream, uint32_t thread,
                                          nt_sample_visitor *visit, void *context)
{
    struct decoded_stretch decoded = {.whole = true};
    for (; decoded.whole && is_next_in_plan(stream, thread); stream->next_stretch++) {
        if (!stream->tray || stream->taken == stream->tray->stretches.count) {
            stream->tray = &stream->trays[nt_read_ahead_next(stream->ahead)];
            stream->taken = 0;
        }
        const struct tray tray = *stream->tray;
        const size_t first = stream->taken ? tray.stretches.items[stream->taken - 1].end : 0;
        decoded = tray.stretches.items[stream->taken++];
        decoded.declined &= stream->plan.items[stream->next_stretch].passed == 0;
        for (size_t i = first; i < decoded.end; i++)
            visit(context, &tray.samples.items[i]);
    }
    return decoded;
}

bool nt_archive_read_samples(struct nt_archive *archive, uint32_t thread, nt_sample_visitor *visit,
                             void *context, struct nt_error *error)
{
    struct nt_sample_stream *stream = archive->samples;
    if (thread != stream->next_thread)
        stream->first_process_in_order = row_of(stream, thread)->process;
    stream->next_thread = thread + 1;
    if (!has_samples(row_of(stream, thread)))
        return true;
    if (!is_next_in_plan(stream, thread)) {
        stop_reading_ahead(stream);
        consider_reading_ahead(stream, thread);
    }
    if (!is_next_in_plan(stream, thread))
        return read_alone(stream, thread, visit, context, error);
    const struct decoded_stretch last = take_thread(stream, thread, visit, context);
    if (!last.whole || stream->next_stretch == stream->plan.count)
        stop_reading_ahead(stream);
    if (last.declined)
        return read_alone(stream, thread, visit, context, error);
    return last.whole || nt_process_reader_blame(&archive->reader, thread, error);
}

struct nt_sample_stream *nt_sample_stream_create(struct nt_archive *archive)
{
    struct nt_sample_stream *stream = nt_alloc(1, sizeof *stream);
    stream->archive = archive;
    stream->callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetMetricCallback(stream->callbacks, take_metric);
    stream->cpus = nt_usable_cpus(NT_MOST_DECODERS);
    stream->intact = nt_alloc(archive->catalog.threads.count, sizeof *stream->intact);
    pthread_mutex_init(&stream->checking, NULL);
    for (size_t i = 0; i < NT_MOST_DECODERS; i++)
        stream->readers[i].archive = archive;
    return stream;
}

void nt_sample_stream_destroy(struct nt_sample_stream *stream)
{
    if (!stream)
        return;
    stop_reading_ahead(stream);
    for (size_t i = 0; i < NT_MOST_DECODERS; i++)
        nt_process_reader_unload(&stream->readers[i]);
    for (size_t i = 0; i < NT_TRAYS; i++) {
        NT_VEC_FREE(&stream->trays[i].samples);
        NT_VEC_FREE(&stream->trays[i].stretches);
    }
    NT_VEC_FREE(&stream->samples);
    NT_VEC_FREE(&stream->plan);
    NT_VEC_FREE(&stream->job_ends);
    pthread_mutex_destroy(&stream->checking);
    nt_free(stream->intact);
    OTF2_EvtReaderCallbacks_Delete(stream->callbacks);
    nt_free(stream);
}
