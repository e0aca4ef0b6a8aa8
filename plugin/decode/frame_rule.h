/** Runs a function's call frame instructions to learn how to reach its caller from one address. */
#ifndef NT_DECODE_FRAME_RULE_H
#define NT_DECODE_FRAME_RULE_H

#include "decode/process_image.h"

/** Where the canonical frame address (CFA) is: the caller's rsp, just above the return address. */
enum nt_cfa_rule {
    NT_CFA_UNKNOWN, /**< The walk ends here. */
    NT_CFA_FROM_RSP,
    NT_CFA_FROM_RBP,
    NT_CFA_SAVED_AT_RBP, /**< In a function that realigns its stack. */
};

/** Where the caller's rbp is. */
enum nt_rbp_rule {
    NT_RBP_UNCHANGED,
    NT_RBP_SAVED_AT_CFA,
    NT_RBP_SAVED_AT_RBP,
    NT_RBP_UNKNOWN,
};

struct nt_frame_rule {
    int32_t cfa_offset;
    int16_t rbp_offset;
    uint8_t cfa; /**< enum nt_cfa_rule */
    uint8_t rbp; /**< enum nt_rbp_rule */
};

/** NT_CFA_UNKNOWN for outermost and signal frames, unknown code, and rules that need other registers. */
struct nt_frame_rule nt_frame_rule_find(const struct nt_process_image *image, uint64_t ip);

#endif
