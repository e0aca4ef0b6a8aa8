#include "query/messages.h"

#include "query/dataset.h"
#include "query/overview.h"
#include "query/sorter.h"

enum {
    MOST_ENDS_IN_MEMORY = 1 << 15
};

struct end {
    uint64_t ranks;    /**< The sender and the receiver. */
    uint64_t envelope; /**< The communicator and the tag. */
    uint64_t posted;
    uint64_t serial; /**< Keeps a thread's order where its times are equal. */
    uint64_t time;
    uint64_t bytes;
    uint64_t thread;
};

struct nt_messages {
    const struct nt_catalog *catalog;
    const struct nt_communication *communication;
    bool *has_gap; /**< By process: messages may be missing from its `call_gap` on. */
    struct nt_sorter *sends;
    struct nt_sorter *receives;
    uint64_t serial;
    uint32_t process;
    struct nt_map postings; /**< The time of each of its open receive requests. */
};

static int compare_channels(const struct end *a, const struct end *b)
{
    return a->ranks != b->ranks ? NT_COMPARE(a->ranks, b->ranks) : NT_COMPARE(a->envelope, b->envelope);
}

static int compare_ends(const void *left, const void *right)
{
    const struct end *a = left, *b = right;
    const int order = compare_channels(a, b);
    if (order != 0)
        return order;
    return a->posted != b->posted ? NT_COMPARE(a->posted, b->posted) : NT_COMPARE(a->serial, b->serial);
}

/** A gap may be of OpenMP's calls alone; but only a finished process has counted all that it left out. */
static bool *find_gaps(const struct nt_catalog *catalog)
{
    bool *gaps = nt_alloc(catalog->processes.count, sizeof *gaps);
    NT_VEC_EACH (visits, &catalog->visits)
        gaps[catalog->threads.items[visits->thread].process] |=
            visits->summarised > 0 && nt_role_is_mpi(catalog->regions.items[visits->region].role);
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct nt_process *process = &catalog->processes.items[i];
        gaps[i] = process->call_gap && (gaps[i] || !nt_process_is_finished(process));
    }
    return gaps;
}

struct nt_messages *nt_messages_create(const struct nt_catalog *catalog,
                                       const struct nt_communication *communication)
{
    struct nt_messages *messages = nt_alloc(1, sizeof *messages);
    *messages = (struct nt_messages){
        .catalog = catalog,
        .communication = communication,
        .has_gap = find_gaps(catalog),
        .sends = nt_sorter_create(sizeof(struct end), MOST_ENDS_IN_MEMORY, compare_ends),
        .receives = nt_sorter_create(sizeof(struct end), MOST_ENDS_IN_MEMORY, compare_ends),
    };
    return messages;
}

uint32_t nt_peer_rank(const struct nt_communication *communication, uint32_t communicator, int32_t peer,
                      uint32_t own_rank)
{
    const struct nt_communicator *row = &communication->communicators.items[communicator];
    if (row->kind == NT_COMMUNICATOR_SELF)
        return peer == 0 ? own_rank : NT_NO_RANK;
    size_t count;
    const uint32_t *ranks = nt_communication_members(communication, row->members, &count);
    return (uint32_t)peer < count && ranks[peer] < communication->ranks ? ranks[peer] : NT_NO_RANK;
}

/** When the transfer was posted. A request from a thread that is read later counts as posted just now. */
static uint64_t follow_request(struct nt_messages *messages, const struct nt_event *event)
{
    const struct nt_transfer *transfer = &event->transfer;
    if (transfer->kind == NT_TRANSFER_RECEIVE_START)
        *nt_map_insert(&messages->postings, transfer->request) = event->time;
    if (transfer->kind != NT_TRANSFER_RECEIVE_COMPLETE && transfer->kind != NT_TRANSFER_CANCELLED)
        return event->time;
    const uint64_t *posting = nt_map_find(&messages->postings, transfer->request);
    const uint64_t posted = posting ? *posting : event->time;
    nt_map_remove(&messages->postings, transfer->request);
    return posted;
}

void nt_messages_add(struct nt_messages *messages, uint32_t thread, const struct nt_event *event,
                     uint64_t time)
{
    const uint32_t row = messages->catalog->threads.items[thread].process;
    if (row != messages->process)
        nt_map_free(&messages->postings);
    messages->process = row;
    const uint64_t posted = follow_request(messages, event);
    const struct nt_process *process = nt_thread_process(messages->catalog, thread);
    const struct nt_transfer *transfer = &event->transfer;
    const bool sends = nt_transfer_is_send(transfer);
    if ((!sends && !nt_transfer_is_receive(transfer)) || process->auxiliary ||
        (messages->has_gap[row] && event->time >= process->call_gap))
        return;
    const uint64_t own = process->rank;
    const uint64_t peer =
        nt_peer_rank(messages->communication, transfer->group, transfer->peer, process->rank);
    nt_sorter_add(sends ? messages->sends : messages->receives,
                  &(struct end){.ranks = sends ? own << 32 | peer : peer << 32 | own,
                                .envelope = (uint64_t)transfer->group << 32 | (uint32_t)transfer->tag,
                                .posted = posted,
                                .serial = messages->serial++,
                                .time = time,
                                .bytes = transfer->sent,
                                .thread = thread});
}

bool nt_messages_next(struct nt_messages *messages, struct nt_message *message)
{
    struct end send, receive;
    int order = 0;
    do {
        if ((order <= 0 && !nt_sorter_take(messages->sends, &send)) ||
            (order >= 0 && !nt_sorter_take(messages->receives, &receive)))
            return false;
        order = compare_channels(&send, &receive);
    } while (order != 0);
    *message = (struct nt_message){.communicator = (uint32_t)(send.envelope >> 32),
                                   .tag = (uint32_t)send.envelope,
                                   .bytes = send.bytes,
                                   .sender = (uint32_t)send.thread,
                                   .receiver = (uint32_t)receive.thread,
                                   .sent = send.time,
                                   .received = receive.time};
    return true;
}

bool nt_messages_finish(struct nt_messages *messages, struct nt_error *error)
{
    const bool sends_whole = nt_sorter_finish(messages->sends, error);
    const bool receives_whole = nt_sorter_finish(messages->receives, error);
    nt_map_free(&messages->postings);
    nt_free(messages->has_gap);
    nt_free(messages);
    return sends_whole && receives_whole;
}
