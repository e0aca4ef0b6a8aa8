#include "resolve/digest.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "base/page.h"
#include "format/journal_reader.h"
#include "resolve/order.h"

#include <string.h>

void nt_digest_set_size(struct nt_digest *digest, size_t samples)
{
    digest->pools[NT_POOL_SAMPLES].capacity = samples;
    digest->pools[NT_POOL_FIRST_TOUCHES].capacity = samples / 2;
    digest->pools[NT_POOL_REFAULTS].capacity = samples / 8;
}

void nt_digest_free(struct nt_digest *digest)
{
    NT_VEC_FREE(&digest->facts);
    nt_map_free(&digest->positions);
    NT_VEC_EACH (visits, &digest->open)
        NT_VEC_FREE(visits);
    NT_VEC_FREE(&digest->open);
    for (size_t pool = 0; pool < NT_POOL_COUNT; pool++)
        nt_subsample_free(&digest->pools[pool]);
    NT_VEC_FREE(&digest->frames.entries);
    NT_VEC_FREE(&digest->blocks.entries);
}

/* Taking records in */

/** The kept record with the tag, subject and size of @p header and with @p detail; zeroed if it is new. */
static void *fact_like(struct nt_digest *digest, struct nt_record_header header, uint64_t detail)
{
    uint64_t *position =
        nt_map_insert(&digest->positions, nt_hash_add(nt_hash_bytes(&header, sizeof header), detail));
    if (position && !*position && NT_VEC_EXTEND(&digest->facts, header.size))
        *position = digest->facts.count - header.size + 1;
    digest->broken |= !position || !*position;
    return digest->broken ? NULL : memcpy(digest->facts.items + *position - 1, &header, sizeof header);
}

static void keep_last(struct nt_digest *digest, const struct nt_record_header *record, uint64_t detail)
{
    void *kept = fact_like(digest, *record, detail);
    if (kept)
        memcpy(kept, record, record->size);
}

static void add_usage(struct nt_digest *digest, const struct nt_usage_record *usage)
{
    struct nt_usage_record *total = fact_like(digest, usage->header, usage->context);
    if (!total)
        return;
    total->context = usage->context;
    total->faults += usage->faults;
    total->system_time += usage->system_time;
}

static void add_calls(struct nt_digest *digest, uint32_t slot, uint32_t region, uint64_t calls,
                      uint64_t duration)
{
    const struct nt_record_header header = {NT_RECORD_CALL_SUMMARY, sizeof(struct nt_call_summary_record),
                                            slot};
    struct nt_call_summary_record *total = region ? fact_like(digest, header, region) : NULL;
    if (!total)
        return;
    total->region = region;
    total->calls += calls;
    total->duration += duration;
}

static void enter(struct nt_digest *digest, const struct nt_enter_record *record)
{
    const size_t slot = record->header.subject;
    digest->broken |=
        (slot >= digest->open.count && !NT_VEC_EXTEND(&digest->open, slot + 1 - digest->open.count)) ||
        !NT_VEC_APPEND(&digest->open.items[slot], *record);
}

static void leave(struct nt_digest *digest, const struct nt_timed_record *record)
{
    const uint32_t slot = record->header.subject;
    if (slot >= digest->open.count || digest->open.items[slot].count == 0)
        return;
    nt_open_visits *open = &digest->open.items[slot];
    const struct nt_enter_record *entered = &open->items[--open->count];
    add_calls(digest, slot, entered->region, 1, record->time - NT_MIN(entered->time, record->time));
}

/** Touches are drawn by their bytes, or a few huge pages would be lost among many small ones. */
static uint64_t weight_unit(const struct nt_sample_record *sample)
{
    if (sample->header.tag == NT_RECORD_SAMPLE)
        return 1;
    return sample->size ? UINT64_C(1) << (sample->size - 1) : NT_PAGE_SIZE;
}

static void use_definitions_of(struct nt_digest *digest, const struct nt_sample_record *sample)
{
    nt_kept_definitions_use(&digest->frames, sample->frame);
    nt_kept_definitions_use(&digest->blocks, sample->block);
}

static void add_sample(struct nt_digest *digest, const struct nt_sample_record *sample)
{
    use_definitions_of(digest, sample);
    const enum nt_digest_pool touches =
        sample->flags & NT_ACCESS_REFAULT ? NT_POOL_REFAULTS : NT_POOL_FIRST_TOUCHES;
    struct nt_subsample *pool =
        &digest->pools[sample->header.tag == NT_RECORD_SAMPLE ? NT_POOL_SAMPLES : touches];
    if (pool->seen == 0) /* So that the ranks of a job do not all draw alike. */
        pool->random = nt_hash_mix(sample->time);
    struct nt_sample_record weighed = *sample;
    weighed.weight *= weight_unit(sample);
    digest->broken |= !nt_subsample_add(pool, &weighed);
}

static void take_timed(struct nt_digest *digest, const struct nt_record *record)
{
    digest->last_time = NT_MAX(digest->last_time, record->timed.time);
    if (record->header.tag == NT_RECORD_ENTER)
        enter(digest, &record->enter);
    else if (record->header.tag == NT_RECORD_LEAVE)
        leave(digest, &record->timed);
    else if (record->header.tag == NT_RECORD_SAMPLE || record->header.tag == NT_RECORD_TOUCH)
        add_sample(digest, &record->sample);
}

static void take_untimed(struct nt_digest *digest, const struct nt_record *record)
{
    const struct nt_call_summary_record *calls = &record->call_summary;
    switch (record->header.tag) {
    case NT_RECORD_USAGE:
        add_usage(digest, &record->usage);
        break;
    case NT_RECORD_CALL_SUMMARY:
        add_calls(digest, calls->header.subject, calls->region, calls->calls, calls->duration);
        break;
    case NT_RECORD_CLOCK: /* The first and the last. */
        keep_last(digest, &record->header, digest->has_clock);
        digest->has_clock = true;
        break;
    case NT_RECORD_END:
        digest->end = record->end;
        break;
    case NT_RECORD_TALLIES:
        digest->tallies = record->tallies;
        break;
    case NT_RECORD_THREAD:
    case NT_RECORD_SAMPLER:
    case NT_RECORD_OBJECT_USE:
    case NT_RECORD_CALL_GAP:
        keep_last(digest, &record->header, 0);
        break;
    case NT_RECORD_NAMING:
        nt_kept_definitions_pin(&digest->blocks, record->header.subject);
        nt_kept_definitions_pin(&digest->blocks, record->naming.named);
        keep_last(digest, &record->header, nt_hash_bytes(record, record->header.size));
        break;
    case NT_RECORD_CONTROLLER:
        break;
    default: /* Each distinct one. */
        keep_last(digest, &record->header, nt_hash_bytes(record, record->header.size));
    }
}

static void keep_definition(struct nt_digest *digest, struct nt_kept_definitions *kept,
                            const struct nt_record_header *record)
{
    if (nt_kept_definitions_need_sweep(kept)) {
        for (size_t pool = 0; pool < NT_POOL_COUNT; pool++)
            NT_VEC_EACH (stratum, &digest->pools[pool].strata)
                use_definitions_of(digest, &stratum->sample);
        nt_kept_definitions_sweep(kept);
    }
    digest->broken |= !nt_kept_definitions_add(kept, record);
}

static void take_definition(struct nt_digest *digest, const struct nt_record *record)
{
    if (record->header.tag == NT_RECORD_FRAME)
        keep_definition(digest, &digest->frames, &record->header);
    else if (record->header.tag == NT_RECORD_BLOCK)
        keep_definition(digest, &digest->blocks, &record->header);
    else if (record->header.tag == NT_RECORD_OBJECT)
        nt_kept_definitions_pin(&digest->frames, record->object.frame);
    else if (record->header.tag == NT_RECORD_REGION)
        nt_kept_definitions_pin(&digest->frames, record->region.frame);
}

void nt_digest_take(struct nt_digest *digest, const unsigned char *records, size_t size)
{
    for (size_t at = 0; at < size && !digest->broken;) {
        const struct nt_record *record = (const void *)(records + at);
        const unsigned tag = record->header.tag;
        if (tag >= NT_RECORD_ENTER)
            take_timed(digest, record);
        else if (tag < NT_RECORD_STRING || tag >= NT_RECORD_THREAD)
            take_untimed(digest, record);
        else
            take_definition(digest, record);
        at += record->header.size;
    }
}

/* Writing */

struct copier {
    const struct nt_digest *digest;
    const struct nt_recorder *source;
    struct nt_recorder *out;
    struct nt_map ids; /**< From a definition's tag and its id in the source to its id in the digest. */
};

/** As nt_recorder_definition(), but also for what the recorder has forgotten. */
static struct nt_interned find_definition(const struct copier *copier, enum nt_record_tag tag, uint32_t id)
{
    if (tag != NT_RECORD_FRAME && tag != NT_RECORD_BLOCK)
        return nt_recorder_definition(copier->source, tag, id);
    struct nt_kept_definition *kept = nt_kept_definitions_find(
        tag == NT_RECORD_FRAME ? &copier->digest->frames : &copier->digest->blocks, id);
    if (!kept)
        return (struct nt_interned){0};
    return (struct nt_interned){(char *)kept + sizeof kept->header, kept->header.size - sizeof kept->header};
}

static uint32_t copy_definition(void *context, enum nt_record_tag tag, uint32_t id)
{
    struct copier *copier = context;
    const uint64_t key = (uint64_t)tag << 32 | id, *known = nt_map_find(&copier->ids, key);
    if (known)
        return (uint32_t)*known;
    const struct nt_interned body = find_definition(copier, tag, id);
    if (!body.bytes)
        return 0;
    if (tag == NT_RECORD_STRING)
        return nt_recorder_string(copier->out, body.bytes);
    struct nt_record record = {.header.tag = (uint8_t)tag};
    memcpy((char *)&record + sizeof record.header, body.bytes, body.size);
    nt_record_renumber(&record, copy_definition, copier);
    const uint32_t copy = nt_recorder_define(copier->out, tag, &record, sizeof record.header + body.size);
    uint64_t *remembered = nt_map_insert(&copier->ids, key);
    if (remembered)
        *remembered = copy;
    return copy;
}

static void copy_record(struct copier *copier, const struct nt_record_header *header)
{
    struct nt_record record;
    const size_t size = NT_MIN((size_t)header->size, offsetof(struct nt_record, tail));
    memcpy(&record, header, size);
    nt_record_renumber(&record, copy_definition, copier);
    nt_recorder_write(copier->out, header->tag, record.header.subject, &record, size,
                      (const char *)header + size, header->size - size);
}

static void copy_open_visits(struct copier *copier, const struct nt_digest *digest)
{
    NT_VEC_EACH (visits, &digest->open) {
        NT_VEC_EACH (visit, visits) {
            const struct nt_call_summary_record calls = {
                .header = {NT_RECORD_CALL_SUMMARY, sizeof calls, visit->header.subject},
                .region = visit->region,
                .calls = 1,
                .duration = digest->last_time - visit->time};
            if (calls.region)
                copy_record(copier, &calls.header);
        }
    }
}

static void copy_stratum(struct copier *copier, const struct nt_stratum *stratum)
{
    struct nt_sample_record sample = stratum->sample;
    const uint64_t unit = weight_unit(&sample);
    sample.weight = (sample.weight + unit / 2) / unit;
    copy_record(copier, &sample.header);
}

/** The pools are interleaved, to keep each slot's time order. */
static bool copy_samples(struct copier *copier, const struct nt_digest *digest)
{
    struct nt_order order = {0};
    bool sorted = true;
    for (size_t pool = 0; pool < NT_POOL_COUNT; pool++)
        for (size_t i = 0; i < digest->pools[pool].strata.count; i++)
            sorted &= nt_order_add(&order, digest->pools[pool].strata.items[i].sample.time,
                                   i * NT_POOL_COUNT + pool);
    for (; sorted && order.turns.count > 0; nt_order_drop(&order)) {
        const size_t source = order.turns.items[0].source;
        copy_stratum(copier, &digest->pools[source % NT_POOL_COUNT].strata.items[source / NT_POOL_COUNT]);
    }
    NT_VEC_FREE(&order.turns);
    return sorted;
}

bool nt_digest_write(const struct nt_digest *digest, const struct nt_recorder *source,
                     struct nt_recorder *out)
{
    if (digest->broken)
        return false;
    struct copier copier = {.digest = digest, .source = source, .out = out};
    for (size_t at = 0; at < digest->facts.count;) {
        const struct nt_record_header *fact = (const void *)(digest->facts.items + at);
        copy_record(&copier, fact);
        at += fact->size;
    }
    copy_open_visits(&copier, digest);
    const bool copied = copy_samples(&copier, digest);
    nt_map_free(&copier.ids);
    struct nt_tallies_record tallies = digest->tallies;
    const struct nt_subsample *samples = &digest->pools[NT_POOL_SAMPLES];
    tallies.counts[NT_TALLY_THINNED_SAMPLES] += samples->seen - samples->strata.count;
    NT_RECORDER_WRITE(out, NT_RECORD_TALLIES, 0, &tallies);
    if (nt_digest_has_ended(digest))
        NT_RECORDER_WRITE(out, NT_RECORD_END, digest->end.header.subject, &digest->end);
    return copied && !out->broken;
}
