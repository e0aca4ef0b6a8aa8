#include "resolve/mappings.h"

static const char *keep_text(struct nt_mappings *mappings, const char *text)
{
    return nt_interner_get(&mappings->texts, nt_interner_add_text(&mappings->texts, text));
}

bool nt_mappings_add(struct nt_mappings *mappings, const struct nt_mapping *mapping)
{
    struct nt_mapping copy = *mapping;
    copy.name = keep_text(mappings, mapping->name);
    copy.build_id = keep_text(mappings, mapping->build_id);
    const struct nt_range range = {
        .start = copy.start, .end = copy.end, .owner = (uint32_t)mappings->list.count};
    nt_ranges_cut(&mappings->ranges, range.start, range.end, NULL, NULL);
    return range.start < range.end && NT_VEC_APPEND(&mappings->list, copy) &&
           nt_ranges_add(&mappings->ranges, &range);
}

struct nt_mapping *nt_mappings_find(const struct nt_mappings *mappings, uint64_t address)
{
    const struct nt_range *range = nt_ranges_find(&mappings->ranges, address);
    return range ? &mappings->list.items[range->owner] : NULL;
}

uint32_t nt_mappings_module(struct nt_mapping *mapping, struct nt_recorder *recorder)
{
    if (!mapping->module) {
        struct nt_module_record record = {
            .kind = mapping->module_kind, .file_size = mapping->file_size, .modified = mapping->modified};
        record.path = nt_recorder_string(recorder, mapping->name);
        record.build_id = nt_recorder_string(recorder, mapping->build_id);
        mapping->module = NT_RECORDER_DEFINE(recorder, NT_RECORD_MODULE, &record);
    }
    return mapping->module;
}

nt_code nt_mappings_code(const struct nt_mappings *mappings, struct nt_recorder *recorder, uint64_t ip,
                         const char *perf_map)
{
    struct nt_mapping *mapping = nt_mappings_find(mappings, ip);
    if (!mapping || (mapping->kind != NT_MAPPING_MODULE && !mapping->executable))
        return nt_code_make(0, ip);
    if (mapping->kind != NT_MAPPING_MODULE && !mapping->module) {
        struct nt_mapping generated = {.name = perf_map, .module_kind = NT_MODULE_GENERATED};
        mapping->module = nt_mappings_module(&generated, recorder);
    }
    const uint32_t module = nt_mappings_module(mapping, recorder);
    return module <= NT_CODE_MOST_MODULES ? nt_code_make(module, ip - mapping->bias) : nt_code_make(0, ip);
}

void nt_mappings_free(struct nt_mappings *mappings)
{
    nt_ranges_free(&mappings->ranges);
    NT_VEC_FREE(&mappings->list);
    nt_interner_free(&mappings->texts);
}
