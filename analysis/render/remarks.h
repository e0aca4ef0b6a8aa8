/** How good the data is, as labelled sentences that the terminal and the page both show. */
#ifndef NT_RENDER_REMARKS_H
#define NT_RENDER_REMARKS_H

#include "query/query.h"
#include "render/terminal.h"

enum nt_remark_kind {
    NT_REMARK_WARNING,
    NT_REMARK_SAMPLER,
    NT_REMARK_SAMPLES,
    NT_REMARK_PAUSED,
    NT_REMARK_NOTE
};

struct nt_remark {
    enum nt_remark_kind kind;
    char *text;
};

/** Starts as all zeros. */
typedef NT_VEC(struct nt_remark) nt_remarks;

const char *nt_remark_label(enum nt_remark_kind kind);

/** What the trace lacks: unfinished and missing ranks, lost samples. Adds nothing if it is whole. */
void nt_remarks_add_gaps(nt_remarks *remarks, const struct nt_result *result);

/** The sampler, how much is known of its samples, and notes, with at most @p most_notes of the run's own. */
void nt_remarks_add_quality(nt_remarks *remarks, const struct nt_result *result, size_t most_notes);

void nt_remarks_free(nt_remarks *remarks);

/** Each prints the remarks of the same name. */
void nt_print_gaps(const struct nt_result *result, const struct nt_terminal *terminal);
void nt_print_quality(const struct nt_result *result, size_t most_notes, const struct nt_terminal *terminal);

#endif
