#include "archive/process_reader.h"

#include "archive/checksum.h"
#include "archive/opened.h"
#include "archive/otf2_support.h"

#define DAMAGED "%s is missing, cut or damaged; copy it again"

struct local_definitions {
    struct nt_table_text text;
    nt_id_map *mappings;
};

static OTF2_CallbackCode take_string(void *context, OTF2_StringRef id, const char *piece)
{
    (void)id;
    nt_otf2_join_piece(&((struct local_definitions *)context)->text, piece);
    return OTF2_CALLBACK_SUCCESS;
}

/* The writer's maps are dense, so the pairs come in order. */
static void take_pair(uint64_t own, uint64_t job, void *mapping)
{
    (void)own;
    NT_VEC_APPEND((nt_id_map *)mapping, (uint32_t)job);
}

static OTF2_CallbackCode take_mapping(void *context, OTF2_MappingType type, const OTF2_IdMap *map)
{
    if (type < OTF2_MAPPING_MAX)
        OTF2_IdMap_Traverse(map, take_pair, &((struct local_definitions *)context)->mappings[type]);
    return OTF2_CALLBACK_SUCCESS;
}

static void read_local_definitions(OTF2_Reader *files, OTF2_LocationRef location,
                                   struct local_definitions *found)
{
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(files, location);
    if (!definitions)
        return;
    OTF2_DefReaderCallbacks *callbacks = OTF2_DefReaderCallbacks_New();
    OTF2_DefReaderCallbacks_SetStringCallback(callbacks, take_string);
    OTF2_DefReaderCallbacks_SetMappingTableCallback(callbacks, take_mapping);
    OTF2_Reader_RegisterDefCallbacks(files, definitions, callbacks, found);
    OTF2_DefReaderCallbacks_Delete(callbacks);
    uint64_t count;
    OTF2_Reader_ReadAllLocalDefinitions(files, definitions, &count);
    OTF2_Reader_CloseDefReader(files, definitions);
}

static OTF2_LocationRef location_of(const struct nt_catalog *catalog, uint32_t thread)
{
    const struct nt_thread *row = &catalog->threads.items[thread];
    return nt_location_id(catalog->processes.items[row->process].rank, row->index);
}

/* OTF2 keeps what it learns of each location, and searches that linearly; so each process gets a reader. */
static OTF2_Reader *open_files(const struct nt_archive *archive, uint32_t first_thread)
{
    OTF2_Reader *files = nt_archive_open_reader(archive);
    if (!files)
        return NULL;
    const struct nt_catalog *catalog = &archive->catalog;
    uint32_t thread = first_thread;
    do
        OTF2_Reader_SelectLocation(files, location_of(catalog, thread));
    while (++thread < catalog->threads.count && catalog->threads.items[thread].index > 0);
    OTF2_Reader_OpenDefFiles(files);
    OTF2_Reader_OpenEvtFiles(files);
    return files;
}

static bool ids_are_below(const nt_id_map *ids, size_t count)
{
    NT_VEC_EACH (id, ids)
        if (*id >= count)
            return false;
    return true;
}

static bool tables_suit_catalog(const struct nt_process_tables *tables, const struct nt_catalog *catalog)
{
    NT_VEC_EACH (block, &tables->blocks)
        if (block->object >= catalog->objects.count)
            return false;
    return ids_are_below(&tables->frames, catalog->frames.count) &&
           ids_are_below(&tables->contexts, catalog->contexts.count);
}

bool nt_process_reader_load(struct nt_process_reader *reader, uint32_t thread, struct nt_error *error)
{
    const struct nt_archive *archive = reader->archive;
    const struct nt_thread *row = &archive->catalog.threads.items[thread];
    const struct nt_process *process = &archive->catalog.processes.items[row->process];
    if (reader->process == process)
        return true;
    nt_process_reader_unload(reader);
    const OTF2_LocationRef location = nt_location_id(process->rank, 0);
    char *path = nt_location_path(archive->directory, location, "def");
    struct local_definitions found = {.mappings = reader->mappings};
    if (nt_checksum_matches(path, process->checksum))
        reader->files = open_files(archive, thread - row->index);
    if (reader->files)
        read_local_definitions(reader->files, location, &found);
    if (found.text.bytes.count > 0 &&
        nt_tables_read(nt_process_tables_schema, &reader->tables, NULL, found.text.bytes.items,
                       found.text.bytes.count, NULL) &&
        tables_suit_catalog(&reader->tables, &archive->catalog))
        reader->process = process;
    else
        nt_error_set(error, DAMAGED, path);
    NT_VEC_FREE(&found.text.bytes);
    nt_free(path);
    return reader->process;
}

void nt_process_reader_unload(struct nt_process_reader *reader)
{
    if (reader->files)
        OTF2_Reader_Close(reader->files);
    nt_tables_free(nt_process_tables_schema, &reader->tables);
    for (size_t type = 0; type < OTF2_MAPPING_MAX; type++)
        NT_VEC_FREE(&reader->mappings[type]);
    *reader = (struct nt_process_reader){.archive = reader->archive};
}

static char *events_path(const struct nt_archive *archive, uint32_t thread)
{
    return nt_location_path(archive->directory, location_of(&archive->catalog, thread), "evt");
}

uint64_t nt_process_reader_count_sound(const struct nt_process_reader *reader, uint32_t thread)
{
    const uint32_t index = reader->archive->catalog.threads.items[thread].index;
    char *path = events_path(reader->archive, thread);
    nt_chunks found = {0};
    nt_checksum_events(path, index, &found);
    uint64_t events = 0;
    size_t sound = 0;
    NT_VEC_EACH (written, &reader->tables.chunks) {
        if (written->thread != index)
            continue;
        if (sound == found.count || found.items[sound++].checksum != written->checksum)
            break;
        events = written->events;
    }
    NT_VEC_FREE(&found);
    nt_free(path);
    return events;
}

static void close_events(struct nt_process_reader *reader)
{
    if (reader->events)
        OTF2_Reader_CloseEvtReader(reader->files, reader->events);
    reader->events = NULL;
}

/** With a fresh event reader: OTF2 3.0 frees a chunk twice if one that has read past a chunk seeks. */
static bool go_to(struct nt_process_reader *reader, const struct nt_stretch *stretch)
{
    if (reader->events && reader->thread == stretch->thread && reader->passed == stretch->passed)
        return true;
    close_events(reader);
    reader->events =
        OTF2_Reader_GetEvtReader(reader->files, location_of(&reader->archive->catalog, stretch->thread));
    if (!reader->events)
        return false;
    OTF2_EvtReader_ApplyMappingTables(reader->events, false);
    OTF2_EvtReader_ApplyClockOffsets(reader->events, false);
    return stretch->passed == 0 || OTF2_EvtReader_Seek(reader->events, stretch->passed + 1) == OTF2_SUCCESS;
}

bool nt_process_reader_read(struct nt_process_reader *reader, const struct nt_stretch *stretch,
                            const OTF2_EvtReaderCallbacks *callbacks, void *context)
{
    uint64_t read = 0;
    const bool whole =
        stretch->count == 0 ||
        (go_to(reader, stretch) &&
         OTF2_Reader_RegisterEvtCallbacks(reader->files, reader->events, callbacks, context) ==
             OTF2_SUCCESS &&
         OTF2_Reader_ReadLocalEvents(reader->files, reader->events, stretch->count, &read) == OTF2_SUCCESS &&
         read == stretch->count);
    reader->thread = stretch->thread;
    reader->passed = stretch->passed + read;
    if (!whole || read == 0)
        close_events(reader);
    return whole;
}

bool nt_process_reader_blame(const struct nt_process_reader *reader, uint32_t thread, struct nt_error *error)
{
    char *path = events_path(reader->archive, thread);
    nt_error_set(error, DAMAGED, path);
    nt_free(path);
    return false;
}
