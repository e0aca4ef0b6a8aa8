/** Writes a comparison of two runs. The caller checks the stream for errors. */
#ifndef NT_RENDER_DIFF_H
#define NT_RENDER_DIFF_H

#include "diff/regression.h"
#include "render/terminal.h"

struct nt_diff {
    const struct nt_comparison *comparison;
    const char *paths[2];
    struct nt_gate gate;
    size_t top; /**< The most rows of a table in text. */
};

void nt_diff_write_text(const struct nt_diff *diff, const struct nt_terminal *terminal);
void nt_diff_write_json(const struct nt_diff *diff, FILE *out);
/** A line for each measure of the run, of each object and of each region. */
void nt_diff_write_csv(const struct nt_diff *diff, FILE *out);

/** What stops the gate, as in "the remote share rose by 48.0 points", for nt_free(). NULL if nothing does. */
char *nt_diff_describe_regression(const struct nt_diff *diff);

#endif
