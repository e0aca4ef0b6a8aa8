#include "merge/causality.h"

#include "base/hash.h"
#include "merge/playback.h"
#include "merge/transfers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Bounds the serial step's time and memory. A journal of each clock is read in any case. */
#define JOURNAL_BYTES_TO_READ (UINT64_C(512) << 20)

/** A rank's side of a message, or its part in a collective. */
struct side {
    uint64_t key; /**< The channel; or the communicator, and later that one call on it. */
    uint64_t start;
    uint64_t end;
    uint32_t rank;
    uint8_t operation;
    bool gives; /**< Its start precedes the ends of those that take. */
    bool takes;
};

typedef NT_VEC(struct side) sides;

struct gatherer {
    struct nt_map rank_clocks; /**< Of the ranks that are read. */
    sides messages;
    sides collectives;
    nt_precedences *precedences;
};

/** Without data, MPI may let a member leave any collective but a barrier at once. */
static void find_dependence(const struct nt_transfer *transfer, bool is_root, struct side *side)
{
    switch (transfer->operation) {
    case NT_COLLECTIVE_BARRIER:
        side->gives = side->takes = true;
        break;
    case NT_COLLECTIVE_ALLREDUCE:
    case NT_COLLECTIVE_ALLGATHER:
    case NT_COLLECTIVE_ALLTOALL:
        side->gives = side->takes = transfer->received > 0;
        break;
    case NT_COLLECTIVE_BCAST:
    case NT_COLLECTIVE_SCATTER:
        side->gives = is_root;
        side->takes = !is_root && transfer->received > 0;
        break;
    case NT_COLLECTIVE_REDUCE:
    case NT_COLLECTIVE_GATHER:
        side->gives = !is_root && transfer->sent > 0;
        side->takes = is_root;
        break;
    default:
        break;
    }
}

static void take_transfer(struct gatherer *gatherer, const struct nt_summary *summary,
                          const struct nt_transfer *transfer, struct side side)
{
    const struct nt_group *group = &summary->groups.items[transfer->group];
    struct nt_message_end end;
    if (nt_transfer_message_end(summary, transfer, &end)) {
        const uint64_t *peer_clock = nt_map_find(&gatherer->rank_clocks, (uint32_t)end.peer);
        if (!peer_clock || *peer_clock == *nt_map_find(&gatherer->rank_clocks, side.rank))
            return;
        NT_VEC_APPEND(&gatherer->messages, (struct side){end.channel, side.end, side.end, side.rank,
                                                         .gives = end.is_send, .takes = !end.is_send});
    } else if (transfer->kind == NT_TRANSFER_COLLECTIVE_END && group->kind == NT_GROUP_COMMUNICATOR &&
               group->size > 1 && transfer->operation < NT_COLLECTIVE_CREATE_HANDLE) {
        side.key = group->identity;
        side.operation = (uint8_t)transfer->operation;
        const int32_t root =
            transfer->peer < 0 ? -1 : nt_group_member(summary, group, (uint32_t)transfer->peer);
        find_dependence(transfer, root == (int32_t)side.rank, &side);
        NT_VEC_APPEND(&gatherer->collectives, side);
    }
}

static void read_journal(struct gatherer *gatherer, const struct nt_summary *summary, int fd, uint32_t rank)
{
    struct nt_map collective_starts = {0}; /* By lane. */
    struct nt_playback playback;
    nt_playback_init(&playback, fd, summary->catalog.origins.items->bytes);
    while (nt_playback_next(&playback)) {
        struct nt_transfer_record *record = &playback.record.transfer;
        if (record->header.tag != NT_RECORD_TRANSFER || record->time >= summary->facts.call_gap ||
            record->transfer.group >= summary->groups.count || !nt_transfer_admit(summary, &record->transfer))
            continue;
        uint64_t *start = nt_map_insert(&collective_starts, playback.record.lane);
        if (record->transfer.kind == NT_TRANSFER_COLLECTIVE_BEGIN)
            *start = record->time;
        take_transfer(gatherer, summary, &record->transfer,
                      (struct side){.start = *start, .end = record->time, .rank = rank});
    }
    nt_playback_deinit(&playback);
    nt_map_free(&collective_starts);
}

static void read_rank(struct gatherer *gatherer, const struct nt_roster_entry *entry)
{
    struct nt_summary summary;
    nt_summary_init(&summary);
    const int fd = open(nt_part_journal(entry->part).text, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && nt_summary_load(&summary, entry->conversion, NULL))
        read_journal(gatherer, &summary, fd, entry->rank);
    if (fd >= 0)
        close(fd);
    nt_summary_deinit(&summary);
}

static int compare_sides(const void *left, const void *right)
{
    const struct side *a = left, *b = right;
    if (a->key != b->key)
        return NT_COMPARE(a->key, b->key);
    return a->rank != b->rank ? NT_COMPARE(a->rank, b->rank) : NT_COMPARE(a->end, b->end);
}

static void sort_sides(sides *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_sides);
}

/** Makes each key that of one message or call, by counting each rank's sides of the old key in time order. */
static void number_sides(sides *list)
{
    sort_sides(list);
    struct side previous = {.rank = UINT32_MAX};
    uint64_t number = 0;
    NT_VEC_EACH (side, list) {
        number = side->key == previous.key && side->rank == previous.rank ? number + 1 : 0;
        previous = *side;
        side->key = nt_hash_add(nt_hash_add(side->key, number), side->operation);
    }
    sort_sides(list);
}

static void add_precedence(struct gatherer *gatherer, const struct side *giver, const struct side *taker)
{
    if (!giver || !taker || !giver->gives || !taker->takes)
        return;
    const struct nt_precedence precedence = {
        {giver->start, (uint32_t)*nt_map_find(&gatherer->rank_clocks, giver->rank)},
        {taker->end, (uint32_t)*nt_map_find(&gatherer->rank_clocks, taker->rank)}};
    if (precedence.cause.clock != precedence.effect.clock)
        NT_VEC_APPEND(gatherer->precedences, precedence);
}

/**
 * Receives may complete in another order than they match, but the nth never precedes the nth send. In a
 * collective, each member is tied only to the first giver and the first taker, or there would be too many
 * pairs.
 */
static void pair_sides(struct gatherer *gatherer, sides *list)
{
    number_sides(list);
    for (size_t first = 0, next = 0; first < list->count; first = next) {
        const struct side *giver = NULL, *taker = NULL;
        for (; next < list->count && list->items[next].key == list->items[first].key; next++) {
            giver = !giver && list->items[next].gives ? &list->items[next] : giver;
            taker = !taker && list->items[next].takes ? &list->items[next] : taker;
        }
        for (const struct side *side = &list->items[first]; side < &list->items[next]; side++) {
            add_precedence(gatherer, giver, side);
            if (side != giver)
                add_precedence(gatherer, side, taker);
        }
    }
    NT_VEC_FREE(list);
}

static bool is_mpi_rank(const struct nt_roster_entry *entry)
{
    return entry->facts.initialised_mpi && !entry->auxiliary;
}

/** Gives how many ranks are left out. */
static size_t choose_ranks(struct gatherer *gatherer, const struct nt_roster *roster,
                           const uint32_t *entry_clocks, size_t clocks)
{
    uint64_t total = 0;
    NT_VEC_EACH (entry, &roster->entries)
        total += is_mpi_rank(entry) ? entry->part->bytes : 0;
    const uint64_t allowance = total <= JOURNAL_BYTES_TO_READ ? total : JOURNAL_BYTES_TO_READ / clocks;
    uint64_t *spent = nt_alloc(clocks, sizeof *spent);
    size_t left_out = 0;
    for (size_t i = 0; i < roster->entries.count; i++) {
        const struct nt_roster_entry *entry = &roster->entries.items[i];
        uint64_t *bytes = &spent[entry_clocks[i]];
        if (!is_mpi_rank(entry))
            continue;
        if (*bytes > 0 && *bytes + entry->part->bytes > allowance) {
            left_out++;
        } else {
            *bytes += entry->part->bytes;
            *nt_map_insert(&gatherer->rank_clocks, entry->rank) = entry_clocks[i];
        }
    }
    nt_free(spent);
    return left_out;
}

size_t nt_causality_gather(const struct nt_roster *roster, const uint32_t *entry_clocks, size_t clocks,
                           nt_precedences *precedences)
{
    struct gatherer gatherer = {.precedences = precedences};
    const size_t left_out = choose_ranks(&gatherer, roster, entry_clocks, clocks);
    NT_VEC_EACH (entry, &roster->entries)
        if (nt_map_find(&gatherer.rank_clocks, entry->rank))
            read_rank(&gatherer, entry);
    pair_sides(&gatherer, &gatherer.messages);
    pair_sides(&gatherer, &gatherer.collectives);
    nt_map_free(&gatherer.rank_clocks);
    return left_out;
}
