/* Rows, findings and warnings come from the code that writes them for `report` and `advise`. */
#include "html/facts.h"

#include "base/text.h"
#include "numatrace.h"
#include "render/advice.h"
#include "render/json_values.h"
#include "render/remarks.h"

#include <string.h>

enum {
    MOST_OBJECTS_OF_FINDING = 50,
    MOST_NOTES = 50
};

struct subject {
    const struct nt_result *result;
    const struct nt_catalog *catalog;
    const struct nt_listing *listing;
    struct nt_excerpts excerpts;
};

static json_t *source_of(struct subject *subject, uint64_t label)
{
    const struct nt_spot spot = label ? nt_label(&subject->result->labels, label)->spot : (struct nt_spot){0};
    return nt_excerpts_add(&subject->excerpts, subject->catalog, spot);
}

/** A finding gives its line as text. */
static json_t *source_at(struct subject *subject, const char *where)
{
    const struct nt_catalog *catalog = subject->catalog;
    for (uint32_t frame = 1; where && frame < catalog->frames.count; frame++) {
        for (struct nt_spot spot = nt_spot_innermost(catalog, frame); spot.frame == frame;
             spot = nt_spot_caller(catalog, spot)) {
            char *text = nt_spot_text(catalog, spot);
            const bool same = strcmp(text, where) == 0;
            nt_free(text);
            if (same)
                return nt_excerpts_add(&subject->excerpts, catalog, spot);
        }
    }
    return json_null();
}

static json_t *advice_of(struct subject *subject, const struct nt_advice *advice)
{
    json_t *all = nt_json_advice(advice);
    json_object_del(all, "run");
    nt_json_set(all, "in_doubt", json_boolean(advice->in_doubt));
    nt_json_set(all, "conclusive", json_boolean(advice->conclusive));
    for (size_t i = 0; i < advice->findings.count; i++) {
        const struct nt_advice_finding *finding = &advice->findings.items[i];
        json_t *entry = json_array_get(json_object_get(all, "findings"), i);
        json_t *objects = json_object_get(entry, "objects"), *ids = json_array();
        NT_VEC_EACH (object, &finding->objects)
            json_array_append_new(ids, nt_json_count(object->object));
        while (json_array_size(objects) > MOST_OBJECTS_OF_FINDING)
            json_array_remove(objects, json_array_size(objects) - 1);
        nt_json_set(entry, "object_ids", ids);
        nt_json_set(entry, "source", source_at(subject, finding->where));
    }
    return all;
}

static json_t *objects_of(struct subject *subject, const struct nt_plotted *plotted)
{
    const struct nt_listed *listed = &subject->listing->objects;
    json_t *objects = json_array();
    for (uint32_t i = 0; i < listed->count; i++) {
        const struct nt_row *row = &listed->table->rows.items[i];
        const struct nt_object_facts *facts = nt_object_table_find(&subject->result->objects, row->keys[0]);
        json_t *object = nt_json_row(subject->result, listed->table, row);
        nt_json_set(object, "site_source", source_of(subject, row->keys[0]));
        nt_json_set(object, "touch_source",
                    source_of(subject, facts->has_users_line ? facts->first_touch : 0));
        nt_json_set(object, "plotted_share", json_real(plotted[i].chance));
        nt_json_set(object, "smallest_block", nt_json_count(plotted[i].smallest_block));
        nt_json_set(object, "largest_block", nt_json_count(plotted[i].largest_block));
        json_array_append_new(objects, object);
    }
    return objects;
}

static const char *family_of(const struct subject *subject, const struct nt_row *row)
{
    const struct nt_label *label = nt_label(&subject->result->labels, row->keys[0]);
    const uint32_t role = subject->catalog->regions.items[label->row].role;
    if (nt_role_is_mpi(role) || (!label->row && row->measure.mpi > 0))
        return "mpi";
    return nt_role_is_openmp_wait(role) ? "wait" : label->row ? "work" : "outside";
}

static json_t *regions_of(const struct subject *subject)
{
    const struct nt_listed *listed = &subject->listing->regions;
    json_t *regions = json_array();
    for (uint32_t i = 0; i < listed->count; i++) {
        const struct nt_row *row = &listed->table->rows.items[i];
        json_t *region = nt_json_row(subject->result, listed->table, row);
        nt_json_set(region, "family", json_string(family_of(subject, row)));
        json_array_append_new(regions, region);
    }
    return regions;
}

static json_t *lines_of(struct subject *subject)
{
    const struct nt_listed *listed = &subject->listing->lines;
    json_t *lines = json_array();
    for (uint32_t i = 0; i < listed->count; i++) {
        const uint64_t key = listed->table->rows.items[i].keys[0];
        const struct nt_label *label = nt_label(&subject->result->labels, key);
        json_array_append_new(lines,
                              json_pack("{s:o, s:o, s:o, s:o}", "name", nt_json_text(label->name), "function",
                                        nt_json_text(nt_spot_function(subject->catalog, label->spot)),
                                        "module", nt_json_text(nt_spot_module(subject->catalog, label->spot)),
                                        "source", source_of(subject, key)));
    }
    return lines;
}

static json_t *nodes_of(const struct nt_machine *machine)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    json_t *all = json_array();
    for (const struct nt_node *node = nodes; node < nodes + count; node++) {
        uint64_t cpus = 0;
        for (uint32_t cpu = 0; cpu < nt_machine_cpu_count(machine); cpu++)
            cpus += nt_machine_cpu_node(machine, cpu) == node->number;
        json_array_append_new(all,
                              json_pack("{s:i, s:b, s:b, s:o, s:o, s:o, s:i}", "number", node->number,
                                        "has_cpus", node->has_cpus, "has_memory", node->has_memory, "cpus",
                                        nt_json_count(cpus), "memory", nt_json_text(node->memory), "bytes",
                                        nt_json_count(node->bytes), "package", node->package));
    }
    return all;
}

static json_t *hosts_of(const struct subject *subject)
{
    json_t *hosts = json_array();
    NT_VEC_EACH (host, &subject->listing->hosts) {
        const char *name = nt_catalog_text(subject->catalog, subject->catalog->hosts.items[*host].name);
        json_array_append_new(
            hosts, json_pack("{s:o, s:o, s:o}", "id", nt_json_count(*host), "name", nt_json_text(name),
                             "nodes", nodes_of(subject->result->dataset->host_machines.items[*host])));
    }
    return hosts;
}

/** The node of all the CPUs in @p affinity, or NT_NO_NODE. */
static uint16_t node_of_affinity(const struct nt_machine *machine, const char *affinity)
{
    uint16_t node = NT_NO_NODE;
    for (unsigned long first, last; nt_text_next_range(&affinity, &first, &last);) {
        for (unsigned long cpu = first; cpu <= last && cpu < nt_machine_cpu_count(machine); cpu++) {
            const uint16_t own = nt_machine_cpu_node(machine, (uint32_t)cpu);
            if (node != NT_NO_NODE && own != node)
                return NT_NO_NODE;
            node = own;
        }
    }
    return node;
}

static json_t *threads_of(const struct subject *subject)
{
    json_t *threads = json_array();
    NT_VEC_EACH (row, &subject->listing->threads) {
        const struct nt_thread *thread = &subject->catalog->threads.items[*row];
        const struct nt_process *process = nt_thread_process(subject->catalog, *row);
        const char *affinity = nt_catalog_text(subject->catalog, thread->affinity);
        const uint16_t node =
            node_of_affinity(nt_process_machine(subject->result->dataset, thread->process), affinity);
        json_array_append_new(
            threads, json_pack("{s:o, s:o, s:o, s:o, s:i}", "host", nt_json_count(process->host), "rank",
                               nt_json_count(process->rank), "thread", nt_json_count(thread->index),
                               "affinity", nt_json_text(affinity), "bound_node", node));
    }
    return threads;
}

static json_t *ranks_of(const struct nt_catalog *catalog)
{
    json_t *ranks = json_array();
    NT_VEC_EACH (process, &catalog->processes)
        json_array_append_new(ranks, nt_json_count(process->rank));
    return ranks;
}

static json_t *lanes_of(const struct subject *subject)
{
    const struct nt_catalog *catalog = subject->catalog;
    const struct nt_listing *listing = subject->listing;
    json_t *lanes = json_array();
    for (uint32_t first = 0, end = 0; first < catalog->threads.count; first = end) {
        while (end < catalog->threads.count &&
               nt_listing_lane(listing, catalog, end) == nt_listing_lane(listing, catalog, first))
            end++;
        json_t *lane = json_object();
        nt_json_set(lane, "first_rank", nt_json_count(nt_thread_process(catalog, first)->rank));
        nt_json_set(lane, "last_rank", nt_json_count(nt_thread_process(catalog, end - 1)->rank));
        nt_json_set(lane, "thread",
                    listing->ranks_per_lane ? json_null()
                                            : nt_json_count(catalog->threads.items[first].index));
        nt_json_set(lane, "threads", nt_json_count(end - first));
        json_array_append_new(lanes, lane);
    }
    return lanes;
}

static json_t *levels_of(void)
{
    json_t *levels = json_array();
    for (uint64_t level = 0; level < NT_LEVEL_COUNT; level++)
        json_array_append_new(levels, json_pack("{s:s, s:o}", "name", nt_level_name(level), "distance",
                                                nt_json_count(nt_level_distance(level))));
    return levels;
}

static json_t *remarks_of(const struct nt_result *result)
{
    nt_remarks remarks = {0};
    nt_remarks_add_gaps(&remarks, result);
    nt_remarks_add_quality(&remarks, result, MOST_NOTES);
    json_t *all = json_array();
    NT_VEC_EACH (remark, &remarks)
        json_array_append_new(all, json_pack("{s:s, s:b, s:o}", "label", nt_remark_label(remark->kind),
                                             "warns", remark->kind == NT_REMARK_WARNING, "text",
                                             nt_json_text(remark->text)));
    nt_remarks_free(&remarks);
    return all;
}

static json_t *counts_of(const struct nt_listing *listing)
{
    return json_pack("{s:o, s:o, s:o}", "objects", nt_json_count(listing->objects.table->rows.count),
                     "regions", nt_json_count(listing->regions.table->rows.count), "lines",
                     nt_json_count(listing->lines.table->rows.count));
}

json_t *nt_page_facts(const struct nt_page_request *request, const struct nt_result *result,
                      const struct nt_listing *listing, const struct nt_page_sums *sums)
{
    struct subject subject = {.result = result, .catalog = result->dataset->catalog, .listing = listing};
    json_t *facts = json_object(), *total = json_object();
    nt_json_add_measure(total, result, &result->total, 1);
    nt_json_set(facts, "version", json_string(NUMATRACE_VERSION));
    nt_json_set(facts, "run", nt_json_run(result));
    nt_json_set(facts, "started", nt_json_seconds((double)subject.catalog->run.wall_start));
    nt_json_set(facts, "from_digests", json_boolean(!request->archive));
    nt_json_set(facts, "total", total);
    nt_json_set(facts, "remarks", remarks_of(result));
    /* In this order, the files that matter most are the first to get room for their text. */
    nt_json_set(facts, "advice", advice_of(&subject, request->advice));
    nt_json_set(facts, "lines", lines_of(&subject));
    nt_json_set(facts, "objects", objects_of(&subject, sums->objects));
    nt_json_set(facts, "files", nt_excerpts_read(&subject.excerpts, subject.catalog, &request->sources));
    nt_json_set(facts, "regions", regions_of(&subject));
    nt_json_set(facts, "nestings", nt_nestings_encode(&sums->nestings));
    nt_json_set(facts, "all", counts_of(listing));
    nt_json_set(facts, "hosts", hosts_of(&subject));
    nt_json_set(facts, "threads", threads_of(&subject));
    nt_json_set(facts, "ranks", ranks_of(subject.catalog));
    nt_json_set(facts, "lanes", lanes_of(&subject));
    nt_json_set(facts, "levels", levels_of());
    nt_excerpts_free(&subject.excerpts);
    return facts;
}
