/** A directory for an import that holds no other run, and that no other run will take. */
#ifndef NT_IMPORT_DESTINATION_H
#define NT_IMPORT_DESTINATION_H

#include "base/error.h"
#include "merge/files.h"

struct nt_destination {
    struct nt_file_path directory;
    struct nt_file_path journals;
    bool moved;   /**< The directory that was asked for holds another run. */
    bool created; /**< It did not exist. */
};

/** Takes @p wanted, or else the first free one of WANTED-2, WANTED-3 and so on. */
bool nt_destination_claim(struct nt_destination *destination, const char *wanted, struct nt_error *error);

/** Removes what the claim and the import have made. */
void nt_destination_abandon(const struct nt_destination *destination);

#endif
