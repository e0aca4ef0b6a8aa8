/**
 * A small journal that stands for a long one: the same facts and totals, a subsample of its samples and
 * touches, and the definitions that those need. It has no events of calls, and no memory traffic.
 */
#ifndef NT_RESOLVE_DIGEST_H
#define NT_RESOLVE_DIGEST_H

#include "resolve/kept_definitions.h"
#include "resolve/subsample.h"

enum nt_digest_pool {
    NT_POOL_SAMPLES,
    NT_POOL_FIRST_TOUCHES,
    NT_POOL_REFAULTS, /**< Apart, since in a long run they would crowd out the first touches. */
    NT_POOL_COUNT
};

typedef NT_VEC(struct nt_enter_record) nt_open_visits;

struct nt_digest {
    NT_VEC(unsigned char) facts; /**< Whole records, in the order in which each first came. */
    struct nt_map positions;     /**< In `facts`, plus 1, by a hash of what a record is about. */
    NT_VEC(nt_open_visits) open; /**< By slot. */
    struct nt_subsample pools[NT_POOL_COUNT];
    struct nt_kept_definitions frames;
    struct nt_kept_definitions blocks;
    uint64_t last_time;
    bool has_clock;
    struct nt_tallies_record tallies;
    struct nt_end_record end;
    bool broken; /**< Memory ran out. */
};

/** Keeps at most about @p samples samples, and half as many touches. May be called again to change that. */
void nt_digest_set_size(struct nt_digest *digest, size_t samples);
/** A zeroed digest is empty. */
void nt_digest_free(struct nt_digest *digest);

/** Takes in the next whole records that a recorder has written, without the journal's header. */
void nt_digest_take(struct nt_digest *digest, const unsigned char *records, size_t size);

static inline bool nt_digest_has_ended(const struct nt_digest *digest)
{
    return digest->end.header.tag == NT_RECORD_END;
}

/** Writes the digest into the fresh recorder @p out. @p source has the definitions, but for frames and
 * blocks. False without memory. */
bool nt_digest_write(const struct nt_digest *digest, const struct nt_recorder *source,
                     struct nt_recorder *out);

#endif
