/** What a process that has converted its part should do about the archive, given who else still runs. */
#ifndef NT_MERGE_TURN_H
#define NT_MERGE_TURN_H

#include "merge/parts.h"

enum nt_turn {
    NT_TURN_UNIFY,
    NT_TURN_WAIT,
    NT_TURN_LEAVE, /**< A live process may be waiting for the job to go on, and will unify when it ends. */
};

/**
 * Unless @p thorough, no journal is read, and any live part means waiting. @p parts is set to their number.
 */
enum nt_turn nt_turn_judge(const struct nt_part *own, bool thorough, size_t *parts);

#endif
