/** From journals to one archive. The same code serves the end of a run and the recovery after a kill. */
#ifndef NT_MERGE_MERGE_H
#define NT_MERGE_MERGE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/** How an archive tells of regions and samples; see archive/rewrite.h. */
enum nt_archive_form {
    NT_FORM_AS_IT_IS, /**< That of the archive, if there is one; else the one that the run asked for. */
    NT_FORM_ENTER_LEAVE,
    NT_FORM_CALLING_CONTEXTS,
};

struct nt_merge_outcome {
    bool merged; /**< This call wrote the archive; the fields below are valid. */
    bool complete;
    uint32_t processes;
    uint32_t missing_ranks; /**< Ranks of the job that left no journal. */
    uint64_t samples;
};

/** Whether @p directory has journals with something that its archive, if there is one, lacks. */
bool nt_merge_is_needed(const char *directory);

/** Whether the anchor file is there. It is not read. */
bool nt_merge_has_archive(const char *directory);

/** Converts every part that needs it, live ones as far as they go, and unifies. With nothing to do, it
 * succeeds if there is an archive. One of another @p form is rewritten. */
bool nt_merge_directory(const char *directory, enum nt_archive_form form, struct nt_merge_outcome *outcome,
                        struct nt_error *error);

/**
 * One of @p members processes that merge together converts its share of the journals. Member 0 then waits for
 * as long as the others get on. Nothing is reported: nt_merge_directory() does or tells what is left.
 */
void nt_merge_convert_share(const char *directory, size_t member, size_t members);

/**
 * The end of one traced process: converts @p part (the journal's name without its suffix), and unifies if no
 * live part is left. Otherwise it waits until an archive holds the part, or it can unify itself, for at most
 * @p wait_seconds; but never for a process of its own rank, which may be its parent, nor for
 * the other processes of a rank that has left MPI.
 */
bool nt_merge_finish_part(const char *directory, const char *part, uint64_t wait_seconds,
                          struct nt_merge_outcome *outcome, struct nt_error *error);

/** Saves this host's topology among the journals of @p directory, atomically, unless it is there. */
bool nt_merge_save_topology(const char *directory, struct nt_error *error);

#endif
