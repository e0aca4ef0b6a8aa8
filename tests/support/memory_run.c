#include "support/memory_run.h"

#include "base/text.h"
#include "format/records.h"
#include "support/unit.h"

#include <hwloc.h>
#include <string.h>

static nt_string two_packages(struct nt_catalog *catalog)
{
    hwloc_topology_t topology;
    char *xml = NULL;
    int size;
    NT_REQUIRE(hwloc_topology_init(&topology) == 0);
    NT_REQUIRE(hwloc_topology_set_synthetic(topology,
                                            "pack:2 [numa(memory=8GB)] [numa(memory=1GB)] core:2 pu:1") == 0);
    NT_REQUIRE(hwloc_topology_load(topology) == 0);
    for (unsigned node = 0; node < 4; node++)
        hwloc_get_numanode_obj_by_os_index(topology, node)->subtype = strdup(node % 2 ? "HBM" : "DRAM");
    NT_REQUIRE(hwloc_topology_export_xmlbuffer(topology, &xml, &size, 0) == 0);
    const nt_string string = nt_catalog_intern(catalog, xml);
    hwloc_free_xmlbuffer(topology, xml);
    hwloc_topology_destroy(topology);
    return string;
}

void nt_memory_run_init(struct nt_memory_run *run, uint32_t ranks)
{
    *run = (struct nt_memory_run){.query.parts = 4};
    struct nt_catalog *catalog = &run->catalog;
    nt_catalog_init(catalog);
    const uint64_t end = NT_RUN_START + UINT64_C(10000) * NT_MILLISECOND;
    catalog->run = (struct nt_run){.program = nt_catalog_intern(catalog, "app"),
                                   .world_size = ranks,
                                   .start = NT_RUN_START,
                                   .end = end,
                                   .complete = true};
    *NT_VEC_PUSH(&catalog->hosts) = (struct nt_host){.name = nt_catalog_intern(catalog, "alpha"),
                                                     .topology = two_packages(catalog),
                                                     .cpu_nodes = nt_catalog_intern(catalog, "0 0 2 2")};
    NT_VEC_PUSH(&catalog->modules)->path = nt_catalog_intern(catalog, "/bin/app");
    for (uint32_t rank = 0; rank < ranks; rank++) {
        *NT_VEC_PUSH(&catalog->processes) =
            (struct nt_process){.rank = rank,
                                .flags = NT_PROCESS_PRELOADED,
                                .page_size = 4096,
                                .start = NT_RUN_START,
                                .end = end,
                                .sampler = nt_catalog_intern(catalog, "timer"),
                                .rate = 1000};
        for (uint32_t index = 0; index < 2; index++)
            *NT_VEC_PUSH(&catalog->threads) =
                (struct nt_thread){.process = rank, .index = index, .kind = index, .threads = 1};
    }
}

void nt_memory_run_deinit(struct nt_memory_run *run)
{
    nt_catalog_deinit(&run->catalog);
    NT_VEC_FREE(&run->samples);
    free(run->output);
    json_decref(run->parsed);
}

static struct nt_place read_step(struct nt_catalog *catalog, const char *step)
{
    char function[100], file[100];
    int length = 0;
    NT_REQUIRE(sscanf(step, "%99s %99s%n", function, file, &length) == 2);
    char *marks;
    const uint32_t line = (uint32_t)strtoul(step + length, &marks, 10);
    const char *variable = strchr(marks, '=');
    return (struct nt_place){
        .function = nt_catalog_intern(catalog, strcmp(function, "-") != 0 ? function : NULL),
        .file = nt_catalog_intern(catalog, strcmp(file, "-") != 0 ? file : NULL),
        .line = line,
        .variable = nt_catalog_intern(catalog, variable ? variable + 1 : NULL),
        .system = strstr(marks, "system"),
        .wrapper = strstr(marks, "wrapper"),
    };
}

uint32_t nt_memory_run_stack(struct nt_memory_run *run, const char *const *steps, size_t count)
{
    struct nt_catalog *catalog = &run->catalog;
    uint32_t frame = 0;
    while (count-- > 0) {
        struct nt_place place = read_step(catalog, steps[count]);
        if (strstr(steps[count], " inlined")) {
            place.inlined_into = catalog->frames.items[frame].place;
        } else {
            const uint32_t caller = frame;
            frame = (uint32_t)catalog->frames.count;
            *NT_VEC_PUSH(&catalog->frames) =
                (struct nt_frame){.module = 1, .offset = UINT64_C(0x100) * frame, .caller = caller};
        }
        catalog->frames.items[frame].place = (uint32_t)catalog->places.count;
        *NT_VEC_PUSH(&catalog->places) = place;
    }
    return frame;
}

uint32_t nt_memory_run_heap(struct nt_memory_run *run, uint32_t frame, uint64_t bytes)
{
    struct nt_catalog *catalog = &run->catalog;
    const uint32_t object = (uint32_t)catalog->objects.count;
    *NT_VEC_PUSH(&catalog->objects) =
        (struct nt_object){.kind = NT_OBJECT_HEAP, .allocator = NT_ALLOCATOR_MALLOC, .frame = frame};
    for (uint32_t process = 0; process < catalog->processes.count; process++)
        *NT_VEC_PUSH(&catalog->object_uses) = (struct nt_object_use){.object = object,
                                                                     .process = process,
                                                                     .peak_bytes = bytes,
                                                                     .total_bytes = bytes,
                                                                     .allocations = 1,
                                                                     .first_allocated = NT_RUN_START};
    return object;
}

uint32_t nt_memory_run_named_object(struct nt_memory_run *run, enum nt_object_kind kind, const char *name)
{
    *NT_VEC_PUSH(&run->catalog.objects) =
        (struct nt_object){.kind = kind, .name = nt_catalog_intern(&run->catalog, name)};
    return (uint32_t)run->catalog.objects.count - 1;
}

uint32_t nt_memory_run_region(struct nt_memory_run *run, uint32_t parent, enum nt_role role, const char *name,
                              uint32_t frame)
{
    struct nt_catalog *catalog = &run->catalog;
    const nt_string string = nt_catalog_intern(catalog, name);
    *NT_VEC_PUSH(&catalog->contexts) =
        (struct nt_context){.region = (uint32_t)catalog->regions.count, .parent = parent};
    *NT_VEC_PUSH(&catalog->regions) = (struct nt_region){.role = role,
                                                         .kind = string,
                                                         .frame = frame,
                                                         .name = string,
                                                         .place = catalog->frames.items[frame].place};
    return (uint32_t)catalog->contexts.count - 1;
}

void nt_memory_run_add(struct nt_memory_run *run, uint32_t thread, size_t times, struct nt_sample sample)
{
    sample.weight = sample.weight ? sample.weight : 1;
    sample.time += NT_RUN_START;
    if (sample.address || sample.object)
        sample.flags |= NT_ACCESS_ADDRESSED;
    run->catalog.threads.items[thread].touches += sample.touch ? times : 0;
    while (times-- > 0)
        *NT_VEC_PUSH(&run->samples) = (struct nt_thread_sample){thread, sample};
}

void nt_memory_run_filter(struct nt_memory_run *run, enum nt_view view, const char *pattern)
{
    run->patterns[view] = pattern;
    run->query.filter.patterns[view] = (struct nt_patterns){&run->patterns[view], pattern ? 1 : 0};
}

static bool read_samples(void *state, uint32_t thread, nt_sample_visitor *visit, void *context,
                         struct nt_error *error)
{
    const struct nt_memory_run *run = state;
    NT_VEC_EACH (item, &run->samples)
        if (item->thread == thread)
            visit(context, &item->sample);
    return run->damaged_thread != thread + 1 || nt_fail(error, "the file is cut");
}

void nt_memory_run_dataset(struct nt_memory_run *run, struct nt_dataset *dataset)
{
    nt_dataset_init(dataset, &run->catalog, (struct nt_sample_source){read_samples, run});
}

/** Without @p write, as text. */
static const char *render(struct nt_memory_run *run, const char *views,
                          void (*write)(const struct nt_report *, FILE *), size_t width, size_t top)
{
    struct nt_grouping grouping;
    NT_REQUIRE(!views || nt_grouping_parse(views, &grouping, NULL));
    struct nt_query query = run->query;
    query.groupings = views ? &grouping : nt_summary_groupings;
    query.grouping_count = views ? 1 : NT_SUMMARY_TABLE_COUNT;
    struct nt_dataset dataset;
    nt_memory_run_dataset(run, &dataset);
    struct nt_result *result = nt_query_run(&dataset, &query, &run->error);
    free(run->output);
    run->output = NULL;
    if (result) {
        size_t size;
        FILE *out = open_memstream(&run->output, &size);
        const struct nt_report report = {result, !views, top, "numatrace report out"};
        if (write)
            write(&report, out);
        else
            nt_report_write_text(&report, &(struct nt_terminal){.out = out, .width = width});
        fclose(out);
    }
    nt_result_destroy(result);
    nt_dataset_deinit(&dataset);
    return run->output;
}

json_t *nt_memory_run_json(struct nt_memory_run *run, const char *views)
{
    const char *text = render(run, views, nt_report_write_json, 0, 1);
    json_decref(run->parsed);
    run->parsed = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
    NT_REQUIRE(!text || run->parsed);
    return run->parsed;
}

const char *nt_memory_run_csv(struct nt_memory_run *run, const char *views)
{
    return render(run, views, nt_report_write_csv, 0, 1);
}

const char *nt_memory_run_text(struct nt_memory_run *run, const char *views, size_t width, size_t top)
{
    return render(run, views, NULL, width, top);
}

static void append_value(char **text, const json_t *value, const char *path)
{
    char *keys = nt_text_copy(path);
    for (char *rest = keys, *key; (key = strsep(&rest, "."));)
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
    char *dump = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(4)) : NULL;
    for (char *quote = dump; quote && (quote = strchr(quote, '"'));)
        *quote = '\'';
    nt_text_append(text, "%s%s", *text ? " " : "", dump ? dump : "absent");
    free(dump);
    nt_free(keys);
}

static void check(bool holds, const char *found, const char *expected, int line)
{
    if (!holds)
        printf("\nline %d: expected %s\n   found %s\n", line, expected, found);
    CU_assertImplementation(holds, (unsigned)line, expected, "the test", "", CU_FALSE);
}

void nt_check_rows(const json_t *report, const char *path, const char *expected, int line)
{
    const json_t *rows = json_object_get(report, "rows");
    char *found = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        append_value(&found, json_array_get(rows, i), path);
    check(rows && strcmp(found ? found : "", expected) == 0, found ? found : "no rows", expected, line);
    nt_free(found);
}

void nt_check_value(const json_t *report, const char *path, const char *expected, int line)
{
    char *found = NULL;
    append_value(&found, report, path);
    check(found && strcmp(found, expected) == 0, found, expected, line);
    nt_free(found);
}

void nt_check_contains(const char *text, const char *part, int line)
{
    check(text && strstr(text, part), text ? text : "nothing", part, line);
}
