/*
 * First each clock gets a skew and a drift against those placed before it, spreading out from the first.
 * What is still early then, since errors add up around a cycle of hosts or a drift was not steady, is mended
 * by the relaxation method for linear inequalities, on ever more knots.
 */
#include "merge/clock_fit.h"

#include "base/compiler.h"

#include <math.h>
#include <string.h>

/* In nanoseconds. */
#define ROUNDING 2.0
#define USUAL_LATENCY 5000.0

#define OVER_RELAXATION 1.5

enum {
    SEARCH_STEPS = 48,
    MOST_PASSES = 20000,
    MOST_RELAXATION_WORK = 40000000, /* Precedences looked at. */
};

/** From 0 at the clock's start to 1 at its end. */
static double position(const struct nt_fitted_clock *clock, uint64_t time)
{
    return (double)(int64_t)(time - clock->start) / (double)clock->span;
}

/** The last multiple of @p stride among the knots before a moment; and in @p share, the weight of the one
 * after it. */
static int find_knot(const struct nt_fitted_clock *clock, uint64_t time, int stride, double *share)
{
    const int segments = NT_CLOCK_SEGMENTS / stride;
    const double place = position(clock, time) * segments;
    const int segment = (int)NT_MIN(NT_MAX(place, 0), segments - 1);
    *share = place - segment;
    return segment * stride;
}

static double interpolate(const struct nt_fitted_clock *clocks, struct nt_moment moment)
{
    double share;
    const struct nt_fitted_clock *clock = &clocks[moment.clock];
    const double *knot = &clock->knots[find_knot(clock, moment.time, 1, &share)];
    return knot[0] + (knot[1] - knot[0]) * share;
}

/** How long after its cause the effect comes. */
static double slack(const struct nt_fitted_clock *clocks, const struct nt_precedence *precedence)
{
    const struct nt_moment cause = precedence->cause, effect = precedence->effect;
    const uint64_t coarse =
        effect.time + (uint64_t)clocks[effect.clock].base - cause.time - (uint64_t)clocks[cause.clock].base;
    return (double)(int64_t)coarse + interpolate(clocks, effect) - interpolate(clocks, cause);
}

/* Skew and drift of one clock */

/** At `position`, the clock can be moved by `room` in one direction. */
struct limit {
    double position;
    double room;
};

struct limits {
    NT_VEC(struct limit) earlier;
    NT_VEC(struct limit) later;
};

/** The shifts that suit a clock once it is tilted. None do if `most` is below `least`. */
struct band {
    double least;
    double most;
};

static struct band find_band(const struct limits *limits, double tilt)
{
    struct band band = {-INFINITY, INFINITY};
    NT_VEC_EACH (limit, &limits->earlier)
        band.least = NT_MAX(band.least, -limit->room - tilt * limit->position);
    NT_VEC_EACH (limit, &limits->later)
        band.most = NT_MIN(band.most, limit->room - tilt * limit->position);
    return band;
}

static double width(const struct limits *limits, double tilt)
{
    const struct band band = find_band(limits, tilt);
    return band.most - band.least;
}

/** The width is concave in the tilt. */
static double choose_tilt(const struct limits *limits, double steepest)
{
    if (width(limits, 0) >= 2 * ROUNDING)
        return 0;
    double low = -steepest, high = steepest;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        const double left = low + 0.45 * (high - low), right = high - 0.45 * (high - low);
        if (width(limits, left) < width(limits, right))
            low = left;
        else
            high = right;
    }
    /* Few limits may allow any tilt beyond some least one. Then no more is taken than is called for. */
    const double wanted = fmin(width(limits, high), 2 * USUAL_LATENCY - width(limits, 0));
    low = 0;
    for (int step = 0; step < SEARCH_STEPS && width(limits, high) > wanted + ROUNDING; step++) {
        const double middle = (low + high) / 2;
        *(width(limits, middle) >= wanted ? &high : &low) = middle;
    }
    return high;
}

/** The further off the clock has proved to be, the nearer to the band's middle it is put. */
static double choose_shift(struct band band)
{
    const double half = (band.most - band.least) / 2;
    const double error = isfinite(half) ? fmax(band.least, -band.most) : 0;
    const double margin = fmin(half, fmax(error, USUAL_LATENCY));
    return fmin(fmax(0, band.least + margin), band.most - margin);
}

enum clock_state {
    UNSEEN,
    QUEUED,
    PLACED
};

typedef NT_VEC(const struct nt_precedence *) precedence_list;

struct network {
    struct nt_fitted_clock *clocks;
    precedence_list *involving; /**< By clock, as is the next. */
    enum clock_state *states;
    NT_VEC(uint32_t) queue;
};

static void enqueue(struct network *network, uint32_t clock)
{
    if (network->states[clock] != UNSEEN)
        return;
    network->states[clock] = QUEUED;
    NT_VEC_APPEND(&network->queue, clock);
}

static void place(struct network *network, uint32_t index)
{
    struct nt_fitted_clock *clock = &network->clocks[index];
    struct limits limits = {0};
    NT_VEC_EACH (each, &network->involving[index]) {
        const bool is_effect = (*each)->effect.clock == index;
        const struct nt_moment own = is_effect ? (*each)->effect : (*each)->cause;
        const uint32_t other = is_effect ? (*each)->cause.clock : (*each)->effect.clock;
        enqueue(network, other);
        if (network->states[other] == PLACED)
            *(is_effect ? NT_VEC_PUSH(&limits.earlier) : NT_VEC_PUSH(&limits.later)) =
                (struct limit){position(clock, own.time), slack(network->clocks, *each)};
    }
    const double tilt = choose_tilt(&limits, NT_LARGEST_DRIFT * (double)clock->span);
    const double shift = choose_shift(find_band(&limits, tilt));
    for (int knot = 0; knot <= NT_CLOCK_SEGMENTS; knot++)
        clock->knots[knot] += shift + tilt * knot / NT_CLOCK_SEGMENTS;
    network->states[index] = PLACED;
    NT_VEC_FREE(&limits.earlier);
    NT_VEC_FREE(&limits.later);
}

static void fit_lines(struct nt_fitted_clock *clocks, size_t count, const nt_precedences *precedences)
{
    struct network network = {.clocks = clocks};
    network.involving = nt_alloc(count, sizeof *network.involving);
    network.states = nt_alloc(count, sizeof *network.states);
    NT_VEC_EACH (precedence, precedences) {
        NT_VEC_APPEND(&network.involving[precedence->cause.clock], precedence);
        NT_VEC_APPEND(&network.involving[precedence->effect.clock], precedence);
    }
    size_t next = 0;
    for (uint32_t root = 0; root < count; root++)
        for (enqueue(&network, root); next < network.queue.count; next++)
            place(&network, network.queue.items[next]);
    for (size_t i = 0; i < count; i++)
        NT_VEC_FREE(&network.involving[i]);
    NT_VEC_FREE(&network.queue);
    nt_free(network.involving);
    nt_free(network.states);
}

/* All clocks together */

/** Moves a moment by @p amount, with the least change that bends its clock only at multiples of @p stride. */
static void move(struct nt_fitted_clock *clock, uint64_t time, int stride, double amount)
{
    double share;
    const int before = find_knot(clock, time, stride, &share);
    const double scale = amount / ((1 - share) * (1 - share) + share * share);
    for (int knot = NT_MAX(before - stride + 1, 0); knot < before + 2 * stride && knot <= NT_CLOCK_SEGMENTS;
         knot++) {
        const double distance = (double)(knot - before) / stride;
        clock->knots[knot] +=
            scale * ((1 - share) * NT_MAX(1 - fabs(distance), 0) + share * NT_MAX(1 - fabs(distance - 1), 0));
    }
    clock->bent |= stride < NT_CLOCK_SEGMENTS;
}

/** Moves each early effect to @p margin after its cause, and a little more. Gives whether there was one. */
static bool relax(struct nt_fitted_clock *clocks, const nt_precedences *precedences, int stride,
                  double margin)
{
    bool moved = false;
    NT_VEC_EACH (precedence, precedences) {
        const double has = slack(clocks, precedence);
        if (has >= ROUNDING)
            continue;
        const double amount = OVER_RELAXATION * (ROUNDING + margin - has);
        const double effect_share = precedence->cause.clock == 0    ? 1
                                    : precedence->effect.clock == 0 ? 0
                                                                    : 0.5;
        move(&clocks[precedence->effect.clock], precedence->effect.time, stride, amount * effect_share);
        move(&clocks[precedence->cause.clock], precedence->cause.time, stride, amount * (effect_share - 1));
        moved = true;
    }
    return moved;
}

static size_t count_early(const struct nt_fitted_clock *clocks, const nt_precedences *precedences)
{
    size_t early = 0;
    NT_VEC_EACH (precedence, precedences)
        early += slack(clocks, precedence) < ROUNDING;
    return early;
}

static bool all_run_forward(const struct nt_fitted_clock *clocks, size_t count)
{
    for (const struct nt_fitted_clock *clock = clocks; clock < clocks + count; clock++)
        for (int knot = 0; knot < NT_CLOCK_SEGMENTS; knot++)
            if (clock->knots[knot] - clock->knots[knot + 1] > (double)clock->span / NT_CLOCK_SEGMENTS / 2)
                return false;
    return true;
}

static void relax_until_done(struct nt_fitted_clock *clocks, const nt_precedences *precedences, int stride)
{
    const size_t passes = NT_MIN(MOST_RELAXATION_WORK / precedences->count + 1, (size_t)MOST_PASSES);
    for (size_t pass = 0; pass < passes; pass++) {
        /* A wide margin ends sooner, if there is room for it. */
        const double margin = USUAL_LATENCY * pow(ROUNDING / USUAL_LATENCY, (double)pass / (double)passes);
        if (!relax(clocks, precedences, stride, margin))
            return;
    }
}

size_t nt_clock_fit(struct nt_fitted_clock *clocks, size_t count, const nt_precedences *precedences)
{
    fit_lines(clocks, count, precedences);
    size_t early = count_early(clocks, precedences);
    struct nt_fitted_clock *trial = nt_alloc(count, sizeof *trial);
    for (int stride = NT_CLOCK_SEGMENTS; early > 0 && stride > 0; stride /= 2) {
        memcpy(trial, clocks, count * sizeof *trial);
        relax_until_done(trial, precedences, stride);
        const size_t still_early = count_early(trial, precedences);
        if (still_early < early && all_run_forward(trial, count)) {
            memcpy(clocks, trial, count * sizeof *trial);
            early = still_early;
        }
    }
    nt_free(trial);
    return early;
}
