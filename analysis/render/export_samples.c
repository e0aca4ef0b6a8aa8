/* A row for each stored sample. What is unknown is an empty cell. */
#include "base/clock.h"
#include "query/dataset.h"
#include "query/labels.h"
#include "query/measure.h"
#include "query/query.h"
#include "render/csv.h"
#include "render/export.h"

#include <inttypes.h>

#define HEADER                                                                                               \
    "time,rank,thread,cpu,cpu_node,node,locality,address,object,object_id,offset,function,line,code,region," \
    "access,level,latency,weight,flags,host,object_kind,size"

struct writer {
    FILE *out;
    const struct nt_catalog *catalog;
    struct nt_labels labels;
    struct nt_map label_cells; /**< By label. Names repeat, so each is made a cell only once. */
    struct nt_map code_cells;  /**< By frame. */
    /* Of the thread that is being read. */
    uint32_t thread;
    const struct nt_process *process;
    const struct nt_machine *machine;
    char *host_cell;
};

static void free_cells(struct nt_map *cells)
{
    size_t cursor = 0;
    for (const struct nt_map_entry *cell; (cell = nt_map_next(cells, &cursor));)
        nt_free((void *)(uintptr_t)cell->value);
    nt_map_free(cells);
}

static void put_text(struct writer *writer, bool known, const char *cell)
{
    fputc_unlocked(',', writer->out);
    if (known)
        fputs_unlocked(cell, writer->out);
}

static void put_number(struct writer *writer, bool known, uint64_t number)
{
    char digits[sizeof "18446744073709551615"] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    put_text(writer, known, first);
}

static void put_label(struct writer *writer, bool known, uint32_t label)
{
    uint64_t *cell = nt_map_insert(&writer->label_cells, label);
    if (!*cell)
        *cell = (uintptr_t)nt_csv_cell(nt_label(&writer->labels, label)->name);
    put_text(writer, known, (const char *)(uintptr_t)*cell);
}

static void put_placement(struct writer *writer, const struct nt_sample *sample)
{
    const uint16_t cpu_node = nt_machine_cpu_node(writer->machine, sample->cpu);
    const struct nt_traits traits = {
        .cpu = sample->cpu, .node = sample->node, .flags = sample->flags, .level = sample->level};
    put_number(writer, sample->cpu != NT_NO_CPU, sample->cpu);
    put_number(writer, cpu_node != NT_NO_NODE, cpu_node);
    put_number(writer, sample->node != NT_NO_NODE, sample->node);
    put_text(writer, sample->flags & NT_ACCESS_ADDRESSED,
             nt_locality_name(nt_locality_of(writer->machine, &traits)));
}

static void put_data(struct writer *writer, const struct nt_sample *sample)
{
    const bool addressed = sample->flags & NT_ACCESS_ADDRESSED;
    const uint32_t object = nt_label_object(&writer->labels, sample->object);
    const uint32_t id = addressed ? nt_label(&writer->labels, object)->row : 0;
    const uint64_t offset = sample->address - sample->block_address;
    fprintf(writer->out, addressed ? ",0x%" PRIx64 : ",", sample->address);
    put_label(writer, id, object);
    put_number(writer, id, id);
    put_number(writer, id && offset < sample->block_size && !(sample->flags & NT_ACCESS_BASE_ONLY), offset);
}

static void put_code(struct writer *writer, const struct nt_sample *sample)
{
    uint64_t *cell = nt_map_insert(&writer->code_cells, sample->frame);
    if (!*cell) {
        char *address = nt_spot_address(writer->catalog, nt_spot_innermost(writer->catalog, sample->frame));
        *cell = (uintptr_t)nt_csv_cell(address);
        nt_free(address);
    }
    put_label(writer, sample->frame, nt_label_function(&writer->labels, sample->frame));
    put_label(writer, sample->frame, nt_label_line(&writer->labels, sample->frame));
    put_text(writer, sample->frame, (const char *)(uintptr_t)*cell);
    const bool polls = nt_sample_role(&writer->labels, sample) == NT_ROLE_MPI_POLLING;
    put_label(writer, true,
              polls ? nt_label_mpi_polling(&writer->labels)
                    : nt_label_context(&writer->labels, sample->context));
}

static void put_flags(struct writer *writer, unsigned flags)
{
    static const struct {
        enum nt_access_flag flag;
        const char *word;
    } words[] = {
        {NT_ACCESS_ATOMIC, "atomic"},
        {NT_ACCESS_MODIFIED, "modified"},
        {NT_ACCESS_TLB_MISS, "tlb-miss"},
        {NT_ACCESS_REMOTE, "served-remotely"},
        {NT_ACCESS_PAGE_MOVED, "page-moved"},
        {NT_ACCESS_ADDRESS_INFERRED, "address-inferred"},
        {NT_ACCESS_OBJECT_INFERRED, "object-inferred"},
        {NT_ACCESS_NODE_INFERRED, "node-inferred"},
    };
    const char *separator = "";
    put_text(writer, false, NULL);
    for (size_t i = 0; i < NT_COUNT_OF(words); i++) {
        if (flags & words[i].flag) {
            fprintf(writer->out, "%s%s", separator, words[i].word);
            separator = " ";
        }
    }
}

static void put_sample(void *context, const struct nt_sample *sample)
{
    struct writer *writer = context;
    if (sample->touch)
        return;
    const uint64_t time = sample->time - NT_MIN(sample->time, writer->catalog->run.start);
    const bool load = sample->flags & NT_ACCESS_LOAD, store = sample->flags & NT_ACCESS_STORE;
    fprintf(writer->out, "%" PRIu64 ".%09" PRIu64, time / NT_SECOND, time % NT_SECOND);
    put_number(writer, true, writer->process->rank);
    put_number(writer, true, writer->catalog->threads.items[writer->thread].index);
    put_placement(writer, sample);
    put_data(writer, sample);
    put_code(writer, sample);
    put_text(writer, load || store, !store ? "load" : load ? "load+store" : "store");
    put_text(writer, sample->level != NT_LEVEL_UNKNOWN, nt_level_name(sample->level));
    put_number(writer, sample->latency > 0, sample->latency);
    put_number(writer, true, sample->weight);
    put_flags(writer, sample->flags);
    const struct nt_object *object = &writer->catalog->objects.items[sample->object];
    const bool has_size = sample->size > 0 && sample->size <= 64;
    put_text(writer, true, writer->host_cell);
    put_text(writer, sample->flags & NT_ACCESS_ADDRESSED, nt_object_kind_name(object));
    put_number(writer, has_size, has_size ? UINT64_C(1) << (sample->size - 1) : 0);
    fputs_unlocked(NT_CSV_LINE_END, writer->out);
}

bool nt_export_samples_csv(struct nt_archive *archive, FILE *out, struct nt_error *error)
{
    struct nt_dataset dataset;
    nt_dataset_init_from_archive(&dataset, archive);
    const struct nt_catalog *catalog = dataset.catalog;
    struct writer writer = {.out = out, .catalog = catalog};
    nt_labels_init(&writer.labels, catalog, &(struct nt_wrapper_rules){0});
    /* In order, so that objects have the numbers that reports give them. */
    for (uint32_t object = 0; object < catalog->objects.count; object++)
        nt_label_object(&writer.labels, object);
    fputs(HEADER NT_CSV_LINE_END, out);
    bool whole = true;
    for (; writer.thread < catalog->threads.count && !ferror(out); writer.thread++) {
        writer.process = nt_thread_process(catalog, writer.thread);
        writer.machine = dataset.host_machines.items[writer.process->host];
        writer.host_cell =
            nt_csv_cell(nt_catalog_text(catalog, catalog->hosts.items[writer.process->host].name));
        whole &= dataset.source.read(dataset.source.state, writer.thread, put_sample, &writer,
                                     whole ? error : NULL);
        nt_free(writer.host_cell);
    }
    free_cells(&writer.label_cells);
    free_cells(&writer.code_cells);
    nt_labels_deinit(&writer.labels);
    nt_dataset_deinit(&dataset);
    return whole;
}
