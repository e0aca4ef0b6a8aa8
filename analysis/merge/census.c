#include "merge/census.h"

#include "archive/writer.h"
#include "merge/totals.h"
#include "merge/traffic.h"
#include "merge/transfers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct lane {
    struct nt_thread thread;
    uint32_t number;
    uint32_t slot;
    uint32_t team_index;
    bool active; /**< It did more than touch a stack, as every thread does. */
};

struct taker {
    struct nt_census *census;
    struct nt_summary *summary;
    struct nt_catalog *catalog; /**< Until the end, its usages and visits name lanes, not threads. */
    struct nt_playback playback;
    nt_id_map strings;
    NT_VEC(struct lane) lanes;
    struct nt_totals totals;
};

static nt_string string(const struct taker *taker, uint32_t id)
{
    return taker->strings.items[id];
}

static void set_rank(struct nt_part_facts *facts, int32_t rank, int32_t ranks)
{
    const bool known = rank >= 0 && rank < NT_ARCHIVE_LONGEST_LIST && ranks < NT_ARCHIVE_LONGEST_LIST;
    facts->rank = known ? rank : -1;
    facts->ranks = known ? (uint32_t)NT_MAX(ranks, rank + 1) : 0;
}

static void take_process(struct taker *taker, const struct nt_process_record *process)
{
    struct nt_catalog *catalog = taker->catalog;
    NT_VEC_PUSH(&catalog->hosts)->name = string(taker, process->host);
    *NT_VEC_PUSH(&catalog->processes) = (struct nt_process){.pid = process->pid,
                                                            .program = string(taker, process->program),
                                                            .flags = process->flags,
                                                            .ending = NT_ENDING_CUT,
                                                            .page_size = process->page_size};
    catalog->run.command = string(taker, process->command);
    taker->summary->facts.clock_domain = process->clock_domain;
    set_rank(&taker->summary->facts, process->rank, process->ranks);
}

static void take_cpu_nodes(struct nt_catalog *catalog, const struct nt_record *record)
{
    const size_t room = record->header.subject * sizeof "65535" + 1;
    char *text = nt_alloc(room, 1);
    size_t used = 0;
    for (size_t cpu = 0; cpu < record->header.subject; cpu++) {
        uint16_t node;
        memcpy(&node, (const char *)record->tail + cpu * sizeof node, sizeof node);
        used += (size_t)(node == NT_NO_NODE ? snprintf(text + used, room - used, " -")
                                            : snprintf(text + used, room - used, " %u", node));
    }
    catalog->hosts.items->cpu_nodes = nt_catalog_intern(catalog, text + (used > 0));
    nt_free(text);
}

static void take_subset(struct taker *taker, const struct nt_subset_record *subset)
{
    struct nt_catalog *catalog = taker->catalog;
    catalog->run.chosen_ranks = string(taker, subset->ranks);
    catalog->run.chosen_hosts = string(taker, subset->hosts);
    nt_catalog_note(catalog, "only the ranks%s%s%s%s were chosen for tracing", subset->ranks ? " " : "",
                    nt_catalog_text(catalog, catalog->run.chosen_ranks), subset->hosts ? " on " : "",
                    nt_catalog_text(catalog, catalog->run.chosen_hosts));
}

static void take_about_process(struct taker *taker, const struct nt_record *record)
{
    struct nt_catalog *catalog = taker->catalog;
    struct nt_part_facts *facts = &taker->summary->facts;
    struct nt_process *process = catalog->processes.items;
    switch (record->header.tag) {
    case NT_RECORD_PROCESS:
        take_process(taker, &record->process);
        break;
    case NT_RECORD_RANK:
        facts->initialised_mpi = record->rank.rank >= 0;
        if (facts->initialised_mpi)
            set_rank(facts, record->rank.rank, record->rank.ranks);
        catalog->run.mpi_library = string(taker, record->rank.library);
        break;
    case NT_RECORD_CPU_NODES:
        take_cpu_nodes(catalog, record);
        break;
    case NT_RECORD_SAMPLER:
        process->sampler = string(taker, record->sampler.name);
        process->sampler_reason = string(taker, record->sampler.reason);
        process->unit = record->sampler.unit;
        process->rate = record->sampler.rate;
        break;
    case NT_RECORD_CLOCK:
        facts->last_clock = (struct nt_clock_pair){record->clock.time, record->clock.wall};
        if (facts->first_clock.wall == 0)
            facts->first_clock = facts->last_clock;
        break;
    case NT_RECORD_PROGRAM:
        process->program = string(taker, record->header.subject);
        break;
    case NT_RECORD_NOTE:
        nt_catalog_note(catalog, "%s", nt_catalog_text(catalog, string(taker, record->header.subject)));
        break;
    case NT_RECORD_SUBSET:
        take_subset(taker, &record->subset);
        break;
    case NT_RECORD_ELSEWHERE:
        nt_catalog_note(
            catalog, "journals were left in %s on their hosts; copy what is there into the run's directory",
            nt_catalog_text(catalog, string(taker, record->header.subject)));
        break;
    case NT_RECORD_TALLIES:
        memcpy(process->tallies, record->tallies.counts, sizeof process->tallies);
        break;
    case NT_RECORD_CALL_GAP:
        facts->call_gap = NT_MIN(facts->call_gap, record->timed.time);
        break;
    case NT_RECORD_OBJECT_USE:
        nt_data_set_use(taker->census->data, &record->object_use);
        break;
    case NT_RECORD_CONTROLLER:
        NT_VEC_APPEND(&catalog->controllers,
                      (struct nt_controller){.name = string(taker, record->controller.name),
                                             .memory = string(taker, record->controller.memory),
                                             .socket = record->controller.socket,
                                             .undivided = record->controller.undivided});
        break;
    case NT_RECORD_NAMING:
        nt_data_add_naming(taker->census->data, &record->naming);
        break;
    case NT_RECORD_END:
        process->ending = record->header.subject;
        break;
    default:
        break;
    }
}

static void take_module(struct taker *taker, const struct nt_module_record *record)
{
    struct nt_module module = {.kind = record->kind,
                               .path = string(taker, record->path),
                               .build_id = string(taker, record->build_id)};
    if (!module.build_id) { /* With one, each host's copy of a file is the same module. */
        module.file_size = record->file_size;
        module.modified = record->modified;
    }
    NT_VEC_APPEND(&taker->catalog->modules, module);
}

static void take_definition(struct taker *taker, const struct nt_record *record)
{
    struct nt_catalog *catalog = taker->catalog;
    switch (record->header.tag) {
    case NT_RECORD_STRING:
        NT_VEC_APPEND(&taker->strings, nt_catalog_intern(catalog, record->tail));
        break;
    case NT_RECORD_MODULE:
        take_module(taker, &record->module);
        break;
    case NT_RECORD_FRAME:
        *NT_VEC_PUSH(&catalog->frames) = (struct nt_frame){
            .module = record->frame.module, .offset = record->frame.offset, .caller = record->frame.caller};
        break;
    case NT_RECORD_REGION:
        *NT_VEC_PUSH(&catalog->regions) = (struct nt_region){.role = record->region.role,
                                                             .kind = string(taker, record->region.name),
                                                             .frame = record->region.frame};
        break;
    case NT_RECORD_CONTEXT:
        *NT_VEC_PUSH(&catalog->contexts) =
            (struct nt_context){record->context.region, record->context.parent};
        break;
    case NT_RECORD_OBJECT:
        nt_data_define_object(taker->census->data, &record->object, string(taker, record->object.name));
        break;
    case NT_RECORD_BLOCK:
        nt_data_define_block(taker->census->data, &record->block);
        break;
    case NT_RECORD_GROUP:
        if (!nt_group_define(taker->summary, record, string(taker, record->group.name)))
            nt_journal_reader_reject(&taker->playback.reader, "a communicator of an impossible size");
        break;
    default:
        break;
    }
}

static void take_thread(struct taker *taker, const struct nt_record *record)
{
    if (record->lane == taker->lanes.count)
        *NT_VEC_PUSH(&taker->lanes) = (struct lane){.number = record->lane, .slot = record->header.subject};
    struct lane *lane = &taker->lanes.items[record->lane];
    lane->team_index = record->thread.team_index;
    lane->thread.kind = record->thread.kind;
    lane->thread.tid = record->thread.tid;
    lane->thread.threads = record->thread.threads;
    lane->thread.affinity = string(taker, record->thread.affinity);
}

static void take_transfer(struct nt_summary *summary, struct nt_transfer transfer)
{
    struct nt_message_end end;
    const bool collective =
        transfer.kind == NT_TRANSFER_COLLECTIVE_END || transfer.kind == NT_TRANSFER_COLLECTIVE_COMPLETE;
    if (!nt_transfer_admit(summary, &transfer) || (collective && transfer.group == 0))
        summary->facts.transfers_missed = true;
    else if (nt_transfer_message_end(summary, &transfer, &end))
        summary->facts.message_balance += end.is_send ? end.channel : -end.channel;
}

/** Whether it shows the thread to be active. */
static bool take_sample(struct taker *taker, const struct nt_record *record, struct nt_thread *thread)
{
    const uint32_t block = nt_data_find_block(taker->census->data, &record->sample);
    if (record->header.tag == NT_RECORD_SAMPLE) {
        thread->samples++;
        return true;
    }
    thread->touches++;
    return taker->catalog->objects.items[taker->summary->blocks.items[block].object].kind != NT_OBJECT_STACK;
}

/** Likewise. */
static bool take_about_thread(struct taker *taker, const struct nt_record *record)
{
    const struct nt_opening *opening = &taker->playback.opening;
    const struct nt_call_summary_record *calls = &record->call_summary;
    switch (record->header.tag) {
    case NT_RECORD_THREAD:
        take_thread(taker, record);
        return false;
    case NT_RECORD_USAGE:
        nt_totals_add_usage(&taker->totals, taker->catalog,
                            (struct nt_usage){record->lane, record->usage.context, record->usage.faults,
                                              record->usage.system_time});
        return false;
    case NT_RECORD_CALL_SUMMARY:
        nt_totals_add_visits(
            &taker->totals, taker->catalog,
            (struct nt_visits){record->lane, calls->region, calls->calls, calls->calls, calls->duration});
        return true;
    case NT_RECORD_LEAVE:
        nt_totals_add_visits(
            &taker->totals, taker->catalog,
            (struct nt_visits){record->lane, opening->id, 1, 0, record->timed.time - opening->time});
        return true;
    case NT_RECORD_FORK:
    case NT_RECORD_JOIN:
    case NT_RECORD_TEAM_BEGIN:
        nt_teams_follow(&taker->census->teams, &taker->playback);
        return true;
    case NT_RECORD_TRANSFER:
        take_transfer(taker->summary, record->transfer.transfer);
        return true;
    case NT_RECORD_TRAFFIC:
        nt_traffic_add(taker->catalog, record);
        return true;
    case NT_RECORD_SAMPLE:
    case NT_RECORD_TOUCH:
        return take_sample(taker, record, &taker->lanes.items[record->lane].thread);
    default:
        return true;
    }
}

static void take_record(struct taker *taker, const struct nt_record *record)
{
    if (record->header.tag < NT_RECORD_STRING)
        take_about_process(taker, record);
    else if (record->header.tag < NT_RECORD_THREAD)
        take_definition(taker, record);
    else if (take_about_thread(taker, record))
        taker->lanes.items[record->lane].active = true;
    taker->census->timed_records += record->header.tag >= NT_RECORD_ENTER;
}

static uint64_t lane_order(const struct lane *lane)
{
    if (lane->slot == 0)
        return 0;
    return lane->thread.kind == NT_THREAD_OPENMP ? UINT64_C(1) + lane->team_index : UINT64_MAX;
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;
    return lane_order(a) != lane_order(b) ? NT_COMPARE(lane_order(a), lane_order(b))
                                          : NT_COMPARE(a->slot, b->slot);
}

static void number_threads(struct taker *taker, struct nt_map *slot_threads)
{
    struct nt_catalog *catalog = taker->catalog;
    if (taker->lanes.count == 0)
        NT_VEC_PUSH(&taker->lanes)->thread = (struct nt_thread){.kind = NT_THREAD_MAIN, .threads = 1};
    uint32_t *lane_threads = NT_VEC_EXTEND(&taker->census->lane_threads, taker->lanes.count);
    qsort(taker->lanes.items, taker->lanes.count, sizeof *taker->lanes.items, compare_lanes);
    NT_VEC_EACH (lane, &taker->lanes) {
        const bool kept = catalog->threads.count == 0 || lane->active || lane->thread.kind != NT_THREAD_OTHER;
        lane->thread.index = lane_threads[lane->number] =
            kept ? (uint32_t)catalog->threads.count : NT_NO_THREAD;
        if (kept) {
            NT_VEC_APPEND(&catalog->threads, lane->thread);
            *nt_map_insert(slot_threads, lane->slot) = lane->thread.index;
        }
    }
    NT_VEC_EACH (visits, &catalog->visits)
        visits->thread = lane_threads[visits->thread];
    size_t kept = 0;
    NT_VEC_EACH (usage, &catalog->usages)
        if ((usage->thread = lane_threads[usage->thread]) != NT_NO_THREAD)
            catalog->usages.items[kept++] = *usage;
    catalog->usages.count = kept;
}

static void finish_process(struct taker *taker, const char *part)
{
    struct nt_census *census = taker->census;
    const struct nt_playback *playback = &taker->playback;
    struct nt_process *process = taker->catalog->processes.items;
    process->start = playback->first_time;
    process->end = playback->last_time;
    if (playback->reader.state == NT_JOURNAL_DAMAGED)
        process->ending = NT_ENDING_DAMAGED;
    if (playback->delayed > 0)
        nt_catalog_note(taker->catalog, "%" PRIu64 " events of %s were out of order, and are shown later",
                        playback->delayed, part);
    struct nt_map slot_threads = {0};
    number_threads(taker, &slot_threads);
    nt_data_finish(census->data, &slot_threads);
    nt_teams_finish(&census->teams, &census->lane_threads, &census->summary);
    nt_map_free(&slot_threads);
}

bool nt_census_take(struct nt_census *census, const char *part, int fd, uint64_t size, struct nt_error *error)
{
    *census = (struct nt_census){0};
    nt_summary_init(&census->summary);
    census->data = nt_data_create(&census->summary);
    struct nt_catalog *catalog = &census->summary.catalog;
    NT_VEC_APPEND(&catalog->origins, (struct nt_origin){nt_catalog_intern(catalog, part), size});

    struct taker taker = {.census = census, .summary = &census->summary, .catalog = catalog};
    const struct nt_journal_reader *reader = &taker.playback.reader;
    NT_VEC_PUSH(&taker.strings);
    nt_playback_init(&taker.playback, fd, size);
    while (nt_playback_next(&taker.playback))
        take_record(&taker, &taker.playback.record);

    census->ended = reader->state == NT_JOURNAL_ENDED;
    census->sound_size = reader->offset;
    if (reader->state == NT_JOURNAL_DAMAGED)
        nt_catalog_note(catalog, "the journal of %s is damaged (%s); what follows is left out", part,
                        reader->problem.message);
    else if (catalog->processes.count == 0)
        nt_catalog_note(catalog, "the journal of %s stops before its first record", part);
    if (catalog->processes.count > 0)
        finish_process(&taker, part);
    const bool read = reader->state != NT_JOURNAL_FAILED || nt_fail(error, "%s", reader->problem.message);
    nt_playback_deinit(&taker.playback);
    nt_totals_free(&taker.totals);
    NT_VEC_FREE(&taker.lanes);
    NT_VEC_FREE(&taker.strings);
    return read;
}

void nt_census_deinit(struct nt_census *census)
{
    NT_VEC_FREE(&census->lane_threads);
    nt_teams_free(&census->teams);
    nt_data_destroy(census->data);
    nt_summary_deinit(&census->summary);
}
