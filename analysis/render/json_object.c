/* The keys of the object view. */
#include "render/json_values.h"

static json_t *largest_key(const struct nt_histogram *histogram)
{
    const struct nt_bin *largest = nt_histogram_largest(histogram);
    return largest ? nt_json_count(largest->key) : json_null();
}

static json_t *placement_of(const struct nt_labels *labels, const struct nt_object_facts *facts)
{
    static const char *const origins[] = {[NT_PLACEMENT_UNKNOWN] = "unknown",
                                          [NT_PLACEMENT_FIRST_TOUCH] = "first-touch",
                                          [NT_PLACEMENT_INHERITED] = "inherited"};
    const struct nt_touches *touches = &facts->touches;
    const uint32_t line = facts->first_touch;
    const uint64_t line_bytes = nt_histogram_amount(&touches->lines, line);
    json_t *placement = json_object();
    nt_json_set(placement, "origin", json_string(origins[facts->placement]));
    nt_json_set(placement, "function",
                nt_json_text(line ? nt_spot_function(labels->catalog, nt_label(labels, line)->spot) : NULL));
    nt_json_set(placement, "line_share", json_real(nt_fraction(line_bytes, touches->lines.total)));
    nt_json_set(placement, "thread", largest_key(&touches->threads));
    nt_json_set(placement, "node", largest_key(&touches->nodes));
    nt_json_set(placement, "page_size", largest_key(&touches->page_sizes));
    nt_json_set(placement, "threads", nt_json_shares(&touches->threads));
    nt_json_set(placement, "nodes", nt_json_shares(&touches->nodes));
    nt_json_set(placement, "touched_bytes", nt_json_count(touches->lines.total));
    nt_json_set(placement, "faults", nt_json_count(touches->faults));
    nt_json_set(placement, "refaults", nt_json_count(facts->refaults));
    nt_json_set(placement, "estimated", json_boolean(touches->estimated));
    return placement;
}

void nt_json_add_object(json_t *row, const struct nt_result *result, uint64_t label)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_label *named = nt_label(&result->labels, label);
    const struct nt_object *object = &catalog->objects.items[named->row];
    const struct nt_object_facts *facts = nt_object_table_find(&result->objects, label);
    nt_json_set(row, "object", nt_json_text(named->name));
    nt_json_set(row, "object_id", nt_json_count(named->row));
    nt_json_set(row, "kind", json_string(nt_object_kind_name(object)));
    nt_json_set(row, "bytes", nt_json_count(facts->peak_bytes));
    nt_json_set(row, "site", nt_json_text(named->place));
    nt_json_set(
        row, "first_touch",
        nt_json_text(facts->has_users_line ? nt_label(&result->labels, facts->first_touch)->name : NULL));
    nt_json_set(row, "site_function", nt_json_text(nt_spot_function(catalog, named->spot)));
    nt_json_set(row, "via", nt_json_text(named->via));
    nt_json_set(row, "allocator", nt_json_text(nt_allocator_name(object->allocator)));
    nt_json_set(row, "bytes_all_ranks", nt_json_count(facts->summed_bytes));
    nt_json_set(row, "bytes_estimated", json_boolean(facts->estimated));
    nt_json_set(row, "allocations", nt_json_count(facts->allocations));
    nt_json_set(row, "lifetime_seconds", facts->allocations ? nt_json_seconds(facts->lifetime) : json_null());
    nt_json_set(row, "placement", placement_of(&result->labels, facts));
    nt_json_set(row, "allocation_stack",
                nt_json_stack(catalog, nt_spot_innermost(catalog, object->frame), false));
}
