/** Hashes that are the same in every process and release: ranks derive shared identities from them. */
#ifndef NT_BASE_HASH_H
#define NT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** A bijection that spreads every input bit over the result. */
static inline uint64_t nt_hash_mix(uint64_t value)
{
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93U;
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93U;
    return value ^ (value >> 32);
}

/** Adds @p value to a running hash. Order matters. */
static inline uint64_t nt_hash_add(uint64_t hash, uint64_t value)
{
    return nt_hash_mix(hash * 0x9e3779b97f4a7c15U + value + 1);
}

static inline uint64_t nt_hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, size - done < sizeof word ? size - done : sizeof word);
        hash = nt_hash_add(hash, word);
    }
    return hash;
}

/** The next number of the pseudo-random sequence that @p state stands in. Any seed will do. */
static inline uint64_t nt_random_next(uint64_t *state)
{
    return nt_hash_mix(*state += 0x9e3779b97f4a7c15U);
}

#endif
