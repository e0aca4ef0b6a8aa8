#include "merge/events.h"

#include "archive/timeline.h"
#include "merge/traffic.h"
#include "merge/transfers.h"

enum {
    THREADS_PER_PASS = 128, /* Bounds the memory and the descriptors of open timelines. */
    MOST_CURVE_POINTS = 200,
    LEAST_SAMPLES_PER_POINT = 20,
};

struct row {
    struct nt_timeline *timeline;
    uint64_t samples_per_point;
    uint64_t samples; /**< Since the curve's last point, like the weights. */
    double known_weight;
    double remote_weight;
    NT_VEC(struct nt_sample_record) deferred; /**< Until it is known what their MPI call has started. */
    struct nt_traffic_points traffic;         /**< Deferred likewise. */
};

struct pass {
    struct nt_census *census;
    const struct nt_machine *machine;
    struct nt_playback playback;
    struct nt_map dropped_requests;
    uint32_t first_thread;
    uint32_t threads;
    struct row rows[THREADS_PER_PASS];
};

static void follow_curve(const struct pass *pass, struct row *row, const struct nt_sample_record *sample)
{
    const enum nt_locality locality = nt_machine_locality(pass->machine, sample->cpu, sample->node);
    if (locality != NT_LOCALITY_UNKNOWN)
        row->known_weight += (double)sample->weight;
    if (locality == NT_LOCALITY_REMOTE)
        row->remote_weight += (double)sample->weight;
    if (++row->samples < row->samples_per_point)
        return;
    if (row->known_weight > 0)
        nt_timeline_remote_share(row->timeline, sample->time, row->remote_weight / row->known_weight);
    row->samples = 0;
    row->known_weight = row->remote_weight = 0;
}

/** A send that is left out takes its completion with it, on whichever thread that comes. */
static bool admit_transfer(struct pass *pass, struct nt_transfer *transfer)
{
    if (transfer->kind == NT_TRANSFER_SEND_COMPLETE || transfer->kind == NT_TRANSFER_CANCELLED)
        return !nt_map_remove(&pass->dropped_requests, transfer->request);
    const bool admitted = nt_transfer_admit(&pass->census->summary, transfer);
    if (!admitted && transfer->kind == NT_TRANSFER_SEND_START)
        nt_map_insert(&pass->dropped_requests, transfer->request);
    return admitted;
}

static uint32_t team_id(const struct pass *pass)
{
    const struct nt_census *census = pass->census;
    return (uint32_t)census->summary.groups.count + census->teams.by_fork.items[pass->playback.opening.id];
}

static void write_deferred(struct pass *pass, struct row *row)
{
    NT_VEC_EACH (sample, &row->deferred) {
        sample->block = nt_data_find_block(pass->census->data, sample);
        nt_traffic_points_draw(&row->traffic, row->timeline, sample->time);
        nt_timeline_sample(row->timeline, sample);
        if (sample->header.tag == NT_RECORD_SAMPLE)
            follow_curve(pass, row, sample);
    }
    nt_traffic_points_draw(&row->traffic, row->timeline, UINT64_MAX);
    row->deferred.count = 0;
}

static void write_event(struct pass *pass, struct row *row, struct nt_record *record)
{
    if (record->header.tag == NT_RECORD_SAMPLE || record->header.tag == NT_RECORD_TOUCH)
        *NT_VEC_PUSH(&row->deferred) = record->sample;
    else if (record->header.tag == NT_RECORD_TRAFFIC)
        nt_traffic_points_add(&row->traffic, &pass->census->summary.catalog, record);
    if (!pass->playback.lanes.items[record->lane].in_fresh_call || record->header.tag == NT_RECORD_ENTER)
        write_deferred(pass, row);
    const uint64_t time = record->timed.time;
    switch (record->header.tag) {
    case NT_RECORD_ENTER:
        nt_timeline_enter(row->timeline, time, record->enter.region);
        break;
    case NT_RECORD_LEAVE:
        nt_timeline_leave(row->timeline, time, pass->playback.opening.id);
        break;
    case NT_RECORD_FORK:
        nt_timeline_fork(row->timeline, time, record->team.size);
        break;
    case NT_RECORD_JOIN:
        nt_timeline_join(row->timeline, time);
        break;
    case NT_RECORD_TEAM_BEGIN:
        nt_timeline_team_begin(row->timeline, time, team_id(pass));
        break;
    case NT_RECORD_TEAM_END:
        nt_timeline_team_end(row->timeline, time, team_id(pass));
        break;
    case NT_RECORD_TRANSFER:
        record->transfer.transfer.peer =
            nt_transfer_archive_peer(&pass->census->summary, &record->transfer.transfer);
        nt_timeline_transfer(row->timeline, time, &record->transfer.transfer);
        break;
    default:
        break;
    }
}

static void play_events(struct pass *pass)
{
    struct nt_record *record = &pass->playback.record;
    while (nt_playback_next(&pass->playback)) {
        if (record->header.tag < NT_RECORD_ENTER ||
            (record->header.tag == NT_RECORD_TRANSFER && !admit_transfer(pass, &record->transfer.transfer)))
            continue;
        const uint32_t thread = pass->census->lane_threads.items[record->lane];
        if (thread >= pass->first_thread && thread - pass->first_thread < pass->threads)
            write_event(pass, &pass->rows[thread - pass->first_thread], record);
    }
}

static bool run_pass(struct pass *pass, int fd, struct nt_timeline_writer *writer, struct nt_error *error)
{
    struct nt_summary *summary = &pass->census->summary;
    struct nt_thread *threads = summary->catalog.threads.items + pass->first_thread;
    for (uint32_t i = 0; i < pass->threads; i++) {
        const uint64_t spread = (threads[i].samples + MOST_CURVE_POINTS - 1) / MOST_CURVE_POINTS;
        pass->rows[i] = (struct row){.timeline = nt_timeline_open(writer, threads[i].index),
                                     .samples_per_point = NT_MAX(spread, LEAST_SAMPLES_PER_POINT)};
    }
    nt_playback_init(&pass->playback, fd, pass->census->sound_size);
    play_events(pass);
    for (uint32_t i = 0; i < pass->threads; i++) {
        write_deferred(pass, &pass->rows[i]);
        NT_VEC_FREE(&pass->rows[i].deferred);
        NT_VEC_FREE(&pass->rows[i].traffic.list);
        threads[i].events = nt_timeline_close(pass->rows[i].timeline, &summary->chunks);
    }
    const bool read = pass->playback.reader.offset == pass->census->sound_size ||
                      nt_fail(error, "its journal could not be read a second time");
    nt_playback_deinit(&pass->playback);
    nt_map_free(&pass->dropped_requests);
    return read;
}

bool nt_events_write(struct nt_census *census, int fd, const struct nt_machine *machine,
                     const char *directory, struct nt_error *error)
{
    struct nt_timeline_writer *writer = nt_timeline_writer_create(directory);
    const uint32_t threads = (uint32_t)census->summary.catalog.threads.count;
    bool read = true;
    for (uint32_t first = 0; read && first < threads; first += THREADS_PER_PASS) {
        struct pass pass = {.census = census,
                            .machine = machine,
                            .first_thread = first,
                            .threads = NT_MIN(threads - first, THREADS_PER_PASS)};
        read = run_pass(&pass, fd, writer, error);
    }
    return nt_timeline_writer_finish(writer, error) && read;
}
