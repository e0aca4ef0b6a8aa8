/** The parts of a report as JSON. Each result is a new reference. Every key here is promised for ever. */
#ifndef NT_RENDER_JSON_VALUES_H
#define NT_RENDER_JSON_VALUES_H

#include "query/query.h"

#include <jansson.h>

#define NT_JSON_FLAGS (JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

/** Takes @p value over. */
static inline void nt_json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

json_t *nt_json_count(uint64_t count);
json_t *nt_json_seconds(double nanoseconds);
/** Null for NULL and "". Bytes that are not UTF-8 read `\xNN`. */
json_t *nt_json_text(const char *text);
/** Null for NT_NO_NODE. */
json_t *nt_json_node(uint64_t node);
/** Each key's part of the total. */
json_t *nt_json_shares(const struct nt_histogram *histogram);
/** Innermost first. A @p call_path leaves out the callers that are not the user's. */
json_t *nt_json_stack(const struct nt_catalog *catalog, struct nt_spot spot, bool call_path);

/** Adds the keys that every row has, but for `name`. */
void nt_json_add_measure(json_t *object, const struct nt_result *result, const struct nt_measure *measure,
                         double share);
/** Adds the keys of the object view. */
void nt_json_add_object(json_t *row, const struct nt_result *result, uint64_t label);

json_t *nt_json_row(const struct nt_result *result, const struct nt_table *table, const struct nt_row *row);
json_t *nt_json_run(const struct nt_result *result);

#endif
