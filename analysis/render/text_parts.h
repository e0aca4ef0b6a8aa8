/** The pieces that reports in text are made of. */
#ifndef NT_RENDER_TEXT_PARTS_H
#define NT_RENDER_TEXT_PARTS_H

#include "render/grid.h"
#include "render/report.h"

/** The program, its ranks and threads, and its time. */
void nt_print_run(const struct nt_result *result, const struct nt_terminal *terminal);

/** The first rows of @p table, and how much is left out. A @p brief table has only the chief columns. */
void nt_print_table(const struct nt_report *report, const struct nt_table *table, bool brief,
                    const struct nt_terminal *terminal);

/** The share of each memory node, for the CPUs of each node. */
void nt_print_matrix(const struct nt_result *result, const struct nt_table *table,
                     const struct nt_terminal *terminal);

/** All that is known of one object. */
void nt_print_object(const struct nt_result *result, uint64_t label, const struct nt_terminal *terminal);

/** Levels and latency. Prints nothing if the sampler gave neither. */
void nt_print_hardware(const struct nt_measure *total, const struct nt_terminal *terminal);

/** As in "0 (97%), 2-3 (3%)": the largest bins, to release with nt_free(). */
char *nt_shares_text(const struct nt_histogram *histogram);

/** "~" for an estimate. */
static inline const char *nt_estimate_mark(bool estimated)
{
    return estimated ? "~" : "";
}

/** Whether a remote share deserves to stand out. */
static inline bool nt_is_much_remote(double share)
{
    return share >= 0.2;
}

#endif
