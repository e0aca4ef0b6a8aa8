#include "archive/reader.h"

#include "archive/checksum.h"
#include "archive/opened.h"
#include "archive/otf2_support.h"
#include "base/text.h"
#include "catalog/schema.h"
#include "format/records.h"
#include "format/run_directory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define NO_PROCESS UINT32_MAX

OTF2_Reader *nt_archive_open_reader(const struct nt_archive *archive)
{
    OTF2_Reader *reader = OTF2_Reader_Open(archive->anchor_path);
    if (reader)
        OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    return reader;
}

bool nt_archive_read_definitions(const struct nt_archive *archive, OTF2_GlobalDefReaderCallbacks *callbacks,
                                 void *context)
{
    char *path = nt_text_format("%s/" NT_ARCHIVE_NAME ".def", archive->directory);
    OTF2_Reader *reader = nt_checksum_matches(path, archive->anchor.definitions_checksum)
                              ? nt_archive_open_reader(archive)
                              : NULL;
    OTF2_GlobalDefReader *definitions = reader ? OTF2_Reader_GetGlobalDefReader(reader) : NULL;
    uint64_t count;
    const bool read =
        definitions &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, context) == OTF2_SUCCESS &&
        OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count) == OTF2_SUCCESS;
    if (reader)
        OTF2_Reader_Close(reader);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    nt_free(path);
    return read;
}

/** Joins the string definitions from 1 to `last`. */
struct pieces {
    struct nt_table_text text;
    uint64_t last;
};

static OTF2_CallbackCode add_piece(void *context, OTF2_StringRef id, const char *piece)
{
    struct pieces *pieces = context;
    if (id >= 1 && id <= pieces->last)
        nt_otf2_join_piece(&pieces->text, piece);
    return id < pieces->last ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static bool rows_are_in_order(const struct nt_catalog *catalog)
{
    for (size_t i = 1; i < catalog->processes.count; i++)
        if (catalog->processes.items[i].rank <= catalog->processes.items[i - 1].rank)
            return false;
    struct nt_thread previous = {.process = NO_PROCESS};
    NT_VEC_EACH (thread, &catalog->threads) {
        const bool same = thread->process == previous.process;
        if (same ? thread->index != previous.index + 1
                 : thread->process != previous.process + 1 || thread->index)
            return false;
        previous = *thread;
    }
    return catalog->processes.count > 0 && previous.process == catalog->processes.count - 1;
}

static bool read_catalog(struct nt_archive *archive, struct nt_error *error)
{
    struct pieces pieces = {.last = archive->anchor.catalog_strings};
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, add_piece);
    nt_archive_read_definitions(archive, callbacks, &pieces); /* It is interrupted after the last piece. */
    if (pieces.text.bytes.count == 0)
        return nt_fail(error, NT_ARCHIVE_NAME ".def is missing, cut or changed");
    struct nt_catalog *catalog = &archive->catalog;
    const bool read = nt_tables_read(nt_catalog_tables, catalog, &catalog->strings, pieces.text.bytes.items,
                                     pieces.text.bytes.count, error);
    NT_VEC_FREE(&pieces.text.bytes);
    return read && (rows_are_in_order(catalog) || nt_fail(error, "its list of threads is incomplete"));
}

static bool load(struct nt_archive *archive, struct nt_error *error)
{
    if (access(archive->anchor_path, R_OK) != 0)
        return nt_fail(error,
                       "there is no archive in %s (" NT_ANCHOR_FILE ": %s); name the directory of a run",
                       archive->directory, strerror(errno));
    if (!nt_anchor_read(archive->anchor_path, &archive->anchor, error))
        return false;
    struct nt_error damage;
    nt_otf2_watch();
    return read_catalog(archive, &damage) || nt_fail(error, "the archive in %s is damaged: %s; copy it again",
                                                     archive->directory, damage.message);
}

struct nt_archive *nt_archive_open(const char *directory, struct nt_error *error)
{
    struct nt_archive *archive = nt_alloc(1, sizeof *archive);
    archive->directory = nt_text_copy(directory);
    archive->anchor_path = nt_text_format("%s/" NT_ANCHOR_FILE, directory);
    archive->reader.archive = archive;
    nt_catalog_init(&archive->catalog);
    if (!load(archive, error)) {
        nt_archive_close(archive);
        return NULL;
    }
    archive->samples = nt_sample_stream_create(archive);
    return archive;
}

void nt_archive_close(struct nt_archive *archive)
{
    if (!archive)
        return;
    nt_sample_stream_destroy(archive->samples);
    nt_process_reader_unload(&archive->reader);
    nt_communication_free(&archive->communication);
    NT_VEC_FREE(&archive->context_regions);
    nt_catalog_deinit(&archive->catalog);
    nt_free(archive->anchor_path);
    nt_free(archive->directory);
    nt_free(archive);
}

const struct nt_catalog *nt_archive_catalog(const struct nt_archive *archive)
{
    return &archive->catalog;
}

bool nt_sample_restore(const struct nt_process_tables *tables, const struct nt_sample_record *stored,
                       bool touch, struct nt_sample *sample)
{
    if (stored->frame >= tables->frames.count || stored->block >= tables->blocks.count ||
        stored->context >= tables->contexts.count)
        return false;
    const struct nt_block *block = &tables->blocks.items[stored->block];
    *sample = (struct nt_sample){
        .time = nt_clock_offsets_apply(&tables->clock, stored->time),
        .address = stored->address,
        .weight = stored->weight,
        .block_address = block->address,
        .block_size = block->size,
        .frame = tables->frames.items[stored->frame],
        .object = block->object,
        .context = tables->contexts.items[stored->context],
        .cpu = stored->cpu,
        .node = stored->node,
        .flags = stored->flags,
        .latency = stored->latency,
        .level = stored->level,
        .size = stored->size,
        .touch = touch,
    };
    return true;
}
