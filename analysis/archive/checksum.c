#include "archive/checksum.h"

#include "archive/otf2_support.h"
#include "base/hash.h"

#include <stdio.h>
#include <sys/stat.h>

/** As nt_hash_bytes(), but in four lanes, which makes it several times as fast on long input. */
static uint64_t hash_chunk(const unsigned char *bytes, size_t size)
{
    uint64_t lanes[4] = {0};
    size_t done = 0;
    for (; size - done >= sizeof lanes; done += sizeof lanes) {
        uint64_t words[4];
        memcpy(words, bytes + done, sizeof words);
        for (size_t i = 0; i < 4; i++)
            lanes[i] = nt_hash_add(lanes[i], words[i]);
    }
    return nt_hash_add(nt_hash_bytes(lanes, sizeof lanes), nt_hash_bytes(bytes + done, size - done));
}

static FILE *open_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
}

bool nt_checksum_events(const char *path, uint32_t thread, nt_chunks *chunks)
{
    FILE *file = open_regular_file(path);
    if (!file)
        return false;
    unsigned char *bytes = nt_resize(NULL, NT_EVENT_CHUNK_SIZE, 1);
    unsigned char last[2] = {0};
    for (size_t size; (size = fread(bytes, 1, NT_EVENT_CHUNK_SIZE, file)) > 0;) {
        struct nt_chunk chunk = {
            .thread = thread, .size = (uint32_t)size, .checksum = hash_chunk(bytes, size)};
        if (size >= NT_LAST_EVENT_OFFSET + sizeof chunk.events)
            memcpy(&chunk.events, bytes + NT_LAST_EVENT_OFFSET, sizeof chunk.events);
        NT_VEC_APPEND(chunks, chunk);
        last[0] = size > 1 ? bytes[size - 2] : last[1];
        last[1] = bytes[size - 1];
    }
    const bool whole = !ferror(file) && memcmp(last, NT_END_MARKS, sizeof last) == 0;
    nt_free(bytes);
    fclose(file);
    return whole;
}

bool nt_checksum_file(const char *path, uint64_t *checksum)
{
    nt_chunks chunks = {0};
    const bool whole = nt_checksum_events(path, 0, &chunks);
    *checksum = 0;
    NT_VEC_EACH (chunk, &chunks)
        *checksum = nt_hash_add(*checksum, chunk->checksum);
    NT_VEC_FREE(&chunks);
    return whole;
}

bool nt_checksum_matches(const char *path, uint64_t expected)
{
    uint64_t checksum;
    return nt_checksum_file(path, &checksum) && checksum == expected;
}
