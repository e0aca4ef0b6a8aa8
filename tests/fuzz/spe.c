/* For libFuzzer. Any bytes decode to the same accesses, whole or in pieces. */
#include "decode/spe.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <stdlib.h>

static uint64_t digest(const uint8_t *bytes, size_t size, size_t piece_size)
{
    static const uint32_t midrs[] = {0, 0x410fd0c0, 0xc00fac40};
    struct nt_spe_decoder decoder = {.midr = midrs[size % NT_COUNT_OF(midrs)]};
    uint64_t hash = 0;
    for (size_t done = 0; done < size; done += piece_size) {
        struct nt_cursor piece = {.next = bytes + done, .left = NT_MIN(piece_size, size - done)};
        for (struct nt_spe_access access; nt_spe_next(&decoder, &piece, &access);) {
            const struct nt_hardware_sample *sample = &access.sample;
            if (sample->source.level >= NT_LEVEL_COUNT ||
                !(sample->source.flags & (NT_ACCESS_LOAD | NT_ACCESS_STORE)))
                abort();
            const uint64_t fields[] = {sample->ip,           sample->address, sample->latency,
                                       sample->source.level, access.context,  access.timestamp};
            hash = nt_hash_add(hash, nt_hash_bytes(fields, sizeof fields));
        }
    }
    nt_spe_restart(&decoder, 0);
    return nt_hash_add(nt_hash_add(hash, decoder.damaged), decoder.others);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (digest(bytes, size, size) != digest(bytes, size, 1 + size % 7))
        abort();
    return 0;
}
