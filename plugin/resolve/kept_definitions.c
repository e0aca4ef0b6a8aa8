#include "resolve/kept_definitions.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

bool nt_kept_definitions_add(struct nt_kept_definitions *kept, const struct nt_record_header *record)
{
    struct nt_kept_definition *entry = NT_VEC_PUSH(&kept->entries);
    if (!entry)
        return false;
    memcpy(entry, record, NT_MIN((size_t)record->size, offsetof(struct nt_kept_definition, used)));
    entry->used = true;
    kept->added_since_sweep++;
    return true;
}

static int compare_with_id(const void *id, const void *entry)
{
    return NT_COMPARE(*(const uint32_t *)id, ((const struct nt_kept_definition *)entry)->header.subject);
}

struct nt_kept_definition *nt_kept_definitions_find(const struct nt_kept_definitions *kept, uint32_t id)
{
    if (id == 0 || kept->entries.count == 0)
        return NULL;
    return bsearch(&id, kept->entries.items, kept->entries.count, sizeof *kept->entries.items,
                   compare_with_id);
}

void nt_kept_definitions_use(struct nt_kept_definitions *kept, uint32_t id)
{
    struct nt_kept_definition *entry = nt_kept_definitions_find(kept, id);
    if (entry)
        entry->used = true;
}

void nt_kept_definitions_pin(struct nt_kept_definitions *kept, uint32_t id)
{
    struct nt_kept_definition *entry = nt_kept_definitions_find(kept, id);
    if (entry)
        entry->pinned = true;
}

static bool is_needed(const struct nt_kept_definition *entry)
{
    return entry->used || entry->pinned;
}

void nt_kept_definitions_sweep(struct nt_kept_definitions *kept)
{
    /* Backwards, since a caller is defined before the frames that it calls. */
    for (size_t i = kept->entries.count; i-- > 0;) {
        const struct nt_kept_definition *entry = &kept->entries.items[i];
        if (entry->header.tag == NT_RECORD_FRAME && is_needed(entry))
            nt_kept_definitions_use(kept, entry->frame.caller);
    }
    size_t count = 0;
    NT_VEC_EACH (entry, &kept->entries) {
        if (is_needed(entry)) {
            entry->used = false;
            kept->entries.items[count++] = *entry;
        }
    }
    kept->entries.count = count;
    kept->added_since_sweep = 0;
}
