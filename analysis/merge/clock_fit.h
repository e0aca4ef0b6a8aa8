/** Corrects several clocks, as little as it takes for every effect to follow its cause. */
#ifndef NT_MERGE_CLOCK_FIT_H
#define NT_MERGE_CLOCK_FIT_H

#include "base/vec.h"

#include <stdint.h>

enum {
    NT_CLOCK_SEGMENTS = 16
};

/** No clock is taken to run faster or slower than another by more than this part. */
#define NT_LARGEST_DRIFT 2e-3

/** Its correction is `base`, and what is interpolated between `knots`, which lie evenly over its span. */
struct nt_fitted_clock {
    uint64_t start;
    uint64_t span; /**< A multiple of NT_CLOCK_SEGMENTS, and not 0. */
    int64_t base;
    double knots[NT_CLOCK_SEGMENTS + 1];
    bool bent; /**< The knots are not on one line. */
};

struct nt_moment {
    uint64_t time;
    uint32_t clock;
};

/** Two moments on different clocks. */
struct nt_precedence {
    struct nt_moment cause;
    struct nt_moment effect;
};

typedef NT_VEC(struct nt_precedence) nt_precedences;

/** Improves @p clocks, whose knots start on a line, but for the first. Gives how many effects stay early. */
size_t nt_clock_fit(struct nt_fitted_clock *clocks, size_t count, const nt_precedences *precedences);

#endif
