/** Finds a recipe for an access's address, also when the instruction has overwritten a register of it. */
#ifndef NT_DECODE_RECOVER_H
#define NT_DECODE_RECOVER_H

#include "decode/paths.h"
#include "decode/replay.h"

enum nt_certainty {
    NT_ADDRESS_EXACT,
    NT_ADDRESS_INFERRED,
    NT_ADDRESS_BASE,          /**< Of the array, since the index is lost. */
    NT_ADDRESS_BASE_OR_INDEX, /**< One part of a sum is lost, and only its size shows which remains. */
};

/** Room to work in, which is too large for a stack. */
struct nt_recovery {
    struct nt_replay replay;
    struct nt_path run_up;
};

/** For an operand whose general registers are as the sample has them. */
enum nt_certainty nt_recover_intact(struct nt_recovery *recovery, const struct nt_operand *operand,
                                    struct nt_recipe *recipe);

/** For the first access of @p instruction, which has just run. @p loop is its nt_paths_loop(). */
enum nt_certainty nt_recover_overwritten(struct nt_recovery *recovery, const struct nt_swept_code *code,
                                         const struct nt_instruction *instruction, const struct nt_path *loop,
                                         struct nt_recipe *recipe);

#endif
