/** What an anchor file tells numatrace. Private to this folder. */
#ifndef NT_ARCHIVE_ANCHOR_H
#define NT_ARCHIVE_ANCHOR_H

#include "base/error.h"

#include <otf2/otf2.h>

struct nt_anchor {
    uint64_t catalog_strings; /**< The strings from 1 to this one hold the catalog. */
    uint64_t definitions_checksum;
    bool teams_complete;   /**< As in struct nt_communication. */
    bool calling_contexts; /**< In place of Enter and Leave. */
};

/** Sets the properties that nt_anchor_read() wants. */
void nt_anchor_describe(OTF2_Archive *archive, const struct nt_anchor *anchor);

/** Refuses a foreign, newer or damaged file. After a success, OTF2 can safely be given @p path. */
bool nt_anchor_read(const char *path, struct nt_anchor *anchor, struct nt_error *error);

#endif
