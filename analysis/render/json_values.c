#include "render/json_values.h"

#include "base/text.h"

#include <inttypes.h>

json_t *nt_json_count(uint64_t count)
{
    return json_integer((json_int_t)NT_MIN(count, (uint64_t)INT64_MAX));
}

json_t *nt_json_seconds(double nanoseconds)
{
    return json_real(nanoseconds / 1e9);
}

json_t *nt_json_text(const char *text)
{
    if (!text || !*text)
        return json_null();
    char *valid = nt_text_to_utf8(text);
    json_t *value = json_string(valid);
    nt_free(valid);
    return value;
}

json_t *nt_json_node(uint64_t node)
{
    return node == NT_NO_NODE ? json_null() : nt_json_count(node);
}

static void set_numbered(json_t *object, uint64_t number, json_t *value)
{
    char key[sizeof "18446744073709551615"];
    snprintf(key, sizeof key, "%" PRIu64, number);
    nt_json_set(object, key, value);
}

json_t *nt_json_shares(const struct nt_histogram *histogram)
{
    json_t *shares = json_object();
    NT_VEC_EACH (bin, &histogram->bins)
        set_numbered(shares, bin->key, json_real(nt_fraction(bin->amount, histogram->total)));
    return shares;
}

json_t *nt_json_stack(const struct nt_catalog *catalog, struct nt_spot spot, bool call_path)
{
    json_t *stack = json_array();
    for (; spot.frame; spot = call_path ? nt_call_path_next(catalog, spot) : nt_spot_caller(catalog, spot)) {
        const bool has_line = nt_place_has_line(nt_spot_place(catalog, spot));
        char *place = has_line ? nt_spot_text(catalog, spot) : nt_spot_address(catalog, spot);
        json_t *step = json_object();
        nt_json_set(step, "function", nt_json_text(nt_spot_function(catalog, spot)));
        nt_json_set(step, "place", nt_json_text(place));
        json_array_append_new(stack, step);
        nt_free(place);
    }
    return stack;
}

static json_t *latency_of(const struct nt_latency *latency, const struct nt_latency *whole)
{
    const bool known = latency->samples > 0;
    json_t *object = json_object();
    nt_json_set(object, "samples", nt_json_count(latency->samples));
    nt_json_set(object, "mean", known ? json_real(nt_latency_mean(latency)) : json_null());
    nt_json_set(object, "p50", known ? nt_json_count(nt_latency_percentile(latency, 50)) : json_null());
    nt_json_set(object, "p90", known ? nt_json_count(nt_latency_percentile(latency, 90)) : json_null());
    nt_json_set(object, "p99", known ? nt_json_count(nt_latency_percentile(latency, 99)) : json_null());
    nt_json_set(object, "max", known ? nt_json_count(latency->longest) : json_null());
    nt_json_set(object, "share", known ? json_real(nt_latency_share(latency, whole)) : json_null());
    return object;
}

static void add_hardware(json_t *object, const struct nt_measure *measure, const struct nt_measure *total)
{
    const bool told = total->levels.total > 0 || total->modified > 0 || total->tlb_misses > 0;
    json_t *levels = json_object();
    NT_VEC_EACH (bin, &measure->levels.bins)
        nt_json_set(levels, nt_level_name(bin->key),
                    json_real(nt_fraction(bin->amount, measure->addressed_weight)));
    nt_json_set(object, "levels", levels);
    nt_json_set(object, "modified_share",
                told ? json_real(nt_fraction(measure->modified, measure->addressed_weight)) : json_null());
    nt_json_set(object, "tlb_miss_share",
                told ? json_real(nt_fraction(measure->tlb_misses, measure->addressed_weight)) : json_null());
    nt_json_set(object, "latency", latency_of(&measure->latency, &total->latency));
}

void nt_json_add_measure(json_t *object, const struct nt_result *result, const struct nt_measure *measure,
                         double share)
{
    json_t *nodes = json_object(), *localities = json_object(), *memory = json_object();
    NT_VEC_EACH (bin, &measure->nodes.bins)
        set_numbered(nodes, bin->key, nt_json_count(bin->amount));
    for (enum nt_locality locality = 0; locality < NT_LOCALITY_COUNT; locality++)
        nt_json_set(localities, nt_locality_name(locality),
                    json_real(nt_measure_locality(measure, locality)));
    NT_VEC_EACH (bin, &measure->memory.bins)
        nt_json_set(memory, nt_interner_get(&result->memory_kinds, (uint32_t)bin->key),
                    json_real(nt_fraction(bin->amount, measure->addressed_weight)));

    nt_json_set(object, "samples", nt_json_count(measure->samples));
    nt_json_set(object, "share", json_real(share));
    nt_json_set(object, "addressed", nt_json_count(measure->addressed));
    nt_json_set(object, "weight", nt_json_count(measure->weight));
    nt_json_set(object, "addressed_weight", nt_json_count(measure->addressed_weight));
    nt_json_set(object, "nodes", nodes);
    nt_json_set(object, "locality", localities);
    nt_json_set(object, "other_socket",
                json_real(nt_fraction(measure->other_socket, measure->addressed_weight)));
    nt_json_set(object, "memory", memory);
    nt_json_set(object, "mpi_share", json_real(nt_fraction(measure->mpi, measure->weight)));
    nt_json_set(object, "openmp_wait_share", json_real(nt_fraction(measure->openmp_wait, measure->weight)));
    nt_json_set(object, "store_share", json_real(nt_fraction(measure->stores, measure->addressed_weight)));
    nt_json_set(object, "moved_samples", nt_json_count(measure->moved));
    add_hardware(object, measure, &result->total);
}
