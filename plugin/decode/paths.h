/** The ways in which execution reaches an instruction, and comes back to it. */
#ifndef NT_DECODE_PATHS_H
#define NT_DECODE_PATHS_H

#include "decode/function.h"

enum {
    NT_MAX_PREDECESSORS = 6,
    NT_MAX_RUN_UP = 24,
    NT_MAX_PATH = 192,
};

/** A swept function, and the reader for its instructions. */
struct nt_swept_code {
    struct nt_code_reader *reader;
    const struct nt_function *function;
};

struct nt_predecessor {
    struct nt_instruction instruction;
    uint8_t condition; /**< Holds of the flags if execution came this way. */
};

/** Instructions in the order in which they run. */
struct nt_path {
    size_t count;
    struct nt_instruction instructions[NT_MAX_PATH];
};

/** The instructions that can run just before the one at @p address. Gives 0 if they are not all known. */
size_t nt_paths_predecessors(const struct nt_swept_code *code, uint64_t address,
                             struct nt_predecessor predecessors[NT_MAX_PREDECESSORS]);

/** Up to NT_MAX_RUN_UP instructions that are sure to have run last; the final one is @p last. */
void nt_paths_run_up(const struct nt_swept_code *code, const struct nt_instruction *last,
                     struct nt_path *path);

/** The shortest way from @p last round to itself, so again it ends the path. Empty if none is near. */
void nt_paths_loop(const struct nt_swept_code *code, const struct nt_instruction *last, struct nt_path *path);

#endif
