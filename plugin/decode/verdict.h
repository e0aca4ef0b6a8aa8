/** The fast half of blaming: one sample's registers choose among the suspects, and give the address. */
#ifndef NT_DECODE_VERDICT_H
#define NT_DECODE_VERDICT_H

#include "decode/blame.h"
#include "decode/suspects.h"

/** Judges the @p count suspects from index @p first of @p list. With none, it blames the sampled address. */
struct nt_blame nt_verdict(const struct nt_suspect_list *list, size_t first, size_t count,
                           const struct nt_registers *registers, const struct nt_process_image *image);

#endif
