#include "merge/summary.h"

#include "base/file.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "merge/files.h"

#include <errno.h>
#include <string.h>

#define SUMMARY_FILE "summary"

enum {
    SUMMARY_FORMAT = 1 /* Any change needs a new one: parts are then converted again. */
};

static const struct nt_table_type blocks =
    NT_TABLE(nt_summary, blocks, nt_block, NT_TABLE_BLANK_AND_ROWS, NT_NUMBER(nt_block, address),
             NT_NUMBER(nt_block, size), NT_ROW(nt_block, object, nt_objects_table));
static const struct nt_table_type chunks =
    NT_TABLE(nt_summary, chunks, nt_chunk, NT_TABLE_ROWS, NT_CHUNK_COLUMNS);
static const struct nt_table_type groups =
    NT_TABLE(nt_summary, groups, nt_group, NT_TABLE_BLANK_AND_ROWS, NT_NUMBER(nt_group, identity),
             NT_NUMBER(nt_group, kind), NT_STRING(nt_group, name), NT_ROW(nt_group, parent, groups),
             NT_NUMBER(nt_group, size), NT_NUMBER(nt_group, remote_size), NT_NUMBER(nt_group, first_run),
             NT_NUMBER(nt_group, runs));
static const struct nt_table_type member_runs =
    NT_TABLE(nt_summary, member_runs, nt_member_run, NT_TABLE_ROWS, NT_NUMBER(nt_member_run, start),
             NT_NUMBER(nt_member_run, first), NT_NUMBER(nt_member_run, stride));
static const struct nt_table_type team_members =
    NT_TABLE(nt_summary, team_members, nt_team_member, NT_TABLE_ROWS, NT_NUMBER(nt_team_member, team),
             NT_ROW(nt_team_member, thread, nt_threads_table));
static const struct nt_table_type facts =
    NT_TABLE(nt_summary, facts, nt_part_facts, NT_TABLE_ONE_ROW, NT_NUMBER(nt_part_facts, format),
             NT_NUMBER(nt_part_facts, rank), NT_NUMBER(nt_part_facts, ranks),
             NT_FLAG(nt_part_facts, initialised_mpi), NT_FLAG(nt_part_facts, transfers_missed),
             NT_FLAG(nt_part_facts, teams_incomplete), NT_NUMBER(nt_part_facts, call_gap),
             NT_NUMBER(nt_part_facts, message_balance), NT_NUMBER(nt_part_facts, clock_domain),
             NT_NUMBER(nt_part_facts, first_clock.time), NT_NUMBER(nt_part_facts, first_clock.wall),
             NT_NUMBER(nt_part_facts, last_clock.time), NT_NUMBER(nt_part_facts, last_clock.wall));

/* The facts come last, so that a file that was cut has no format. */
static const struct nt_table_type *const tables[] = {NT_CATALOG_TABLES, &blocks,       &chunks, &groups,
                                                     &member_runs,      &team_members, &facts,  NULL};

void nt_summary_init(struct nt_summary *summary)
{
    *summary =
        (struct nt_summary){.facts = {.format = SUMMARY_FORMAT, .rank = -1, .call_gap = NT_NO_CALL_GAP}};
    nt_catalog_init(&summary->catalog);
    NT_VEC_PUSH(&summary->blocks);
    NT_VEC_PUSH(&summary->groups);
}

void nt_summary_deinit(struct nt_summary *summary)
{
    nt_tables_free(tables, summary);
    nt_catalog_deinit(&summary->catalog);
}

bool nt_summary_save(const struct nt_summary *summary, const char *directory, struct nt_error *error)
{
    struct nt_table_text text = {0};
    nt_tables_write(tables, summary, &summary->catalog.strings, &text);
    const bool saved =
        nt_files_write(nt_path_in(directory, SUMMARY_FILE).text, text.bytes.items, text.bytes.count) ||
        nt_fail(error, "%s", strerror(errno));
    NT_VEC_FREE(&text.bytes);
    return saved;
}

bool nt_summary_load(struct nt_summary *summary, const char *directory, struct nt_error *error)
{
    const struct nt_file_path path = nt_path_in(directory, SUMMARY_FILE);
    size_t size;
    char *text = nt_file_read(path.text, SIZE_MAX, &size);
    if (!text)
        return nt_fail(error, "cannot read %s: %s", path.text, strerror(errno));
    summary->facts.format = 0;
    const bool loaded = nt_tables_read(tables, summary, &summary->catalog.strings, text, size, NULL) &&
                        summary->facts.format == SUMMARY_FORMAT && summary->catalog.origins.count == 1;
    nt_free(text);
    return loaded || nt_fail(error, "%s is damaged", path.text);
}
