#include "archive/writer.h"

#include "archive/anchor.h"
#include "archive/checksum.h"
#include "archive/definitions.h"
#include "archive/otf2_support.h"
#include "archive/sample_metric.h"
#include "base/file.h"
#include "base/text.h"
#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BYTES_PER_LIST_ITEM = 8, /* A location's id takes a length and at most 7 bytes. */
    CHUNK_OVERHEAD = 4096,
};

struct nt_archive_writer {
    char *directory;
    OTF2_Archive *archive;
    const struct nt_call_tree *tree; /**< Or NULL. */
    const char *failure;             /**< Of our own calls; OTF2's are its complaint. */
};

static const char *failure(const struct nt_archive_writer *writer)
{
    return nt_otf2_complaint() ? nt_otf2_complaint() : writer->failure;
}

struct nt_archive_writer *nt_archive_writer_create(const char *directory, size_t longest_list)
{
    const uint64_t needed = longest_list * BYTES_PER_LIST_ITEM + CHUNK_OVERHEAD;
    struct nt_archive_writer *writer = nt_alloc(1, sizeof *writer);
    writer->directory = nt_text_copy(directory);
    writer->archive =
        nt_otf2_create(directory, NT_MIN(NT_MAX(needed, OTF2_CHUNK_SIZE_MIN), OTF2_CHUNK_SIZE_MAX));
    if (writer->archive) {
        OTF2_Archive_OpenEvtFiles(writer->archive);
        OTF2_Archive_OpenDefFiles(writer->archive);
    }
    return writer;
}

void nt_archive_writer_use_calling_contexts(struct nt_archive_writer *writer, const struct nt_call_tree *tree)
{
    writer->tree = tree;
}

static bool copy_file(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    const int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    char bytes[64 * 1024];
    ssize_t got = -1;
    while (target >= 0 && (got = read(source, bytes, sizeof bytes)) > 0)
        if (!nt_file_write_all(target, bytes, (size_t)got))
            break;
    close(source);
    return target >= 0 && close(target) == 0 && got == 0;
}

/** Gives a location the file of another. It is copied only where it cannot be linked. */
static void share_file(struct nt_archive_writer *writer, const char *directory, OTF2_LocationRef original,
                       OTF2_LocationRef location, const char *suffix)
{
    char *from = nt_location_path(directory, original, suffix);
    char *to = nt_location_path(writer->directory, location, suffix);
    if (!failure(writer) && link(from, to) != 0 && !copy_file(from, to))
        writer->failure = strerror(errno);
    nt_free(from);
    nt_free(to);
}

/** Releases @p path. */
static uint64_t read_back(struct nt_archive_writer *writer, char *path)
{
    uint64_t checksum = 0;
    if (!failure(writer) && !nt_checksum_file(path, &checksum))
        writer->failure = "a file was cut short";
    nt_free(path);
    return checksum;
}

static void write_mapping(OTF2_DefWriter *definitions, OTF2_MappingType type, const nt_id_map *ids,
                          uint32_t first_id)
{
    if (ids->count == 0)
        return;
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, ids->count);
    for (size_t i = 0; i < ids->count; i++)
        OTF2_IdMap_AddIdPair(map, i, NT_MAX(ids->items[i], first_id) - first_id);
    OTF2_DefWriter_WriteMappingTable(definitions, type, map);
    OTF2_IdMap_Free(map);
}

static void write_metric_mapping(OTF2_DefWriter *definitions, const nt_id_map *curves)
{
    nt_id_map metrics = {0};
    for (uint32_t class = 0; curves->count > 0 && class < NT_METRIC_FIRST_BANDWIDTH; class ++)
        NT_VEC_APPEND(&metrics, class);
    NT_VEC_EACH (curve, curves)
        NT_VEC_APPEND(&metrics, NT_METRIC_FIRST_BANDWIDTH + *curve);
    write_mapping(definitions, OTF2_MAPPING_METRIC, &metrics, 0);
    NT_VEC_FREE(&metrics);
}

static void write_tables(OTF2_DefWriter *definitions, const struct nt_process_tables *tables)
{
    struct nt_table_text text = {0};
    nt_tables_write(nt_process_tables_schema, tables, NULL, &text);
    OTF2_StringRef id = 0;
    for (size_t done = 0; done < text.bytes.count && !nt_otf2_complaint();) {
        char *piece = nt_otf2_next_piece(&text, &done);
        OTF2_DefWriter_WriteString(definitions, id++, piece);
        nt_free(piece);
    }
    NT_VEC_FREE(&text.bytes);
}

static uint64_t write_local_definitions(struct nt_archive_writer *writer,
                                        const struct nt_archive_process *process, uint32_t thread_index)
{
    const OTF2_LocationRef location = nt_location_id(process->rank, thread_index);
    OTF2_DefWriter *definitions =
        failure(writer) ? NULL : OTF2_Archive_GetDefWriter(writer->archive, location);
    if (!definitions)
        return 0;
    write_mapping(definitions, OTF2_MAPPING_REGION, &process->regions, 1); /* Row 0 is no region. */
    write_mapping(definitions, OTF2_MAPPING_COMM, &process->communicators, 0);
    write_mapping(definitions, OTF2_MAPPING_RMA_WIN, &process->windows, 0);
    write_metric_mapping(definitions, &process->curves);
    NT_VEC_EACH (point, &process->tables.clock)
        OTF2_DefWriter_WriteClockOffset(definitions, point->time, point->offset, 0);
    if (thread_index == 0)
        write_tables(definitions, &process->tables);
    if (!failure(writer))
        OTF2_Archive_CloseDefWriter(writer->archive, definitions);
    return read_back(writer, nt_location_path(writer->directory, location, "def"));
}

uint64_t nt_archive_writer_add(struct nt_archive_writer *writer, const struct nt_archive_process *process)
{
    for (uint32_t i = 0; i < process->threads; i++)
        share_file(writer, process->timelines, i, nt_location_id(process->rank, i), "evt");
    if (process->threads > 1)
        write_local_definitions(writer, process, 1);
    for (uint32_t i = 2; i < process->threads; i++)
        share_file(writer, writer->directory, nt_location_id(process->rank, 1),
                   nt_location_id(process->rank, i), "def");
    return write_local_definitions(writer, process, 0);
}

/** Readers want both files even of a location that only stands in for a process. */
static void write_empty_location(struct nt_archive_writer *writer, uint32_t rank)
{
    if (!failure(writer))
        OTF2_Archive_CloseEvtWriter(writer->archive, OTF2_Archive_GetEvtWriter(writer->archive, rank));
    write_local_definitions(writer, &(struct nt_archive_process){.rank = rank}, 0);
}

static void write_stand_ins(struct nt_archive_writer *writer, const struct nt_catalog *catalog,
                            const struct nt_communication *communication)
{
    nt_id_map ranks = {0};
    nt_definitions_stand_ins(catalog, communication, &ranks);
    NT_VEC_EACH (rank, &ranks)
        write_empty_location(writer, *rank);
    NT_VEC_FREE(&ranks);
}

static void write_global_files(struct nt_archive_writer *writer, const struct nt_catalog *catalog,
                               const struct nt_communication *communication)
{
    OTF2_Archive *archive = writer->archive;
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_GlobalDefWriter *definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    const uint32_t catalog_strings = nt_definitions_write(definitions, catalog, communication, writer->tree);
    if (!failure(writer))
        OTF2_Archive_CloseGlobalDefWriter(archive, definitions);
    const uint64_t checksum =
        read_back(writer, nt_text_format("%s/" NT_ARCHIVE_NAME ".def", writer->directory));
    if (failure(writer))
        return;
    nt_anchor_describe(archive, &(struct nt_anchor){catalog_strings, checksum, communication->teams_complete,
                                                    writer->tree != NULL});
    OTF2_Archive_SetBoolProperty(archive, "NUMATRACE::COMPLETE", catalog->run.complete, false);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE",
                                 catalog->run.communication_complete, false);
    OTF2_Archive_Close(archive);
}

bool nt_archive_writer_finish(struct nt_archive_writer *writer, const struct nt_catalog *catalog,
                              const struct nt_communication *communication, struct nt_error *error)
{
    write_stand_ins(writer, catalog, communication);
    if (!failure(writer))
        write_global_files(writer, catalog, communication);
    const bool written = !failure(writer) || nt_fail(error, "%s", failure(writer));
    nt_archive_writer_abandon(writer);
    return written;
}

void nt_archive_writer_abandon(struct nt_archive_writer *writer)
{
    nt_free(writer->directory);
    nt_free(writer);
}
