/** The global definitions of an archive. Private to this folder. */
#ifndef NT_ARCHIVE_DEFINITIONS_H
#define NT_ARCHIVE_DEFINITIONS_H

#include "archive/writer.h"

#include <otf2/otf2.h>

/** Appends the untraced processes that get an empty location. If there are many, the last stands for the
 * rest. */
void nt_definitions_stand_ins(const struct nt_catalog *catalog, const struct nt_communication *communication,
                              nt_id_map *ranks);

/** Gives the number of strings that hold the catalog. @p tree may be NULL. */
uint32_t nt_definitions_write(OTF2_GlobalDefWriter *writer, const struct nt_catalog *catalog,
                              const struct nt_communication *communication, const struct nt_call_tree *tree);

#endif
