#include "merge/roster.h"

#include "archive/writer.h"
#include "base/text.h"
#include "machine/progress.h"
#include "merge/convert.h"

#include <stdlib.h>
#include <string.h>

static void enrol(struct nt_roster *roster, const struct nt_part *part, const struct nt_summary *summary,
                  const char *conversion)
{
    const struct nt_catalog *local = &summary->catalog;
    struct nt_roster_entry *entry = NT_VEC_PUSH(&roster->entries);
    *entry = (struct nt_roster_entry){.part = part,
                                      .conversion = conversion ? nt_text_copy(conversion) : NULL,
                                      .facts = summary->facts,
                                      .start = local->processes.items->start,
                                      .end = local->processes.items->end,
                                      .rank = (uint32_t)NT_MAX(summary->facts.rank, 0)};
    NT_VEC_EACH (thread, &local->threads)
        entry->samples += thread->samples;
    size_t longest = NT_MAX(local->regions.count, summary->groups.count + summary->team_members.count);
    NT_VEC_EACH (group, &summary->groups)
        longest = NT_MAX(longest, (size_t)group->size + group->remote_size);
    roster->longest_list = NT_MAX(roster->longest_list, longest);
}

/** By rank; among those that claim one rank, the best claim first. */
static int compare_claims(const void *left, const void *right)
{
    const struct nt_roster_entry *a = left, *b = right;
    if (a->rank != b->rank)
        return NT_COMPARE(a->rank, b->rank);
    if (a->facts.initialised_mpi != b->facts.initialised_mpi)
        return a->facts.initialised_mpi ? -1 : 1;
    if (a->samples != b->samples)
        return NT_COMPARE(b->samples, a->samples);
    return strcmp(a->part->name, b->part->name);
}

static void assign_ranks(struct nt_roster *roster)
{
    struct nt_roster_entry *entries = roster->entries.items;
    const size_t count = roster->entries.count;
    qsort(entries, count, sizeof *entries, compare_claims);
    for (size_t i = 0; i < count; i++) {
        entries[i].auxiliary = i > 0 && entries[i].rank == entries[i - 1].rank;
        if (!entries[i].auxiliary)
            roster->world_size = NT_MAX(roster->world_size, entries[i].facts.ranks);
    }
    uint32_t next = NT_MAX(roster->world_size, 1);
    for (size_t i = 0; i < count; i++)
        if (entries[i].auxiliary)
            entries[i].rank = next++;
    qsort(entries, count, sizeof *entries, compare_claims);
}

static void copy_origins_and_notes(struct nt_catalog *catalog, const struct nt_catalog *local)
{
    NT_VEC_EACH (origin, &local->origins)
        *NT_VEC_PUSH(&catalog->origins) = (struct nt_origin){
            nt_catalog_intern(catalog, nt_catalog_text(local, origin->part)), origin->bytes};
    NT_VEC_EACH (note, &local->notes)
        nt_catalog_note(catalog, "%s", nt_catalog_text(local, note->text));
}

void nt_roster_add(struct nt_roster *roster, const struct nt_part *part, const struct nt_summary *summary,
                   const char *conversion, struct nt_catalog *catalog)
{
    if (summary->catalog.processes.count > 0)
        enrol(roster, part, summary, conversion);
    roster->has_empty_parts |= summary->catalog.processes.count == 0;
    roster->threads += summary->catalog.threads.count;
    copy_origins_and_notes(catalog, &summary->catalog);
}

bool nt_roster_call(struct nt_roster *roster, const nt_parts *parts, struct nt_catalog *catalog,
                    struct nt_error *error)
{
    NT_VEC_EACH (part, parts) {
        struct nt_summary summary;
        struct nt_file_path conversion;
        nt_progress_show("listing ranks", (size_t)(part - parts->items), parts->count);
        nt_summary_init(&summary);
        const bool loaded = nt_convert_load(part, &summary, &conversion, error);
        if (loaded)
            nt_roster_add(roster, part, &summary, conversion.text, catalog);
        nt_summary_deinit(&summary);
        if (!loaded)
            return false;
    }
    return nt_roster_close(roster, catalog, error);
}

bool nt_roster_close(struct nt_roster *roster, const struct nt_catalog *catalog, struct nt_error *error)
{
    if (roster->entries.count == 0)
        return nt_fail(error, "there is nothing to merge: %s",
                       catalog->notes.count ? nt_catalog_text(catalog, catalog->notes.items->text)
                                            : "no journals");
    assign_ranks(roster);
    roster->longest_list =
        NT_MAX(roster->longest_list, NT_MAX(roster->threads, (size_t)roster->world_size + 1));
    return roster->longest_list <= NT_ARCHIVE_LONGEST_LIST ||
           nt_fail(error,
                   "an archive holds at most %d threads, and as many communicators per process; trace fewer",
                   NT_ARCHIVE_LONGEST_LIST);
}

void nt_roster_free(struct nt_roster *roster)
{
    NT_VEC_EACH (entry, &roster->entries) {
        nt_free(entry->conversion);
        NT_VEC_FREE(&entry->clock);
    }
    NT_VEC_FREE(&roster->entries);
}
