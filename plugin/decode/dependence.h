/** How an access relates to the instructions around it. */
#ifndef NT_DECODE_DEPENDENCE_H
#define NT_DECODE_DEPENDENCE_H

#include "decode/paths.h"

/** Whether the address that ends @p loop comes from data that the loop loads, and not just from counters. */
bool nt_loop_feeds_address(const struct nt_path *loop);

/** Whether the operand that @p load reads is written within the next few instructions. */
bool nt_store_follows(struct nt_code_reader *reader, const struct nt_instruction *load);

#endif
