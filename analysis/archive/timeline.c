#include "archive/timeline.h"

#include "archive/checksum.h"
#include "archive/otf2_support.h"
#include "archive/sample_metric.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

_Static_assert((int)NT_COLLECTIVE_ALLREDUCE == OTF2_COLLECTIVE_OP_ALLREDUCE &&
                   (int)NT_COLLECTIVE_DESTROY_HANDLE == OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
               "collectives have OTF2's numbers");
_Static_assert((uint32_t)NT_PEER_NONE == OTF2_COLLECTIVE_ROOT_NONE, "no root is the same to both");

struct nt_timeline_writer {
    char *directory;
    OTF2_Archive *archive;
    bool file_is_cut;
};

struct nt_timeline {
    struct nt_timeline_writer *writer;
    OTF2_EvtWriter *events;
    uint32_t thread_index;
    uint64_t one_sided_accesses;
    bool holds_sample; /**< Until it is known whether the same follows as a touch. */
    struct nt_sample_record held;
};

#define WRITE_NOW(timeline, event, ...) \
    (nt_otf2_complaint() ? (void)0 : (void)OTF2_EvtWriter_##event((timeline)->events, NULL, __VA_ARGS__))
#define WRITE(timeline, event, ...) (write_held(timeline, false), WRITE_NOW(timeline, event, __VA_ARGS__))

static void write_sample(struct nt_timeline *timeline, const struct nt_sample_record *sample, bool also_touch)
{
    OTF2_Type types[NT_MEMBER_COUNT];
    OTF2_MetricValue values[NT_MEMBER_COUNT];
    memset(types, OTF2_TYPE_UINT64, sizeof types);
    nt_sample_metric_pack(sample, also_touch, values);
    WRITE_NOW(timeline, Metric, sample->time,
              sample->header.tag == NT_RECORD_TOUCH ? NT_METRIC_TOUCH : NT_METRIC_SAMPLE, NT_MEMBER_COUNT,
              types, values);
}

static void write_held(struct nt_timeline *timeline, bool also_touch)
{
    if (timeline->holds_sample)
        write_sample(timeline, &timeline->held, also_touch);
    timeline->holds_sample = false;
}

struct nt_timeline_writer *nt_timeline_writer_create(const char *directory)
{
    struct nt_timeline_writer *writer = nt_alloc(1, sizeof *writer);
    writer->directory = nt_text_copy(directory);
    writer->archive = nt_otf2_create(directory, OTF2_CHUNK_SIZE_MIN);
    if (writer->archive)
        OTF2_Archive_OpenEvtFiles(writer->archive);
    return writer;
}

bool nt_timeline_writer_finish(struct nt_timeline_writer *writer, struct nt_error *error)
{
    if (!nt_otf2_complaint()) {
        OTF2_Archive_CloseEvtFiles(writer->archive);
        OTF2_Archive_Close(writer->archive);
    }
    const char *failure = nt_otf2_complaint();
    if (!failure && writer->file_is_cut)
        failure = "a file was cut short";
    nt_free(writer->directory);
    nt_free(writer);
    return !failure || nt_fail(error, "%s", failure);
}

struct nt_timeline *nt_timeline_open(struct nt_timeline_writer *writer, uint32_t thread_index)
{
    struct nt_timeline *timeline = nt_alloc(1, sizeof *timeline);
    *timeline = (struct nt_timeline){.writer = writer, .thread_index = thread_index};
    if (!nt_otf2_complaint())
        timeline->events = OTF2_Archive_GetEvtWriter(writer->archive, thread_index);
    return timeline;
}

uint64_t nt_timeline_close(struct nt_timeline *timeline, nt_chunks *chunks)
{
    struct nt_timeline_writer *writer = timeline->writer;
    uint64_t events = 0;
    write_held(timeline, false);
    if (!nt_otf2_complaint()) {
        OTF2_EvtWriter_GetNumberOfEvents(timeline->events, &events);
        OTF2_Archive_CloseEvtWriter(writer->archive, timeline->events);
        char *path = nt_location_path(writer->directory, timeline->thread_index, "evt");
        if (!nt_checksum_events(path, timeline->thread_index, chunks) ||
            chunks->items[chunks->count - 1].events != events)
            writer->file_is_cut = true;
        nt_free(path);
    }
    nt_free(timeline);
    return events;
}

bool nt_timeline_files_are_whole(const char *directory, const nt_chunks *chunks)
{
    bool whole = true;
    for (size_t next = 0; whole && next < chunks->count;) {
        const uint32_t thread = chunks->items[next].thread;
        off_t size = 0;
        for (; next < chunks->count && chunks->items[next].thread == thread; next++)
            size += chunks->items[next].size;
        char *path = nt_location_path(directory, thread, "evt");
        struct stat status;
        whole = stat(path, &status) == 0 && status.st_size == size;
        nt_free(path);
    }
    return whole;
}

void nt_timeline_enter(struct nt_timeline *timeline, uint64_t time, uint32_t region)
{
    WRITE(timeline, Enter, time, region);
}

void nt_timeline_leave(struct nt_timeline *timeline, uint64_t time, uint32_t region)
{
    WRITE(timeline, Leave, time, region);
}

void nt_timeline_context_enter(struct nt_timeline *timeline, uint64_t time, uint32_t node, uint32_t distance)
{
    WRITE(timeline, CallingContextEnter, time, node, distance);
}

void nt_timeline_context_leave(struct nt_timeline *timeline, uint64_t time, uint32_t node)
{
    WRITE(timeline, CallingContextLeave, time, node);
}

void nt_timeline_context_sample(struct nt_timeline *timeline, uint64_t time, uint32_t node, uint32_t distance,
                                uint32_t generator)
{
    WRITE(timeline, CallingContextSample, time, node, distance, generator);
}

void nt_timeline_fork(struct nt_timeline *timeline, uint64_t time, uint32_t requested)
{
    WRITE(timeline, ThreadFork, time, OTF2_PARADIGM_OPENMP, requested);
}

void nt_timeline_join(struct nt_timeline *timeline, uint64_t time)
{
    WRITE(timeline, ThreadJoin, time, OTF2_PARADIGM_OPENMP);
}

void nt_timeline_team_begin(struct nt_timeline *timeline, uint64_t time, uint32_t team)
{
    WRITE(timeline, ThreadTeamBegin, time, team);
}

void nt_timeline_team_end(struct nt_timeline *timeline, uint64_t time, uint32_t team)
{
    WRITE(timeline, ThreadTeamEnd, time, team);
}

void nt_timeline_transfer(struct nt_timeline *timeline, uint64_t time, const struct nt_transfer *transfer)
{
    const uint32_t group = transfer->group;
    const uint32_t peer = (uint32_t)transfer->peer;
    const uint32_t tag = (uint32_t)transfer->tag;
    const OTF2_CollectiveOp operation = (OTF2_CollectiveOp)transfer->operation;
    switch (transfer->kind) {
    case NT_TRANSFER_SEND:
        WRITE(timeline, MpiSend, time, peer, group, tag, transfer->sent);
        break;
    case NT_TRANSFER_RECEIVE:
        WRITE(timeline, MpiRecv, time, peer, group, tag, transfer->received);
        break;
    case NT_TRANSFER_SEND_START:
        WRITE(timeline, MpiIsend, time, peer, group, tag, transfer->sent, transfer->request);
        break;
    case NT_TRANSFER_SEND_COMPLETE:
        WRITE(timeline, MpiIsendComplete, time, transfer->request);
        break;
    case NT_TRANSFER_RECEIVE_START:
        WRITE(timeline, MpiIrecvRequest, time, transfer->request);
        break;
    case NT_TRANSFER_RECEIVE_COMPLETE:
        WRITE(timeline, MpiIrecv, time, peer, group, tag, transfer->received, transfer->request);
        break;
    case NT_TRANSFER_CANCELLED:
        WRITE(timeline, MpiRequestCancelled, time, transfer->request);
        break;
    case NT_TRANSFER_COLLECTIVE_BEGIN:
        WRITE(timeline, MpiCollectiveBegin, time);
        break;
    case NT_TRANSFER_COLLECTIVE_END:
        WRITE(timeline, MpiCollectiveEnd, time, operation, group, peer, transfer->sent, transfer->received);
        break;
    case NT_TRANSFER_COLLECTIVE_START:
        WRITE(timeline, NonBlockingCollectiveRequest, time, transfer->request);
        break;
    case NT_TRANSFER_COLLECTIVE_COMPLETE:
        WRITE(timeline, NonBlockingCollectiveComplete, time, operation, group, peer, transfer->sent,
              transfer->received, transfer->request);
        break;
    case NT_TRANSFER_WINDOW_CREATE:
        WRITE(timeline, RmaWinCreate, time, group);
        break;
    case NT_TRANSFER_WINDOW_DESTROY:
        WRITE(timeline, RmaWinDestroy, time, group);
        break;
    case NT_TRANSFER_PUT:
        WRITE(timeline, RmaPut, time, group, peer, transfer->sent, timeline->one_sided_accesses++);
        break;
    case NT_TRANSFER_GET:
        WRITE(timeline, RmaGet, time, group, peer, transfer->received, timeline->one_sided_accesses++);
        break;
    case NT_TRANSFER_ACCUMULATE:
        WRITE(timeline, RmaAtomic, time, group, peer,
              transfer->received ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                 : OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
              transfer->sent, transfer->received, timeline->one_sided_accesses++);
        break;
    default:
        break;
    }
}

void nt_timeline_sample(struct nt_timeline *timeline, const struct nt_sample_record *sample)
{
    const bool touch = sample->header.tag == NT_RECORD_TOUCH;
    const bool repeats =
        touch && timeline->holds_sample &&
        memcmp(&sample->time, &timeline->held.time, sizeof *sample - sizeof sample->header) == 0;
    write_held(timeline, repeats);
    if (!touch) {
        timeline->held = *sample;
        timeline->holds_sample = true;
    } else if (!repeats) {
        write_sample(timeline, sample, false);
    }
}

void nt_timeline_remote_share(struct nt_timeline *timeline, uint64_t time, double share)
{
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    const OTF2_MetricValue percent = {.floating_point = 100 * share};
    WRITE(timeline, Metric, time, NT_METRIC_REMOTE_SHARE, 1, &type, &percent);
}

void nt_timeline_bandwidth(struct nt_timeline *timeline, uint64_t time, uint32_t controller,
                           const double *rates, uint8_t count)
{
    const OTF2_Type types[] = {OTF2_TYPE_DOUBLE, OTF2_TYPE_DOUBLE};
    const OTF2_MetricValue values[] = {{.floating_point = rates[0]}, {.floating_point = rates[count - 1]}};
    WRITE(timeline, Metric, time, NT_METRIC_FIRST_BANDWIDTH + controller, count, types, values);
}
