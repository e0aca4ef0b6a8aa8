/* A row of any view. The views' keys do not clash, so crossed views have those of each. */
#include "base/text.h"
#include "render/json_values.h"

static void set_string(json_t *row, const char *key, const struct nt_catalog *catalog, nt_string string)
{
    nt_json_set(row, key, nt_json_text(nt_catalog_text(catalog, string)));
}

static void add_code(json_t *row, const struct nt_catalog *catalog, const struct nt_label *label)
{
    nt_json_set(row, "function", nt_json_text(nt_spot_function(catalog, label->spot)));
    nt_json_set(row, "module", nt_json_text(nt_spot_module(catalog, label->spot)));
}

static void add_line(json_t *row, const struct nt_catalog *catalog, const struct nt_label *label)
{
    const struct nt_place *place = nt_spot_place(catalog, label->spot);
    nt_json_set(row, "line", nt_json_text(label->name));
    set_string(row, "file", catalog, place->file);
    nt_json_set(row, "line_number", nt_place_has_line(place) ? nt_json_count(place->line) : json_null());
    add_code(row, catalog, label);
}

static void add_region(json_t *row, const struct nt_catalog *catalog, const struct nt_label *label)
{
    nt_json_set(row, "region", nt_json_text(label->name));
    set_string(row, "region_kind", catalog, catalog->regions.items[label->row].kind);
    nt_json_set(row, "region_place", nt_json_text(label->place));
}

static void add_thread(json_t *row, const struct nt_catalog *catalog, uint64_t key)
{
    const struct nt_thread *thread = &catalog->threads.items[key];
    const struct nt_process *process = nt_thread_process(catalog, key);
    nt_json_set(row, "rank", nt_json_count(process->rank));
    nt_json_set(row, "thread", nt_json_count(thread->index));
    nt_json_set(row, "thread_kind", json_string(nt_thread_kind_name(thread->kind)));
    nt_json_set(row, "tid", nt_json_count(thread->tid));
    set_string(row, "affinity", catalog, thread->affinity);
    set_string(row, "host", catalog, catalog->hosts.items[process->host].name);
}

static void add_rank(json_t *row, const struct nt_catalog *catalog, const struct nt_process *process)
{
    nt_json_set(row, "rank", nt_json_count(process->rank));
    set_string(row, "host", catalog, catalog->hosts.items[process->host].name);
    nt_json_set(row, "pid", nt_json_count(process->pid));
    set_string(row, "program", catalog, process->program);
    nt_json_set(row, "auxiliary", json_boolean(process->auxiliary));
    nt_json_set(row, "ending", json_string(nt_ending_term(process->ending).key));
}

static void add_cpu(json_t *row, const struct nt_dataset *dataset, uint64_t key)
{
    const uint32_t host = nt_cpu_key_host(key), cpu = nt_cpu_key_cpu(key);
    nt_json_set(row, "cpu", cpu == NT_NO_CPU ? json_null() : nt_json_count(cpu));
    nt_json_set(row, "cpu_node", nt_json_node(nt_machine_cpu_node(dataset->host_machines.items[host], cpu)));
    set_string(row, "host", dataset->catalog, dataset->catalog->hosts.items[host].name);
}

static void add_part(json_t *row, uint64_t part, uint32_t parts)
{
    const bool known = part != NT_NO_PART;
    nt_json_set(row, "part", known ? nt_json_count(part) : json_null());
    nt_json_set(row, "part_start", known ? json_real(nt_fraction(part, parts)) : json_null());
    nt_json_set(row, "part_end", known ? json_real(nt_fraction(part + 1, parts)) : json_null());
}

static void add_labelled(json_t *row, const struct nt_result *result, enum nt_view view, uint64_t key)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_label *label = nt_label(&result->labels, key);
    if (view == NT_VIEW_OBJECT)
        nt_json_add_object(row, result, key);
    else if (view == NT_VIEW_REGION)
        add_region(row, catalog, label);
    else if (view == NT_VIEW_LINE)
        add_line(row, catalog, label);
    else
        add_code(row, catalog, label);
    if (view == NT_VIEW_CALLERS)
        nt_json_set(row, "call_stack", nt_json_stack(catalog, label->spot, true));
}

static void add_view(json_t *row, const struct nt_result *result, enum nt_view view, uint64_t key)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    switch (view) {
    case NT_VIEW_THREAD:
        add_thread(row, catalog, key);
        break;
    case NT_VIEW_RANK:
        add_rank(row, catalog, &catalog->processes.items[key]);
        break;
    case NT_VIEW_CPU:
        add_cpu(row, result->dataset, key);
        break;
    case NT_VIEW_NODE:
        nt_json_set(row, "node", nt_json_node(key));
        break;
    case NT_VIEW_CPU_NODE:
        nt_json_set(row, "cpu_node", nt_json_node(key));
        break;
    case NT_VIEW_LEVEL:
        nt_json_set(row, "level", json_string(nt_level_name(key)));
        break;
    case NT_VIEW_OFFSET:
        add_part(row, key, result->query->parts);
        break;
    default:
        add_labelled(row, result, view, key);
    }
}

static json_t *name_of(const struct nt_result *result, const struct nt_table *table, const struct nt_row *row)
{
    char *name = NULL;
    for (size_t i = 0; i < table->grouping.count; i++) {
        char *part =
            nt_key_name(&result->labels, table->grouping.views[i], row->keys[i], result->query->parts);
        nt_text_append(&name, "%s%s", i ? " | " : "", part);
        nt_free(part);
    }
    json_t *value = nt_json_text(name);
    nt_free(name);
    return value;
}

json_t *nt_json_row(const struct nt_result *result, const struct nt_table *table, const struct nt_row *row)
{
    json_t *object = json_object();
    nt_json_set(object, "name", name_of(result, table, row));
    nt_json_add_measure(object, result, &row->measure, nt_row_share(table, row));
    for (size_t i = 0; i < table->grouping.count; i++)
        add_view(object, result, table->grouping.views[i], row->keys[i]);
    if (table->has_visits) {
        nt_json_set(object, "visits", nt_json_count(row->activity.visits));
        nt_json_set(object, "seconds", nt_json_seconds((double)row->activity.duration));
    }
    if (table->has_usage) {
        nt_json_set(object, "faults", nt_json_count(row->activity.faults));
        nt_json_set(object, "system_seconds", nt_json_seconds((double)row->activity.system_time));
    }
    if (table->has_parts)
        nt_json_set(object, "used_by", nt_json_shares(&row->users));
    if (table->has_parts && table->grouping.count == 1)
        nt_json_set(object, "first_touched_by", nt_json_shares(&row->touchers));
    return object;
}
