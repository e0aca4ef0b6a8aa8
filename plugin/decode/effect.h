/** The integer arithmetic that compilers use for addresses, in a form that can be replayed. */
#ifndef NT_DECODE_EFFECT_H
#define NT_DECODE_EFFECT_H

#include "decode/instruction.h"

/** Fills all of a zeroed @p effect but `address`. Any other instruction stays NT_OPERATION_UNKNOWN. */
void nt_effect_describe(struct nt_effect *effect, const ZydisDecodedInstruction *decoded,
                        const ZydisDecodedOperand *operands);

#endif
