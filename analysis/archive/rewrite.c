/* The new events have the job's ids, and so need no mappings. Samples keep those of their process. */
#include "archive/rewrite.h"

#include "archive/call_tree.h"
#include "archive/events.h"
#include "archive/opened.h"
#include "archive/otf2_support.h"
#include "archive/timeline.h"
#include "base/text.h"
#include "machine/progress.h"

#include <string.h>

struct rewriter {
    struct nt_archive *source;
    struct nt_catalog catalog; /**< The source's, but with processes and threads of its own. */
    struct nt_call_tree *tree; /**< NULL for Enter and Leave. */
    struct nt_archive_writer *writer;
    /* Of the thread that is being copied. */
    const struct nt_process *process;
    struct nt_timeline *timeline;
    uint32_t open;     /**< The node of its open regions. */
    uint32_t previous; /**< The node that the next unwind distance starts from. */
    bool owes_context; /**< A sample's calling context waits for the touch that may share its event. */
    struct nt_sample sample;
    uint64_t sample_time;
};

bool nt_archive_has_calling_contexts(const struct nt_archive *archive)
{
    return archive->anchor.calling_contexts;
}

static uint32_t move_to(struct rewriter *rewriter, uint32_t node)
{
    const uint32_t distance = nt_call_tree_distance(rewriter->tree, rewriter->previous, node);
    rewriter->previous = node;
    return distance;
}

static void enter(struct rewriter *rewriter, uint64_t time, uint32_t region)
{
    if (!rewriter->tree) {
        nt_timeline_enter(rewriter->timeline, time, region - 1);
        return;
    }
    rewriter->open = nt_call_tree_enter(rewriter->tree, rewriter->open, region);
    nt_timeline_context_enter(rewriter->timeline, time, rewriter->open - 1,
                              move_to(rewriter, rewriter->open));
}

static void leave(struct rewriter *rewriter, uint64_t time, uint32_t region)
{
    if (!rewriter->tree) {
        nt_timeline_leave(rewriter->timeline, time, region - 1);
    } else if (rewriter->open) {
        nt_timeline_context_leave(rewriter->timeline, time, rewriter->open - 1);
        rewriter->previous = rewriter->open = nt_call_tree_node(rewriter->tree, rewriter->open)->parent;
    }
}

/** As in Score-P's traces, it follows the metric of the same time. */
static void write_owed_context(struct rewriter *rewriter)
{
    if (!rewriter->owes_context)
        return;
    rewriter->owes_context = false;
    const uint32_t leaf = nt_call_tree_leaf(rewriter->tree, rewriter->open, rewriter->sample.frame);
    const uint32_t sampler =
        nt_call_tree_count_sample(rewriter->tree, rewriter->process, rewriter->sample.weight);
    nt_timeline_context_sample(rewriter->timeline, rewriter->sample_time, leaf - 1, move_to(rewriter, leaf),
                               sampler - 1);
}

static void copy_sample(struct rewriter *rewriter, const struct nt_event *event)
{
    nt_timeline_sample(rewriter->timeline, event->stored);
    if (rewriter->tree && !event->sample->touch) {
        rewriter->owes_context = true;
        rewriter->sample = *event->sample;
        rewriter->sample_time = event->own_time;
    }
}

static void copy_event(void *context, const struct nt_event *event)
{
    struct rewriter *rewriter = context;
    struct nt_timeline *timeline = rewriter->timeline;
    const uint64_t time = event->own_time;
    if (event->kind != NT_EVENT_SAMPLE || !event->sample->touch || time != rewriter->sample_time)
        write_owed_context(rewriter);
    switch (event->kind) {
    case NT_EVENT_ENTER:
        enter(rewriter, time, event->region);
        break;
    case NT_EVENT_LEAVE:
        leave(rewriter, time, event->region);
        break;
    case NT_EVENT_FORK:
        nt_timeline_fork(timeline, time, event->requested);
        break;
    case NT_EVENT_JOIN:
        nt_timeline_join(timeline, time);
        break;
    case NT_EVENT_TEAM_BEGIN:
        nt_timeline_team_begin(timeline, time, event->team);
        break;
    case NT_EVENT_TEAM_END:
        nt_timeline_team_end(timeline, time, event->team);
        break;
    case NT_EVENT_TRANSFER:
        nt_timeline_transfer(timeline, time, &event->transfer);
        break;
    case NT_EVENT_SAMPLE:
        copy_sample(rewriter, event);
        break;
    case NT_EVENT_REMOTE_SHARE:
        nt_timeline_remote_share(timeline, time, event->share);
        break;
    case NT_EVENT_BANDWIDTH:
        nt_timeline_bandwidth(timeline, time, event->curve, event->rates, event->directions);
        break;
    }
}

static bool copy_thread(struct rewriter *rewriter, uint32_t thread, struct nt_timeline_writer *files,
                        nt_chunks *chunks, struct nt_error *error)
{
    struct nt_thread *row = &rewriter->catalog.threads.items[thread];
    rewriter->timeline = nt_timeline_open(files, row->index);
    rewriter->open = rewriter->previous = 0;
    const bool read = nt_archive_read_events(rewriter->source, thread, copy_event, rewriter, error);
    write_owed_context(rewriter);
    row->events = nt_timeline_close(rewriter->timeline, chunks);
    return read;
}

/** Advances @p thread from the process's first to the next one's. */
static bool copy_process(struct rewriter *rewriter, uint32_t *thread, const char *scratch,
                         struct nt_error *error)
{
    const struct nt_catalog *catalog = &rewriter->catalog;
    const uint32_t row = catalog->threads.items[*thread].process;
    struct nt_process *process = &catalog->processes.items[row];
    rewriter->process = process;
    char *directory = nt_text_format("%s/%u", scratch, row);
    struct nt_archive_process files = {.rank = process->rank, .timelines = directory};
    struct nt_timeline_writer *timelines = nt_timeline_writer_create(directory);
    nt_chunks chunks = {0};
    bool read = true;
    for (; read && *thread < catalog->threads.count && catalog->threads.items[*thread].process == row;
         ++*thread, files.threads++)
        read = copy_thread(rewriter, *thread, timelines, &chunks, error);
    const bool copied = nt_timeline_writer_finish(timelines, read ? error : NULL) && read;
    if (copied) {
        files.tables = rewriter->source->reader.tables;
        files.tables.chunks = chunks;
        process->checksum = nt_archive_writer_add(rewriter->writer, &files);
    }
    NT_VEC_FREE(&chunks);
    nt_free(directory);
    return copied;
}

static size_t longest_list(const struct nt_catalog *catalog, const struct nt_communication *communication)
{
    size_t longest = NT_MAX(catalog->threads.count, (size_t)communication->ranks + 1);
    NT_VEC_EACH (list, &communication->member_lists.keys)
        longest = NT_MAX(longest, list->size / sizeof(uint32_t));
    return longest;
}

static void borrow_catalog(struct nt_catalog *copy, const struct nt_catalog *catalog)
{
    *copy = *catalog;
    memset(&copy->processes, 0, sizeof copy->processes);
    memset(&copy->threads, 0, sizeof copy->threads);
    NT_VEC_EACH (process, &catalog->processes)
        NT_VEC_APPEND(&copy->processes, *process);
    NT_VEC_EACH (thread, &catalog->threads)
        NT_VEC_APPEND(&copy->threads, *thread);
}

bool nt_archive_rewrite(struct nt_archive *source, bool calling_contexts, const char *directory,
                        const char *scratch, struct nt_error *error)
{
    const struct nt_communication *communication = nt_archive_communication(source, error);
    if (!communication)
        return false;
    struct nt_call_tree tree = {.catalog = &source->catalog};
    struct rewriter rewriter = {.source = source, .tree = calling_contexts ? &tree : NULL};
    const struct nt_catalog *catalog = &rewriter.catalog;
    borrow_catalog(&rewriter.catalog, &source->catalog);
    rewriter.writer = nt_archive_writer_create(directory, longest_list(catalog, communication));
    nt_archive_writer_use_calling_contexts(rewriter.writer, rewriter.tree);
    bool copied = true;
    /* The next timeline writer would forget a complaint about the archive's. */
    for (uint32_t thread = 0; copied && thread < catalog->threads.count && !nt_otf2_complaint();) {
        nt_progress_show("rewriting threads", thread, catalog->threads.count);
        copied = copy_process(&rewriter, &thread, scratch, error);
    }
    if (copied)
        copied = nt_archive_writer_finish(rewriter.writer, catalog, communication, error);
    else
        nt_archive_writer_abandon(rewriter.writer);
    NT_VEC_FREE(&rewriter.catalog.processes);
    NT_VEC_FREE(&rewriter.catalog.threads);
    nt_call_tree_free(&tree);
    return copied;
}
