#include "archive/events.h"

#include "archive/opened.h"
#include "archive/sample_metric.h"

#define NO_ID UINT32_MAX

/* The parameters with which every callback starts, and the statement that uses the idle ones. */
#define EVENT                                                                         \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *context, \
        OTF2_AttributeList *attributes
#define GIVE(...) \
    ((void)location, (void)position, (void)attributes, give(context, time, (struct nt_event){__VA_ARGS__}))
#define GIVE_TRANSFER(...) GIVE(NT_EVENT_TRANSFER, .transfer = {__VA_ARGS__})

struct listener {
    const struct nt_archive *archive;
    nt_event_visitor *visit;
    void *context;
    bool misled; /**< An event names something that is not defined. */
};

static OTF2_CallbackCode give(const struct listener *listener, uint64_t time, struct nt_event event)
{
    if (listener->misled)
        return OTF2_CALLBACK_INTERRUPT;
    event.own_time = time;
    event.time = nt_clock_offsets_apply(&listener->archive->reader.tables.clock, time);
    listener->visit(listener->context, &event);
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t look_up(const nt_id_map *ids, uint32_t id)
{
    return id < ids->count ? ids->items[id] : NO_ID;
}

static uint32_t job_id(const struct listener *listener, OTF2_MappingType type, uint32_t id)
{
    const nt_id_map *mapping = &listener->archive->reader.mappings[type];
    return mapping->count > 0 ? look_up(mapping, id) : id;
}

static uint32_t below(struct listener *listener, uint32_t id, size_t count)
{
    listener->misled |= id >= count;
    return id;
}

/** OTF2 has no region for the catalog's blank row. */
static uint32_t region_row(struct listener *listener, OTF2_RegionRef region)
{
    return below(listener, region, listener->archive->catalog.regions.count - 1) + 1;
}

static uint32_t own_region(struct listener *listener, OTF2_RegionRef region)
{
    return region_row(listener, job_id(listener, OTF2_MAPPING_REGION, region));
}

static uint32_t context_region(struct listener *listener, OTF2_CallingContextRef node)
{
    return region_row(listener, look_up(&listener->archive->context_regions, node));
}

static uint32_t communicator(struct listener *listener, OTF2_CommRef id)
{
    return below(listener, job_id(listener, OTF2_MAPPING_COMM, id),
                 listener->archive->communication.communicators.count);
}

static uint32_t window(struct listener *listener, OTF2_RmaWinRef id)
{
    return below(listener, job_id(listener, OTF2_MAPPING_RMA_WIN, id),
                 listener->archive->communication.windows.count);
}

/* Regions and teams */

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    return GIVE(NT_EVENT_ENTER, .region = own_region(context, region));
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    return GIVE(NT_EVENT_LEAVE, .region = own_region(context, region));
}

static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef node, uint32_t distance)
{
    (void)distance;
    return GIVE(NT_EVENT_ENTER, .region = context_region(context, node));
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef node)
{
    return GIVE(NT_EVENT_LEAVE, .region = context_region(context, node));
}

static OTF2_CallbackCode on_fork(EVENT, OTF2_Paradigm paradigm, uint32_t requested)
{
    (void)paradigm;
    return GIVE(NT_EVENT_FORK, .requested = requested);
}

static OTF2_CallbackCode on_join(EVENT, OTF2_Paradigm paradigm)
{
    (void)paradigm;
    return GIVE(.kind = NT_EVENT_JOIN);
}

static OTF2_CallbackCode on_team_begin(EVENT, OTF2_CommRef team)
{
    return GIVE(NT_EVENT_TEAM_BEGIN, .team = communicator(context, team));
}

static OTF2_CallbackCode on_team_end(EVENT, OTF2_CommRef team)
{
    return GIVE(NT_EVENT_TEAM_END, .team = communicator(context, team));
}

/* MPI */

#define MESSAGE .group = communicator(context, group), .peer = (int32_t)peer, .tag = (int32_t)tag
#define COLLECTIVE                                                                                      \
    .operation = operation, .group = communicator(context, group), .peer = (int32_t)root, .sent = sent, \
    .received = received
#define ONE_SIDED .group = window(context, group), .peer = (int32_t)peer

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef group, uint32_t tag, uint64_t bytes)
{
    return GIVE_TRANSFER(NT_TRANSFER_SEND, MESSAGE, .sent = bytes);
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t peer, OTF2_CommRef group, uint32_t tag, uint64_t bytes)
{
    return GIVE_TRANSFER(NT_TRANSFER_RECEIVE, MESSAGE, .received = bytes);
}

static OTF2_CallbackCode on_send_start(EVENT, uint32_t peer, OTF2_CommRef group, uint32_t tag, uint64_t bytes,
                                       uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_SEND_START, MESSAGE, .sent = bytes, .request = request);
}

static OTF2_CallbackCode on_send_complete(EVENT, uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_SEND_COMPLETE, .request = request);
}

static OTF2_CallbackCode on_receive_start(EVENT, uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_RECEIVE_START, .request = request);
}

static OTF2_CallbackCode on_receive_complete(EVENT, uint32_t peer, OTF2_CommRef group, uint32_t tag,
                                             uint64_t bytes, uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_RECEIVE_COMPLETE, MESSAGE, .received = bytes, .request = request);
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_CANCELLED, .request = request);
}

static OTF2_CallbackCode on_collective_begin(EVENT)
{
    return GIVE_TRANSFER(.kind = NT_TRANSFER_COLLECTIVE_BEGIN);
}

static OTF2_CallbackCode on_collective_end(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef group,
                                           uint32_t root, uint64_t sent, uint64_t received)
{
    return GIVE_TRANSFER(NT_TRANSFER_COLLECTIVE_END, COLLECTIVE);
}

static OTF2_CallbackCode on_collective_start(EVENT, uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_COLLECTIVE_START, .request = request);
}

static OTF2_CallbackCode on_collective_complete(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef group,
                                                uint32_t root, uint64_t sent, uint64_t received,
                                                uint64_t request)
{
    return GIVE_TRANSFER(NT_TRANSFER_COLLECTIVE_COMPLETE, COLLECTIVE, .request = request);
}

static OTF2_CallbackCode on_window_create(EVENT, OTF2_RmaWinRef group)
{
    return GIVE_TRANSFER(NT_TRANSFER_WINDOW_CREATE, .group = window(context, group));
}

static OTF2_CallbackCode on_window_destroy(EVENT, OTF2_RmaWinRef group)
{
    return GIVE_TRANSFER(NT_TRANSFER_WINDOW_DESTROY, .group = window(context, group));
}

static OTF2_CallbackCode on_put(EVENT, OTF2_RmaWinRef group, uint32_t peer, uint64_t bytes, uint64_t number)
{
    (void)number;
    return GIVE_TRANSFER(NT_TRANSFER_PUT, ONE_SIDED, .sent = bytes);
}

static OTF2_CallbackCode on_get(EVENT, OTF2_RmaWinRef group, uint32_t peer, uint64_t bytes, uint64_t number)
{
    (void)number;
    return GIVE_TRANSFER(NT_TRANSFER_GET, ONE_SIDED, .received = bytes);
}

static OTF2_CallbackCode on_accumulate(EVENT, OTF2_RmaWinRef group, uint32_t peer, OTF2_RmaAtomicType type,
                                       uint64_t sent, uint64_t received, uint64_t number)
{
    (void)type, (void)number;
    return GIVE_TRANSFER(NT_TRANSFER_ACCUMULATE, ONE_SIDED, .sent = sent, .received = received);
}

/* Samples and curves */

static OTF2_CallbackCode give_sample(struct listener *listener, struct nt_sample_record *stored, bool touch)
{
    struct nt_sample sample;
    stored->header = (struct nt_record_header){.tag = touch ? NT_RECORD_TOUCH : NT_RECORD_SAMPLE};
    listener->misled |= !nt_sample_restore(&listener->archive->reader.tables, stored, touch, &sample);
    return give(listener, stored->time,
                (struct nt_event){NT_EVENT_SAMPLE, .sample = &sample, .stored = stored});
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef class, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values)
{
    (void)types;
    struct listener *listener = context;
    if (count < (class < NT_METRIC_REMOTE_SHARE ? NT_MEMBER_COUNT : 1))
        return OTF2_CALLBACK_INTERRUPT;
    if (class == NT_METRIC_REMOTE_SHARE)
        return GIVE(NT_EVENT_REMOTE_SHARE, .share = values[0].floating_point / 100);
    if (class >= NT_METRIC_FIRST_BANDWIDTH) {
        const uint32_t curve = job_id(listener, OTF2_MAPPING_METRIC, class) - NT_METRIC_FIRST_BANDWIDTH;
        return GIVE(NT_EVENT_BANDWIDTH,
                    .curve = below(listener, curve, listener->archive->catalog.controllers.count),
                    .directions = count > 1 ? 2 : 1,
                    .rates = {values[0].floating_point, values[count - 1].floating_point});
    }
    struct nt_sample_record stored = {.time = time};
    const bool also_touch = nt_sample_metric_unpack(values, &stored);
    const OTF2_CallbackCode code = give_sample(listener, &stored, class == NT_METRIC_TOUCH);
    return also_touch ? give_sample(listener, &stored, true) : code;
}

static OTF2_EvtReaderCallbacks *make_callbacks(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(callbacks, on_join);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team_begin);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(callbacks, on_team_end);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_send_start);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_send_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_receive_start);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_receive_complete);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_collective_start);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_collective_complete);
    OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(callbacks, on_window_create);
    OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(callbacks, on_window_destroy);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on_put);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on_get);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, on_accumulate);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    return callbacks;
}

bool nt_archive_read_events(struct nt_archive *archive, uint32_t thread, nt_event_visitor *visit,
                            void *context, struct nt_error *error)
{
    struct nt_process_reader *reader = &archive->reader;
    if (!nt_archive_communication(archive, error) || !nt_process_reader_load(reader, thread, error))
        return false;
    const struct nt_stretch sound = {thread, 0, nt_process_reader_count_sound(reader, thread)};
    OTF2_EvtReaderCallbacks *callbacks = make_callbacks();
    const bool read =
        nt_process_reader_read(reader, &sound, callbacks, &(struct listener){archive, visit, context, false});
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return (read && sound.count == archive->catalog.threads.items[thread].events) ||
           nt_process_reader_blame(reader, thread, error);
}
