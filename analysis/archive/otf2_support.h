/** What the archive's writers and its reader share in dealing with OTF2. Private to this folder. */
#ifndef NT_ARCHIVE_OTF2_SUPPORT_H
#define NT_ARCHIVE_OTF2_SUPPORT_H

#include "base/error.h"
#include "catalog/tables.h"

#include <otf2/otf2.h>

/* All that is assumed of OTF2's file format: a chunk's header has the number of its last event, and a file
 * ends with two marks. */
#define NT_END_MARKS "\2\1"
enum {
    NT_LAST_EVENT_OFFSET = 10,
    NT_EVENT_CHUNK_SIZE = OTF2_CHUNK_SIZE_MIN,
};

static inline OTF2_LocationRef nt_location_id(uint32_t rank, uint32_t thread_index)
{
    return (uint64_t)thread_index << 32 | rank;
}

/** The path of a location's file, for nt_free(). @p suffix is "evt" or "def". */
char *nt_location_path(const char *directory, OTF2_LocationRef location, const char *suffix);

/**
 * From now on, OTF2's first complaint to this thread is kept, and none is printed. That is the only sign of
 * some failed writes, for which OTF2 returns success.
 */
void nt_otf2_watch(void);

/** The complaint, or NULL. */
const char *nt_otf2_complaint(void);

/** Creates an archive whose writers hold one chunk each. NULL, with a complaint, on failure. */
OTF2_Archive *nt_otf2_create(const char *directory, uint64_t definition_chunk_size);

/**
 * As much of @p text after @p *done bytes as suits one string definition, for nt_free(). Advances @p done.
 */
char *nt_otf2_next_piece(const struct nt_table_text *text, size_t *done);

/** Appends such a piece to @p text. */
void nt_otf2_join_piece(struct nt_table_text *text, const char *piece);

#endif
