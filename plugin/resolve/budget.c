#include "resolve/budget.h"

static const double UNTHINNED_SHARE = 0.5;
static const double STEP_SHARE = 0.04;
static const double CALLS_SHARE = 0.3;
enum {
    EQUAL_STEPS = 10,
    MOST_DOUBLINGS = 30
};

static double share(const struct nt_budget *budget, uint64_t bytes)
{
    return budget->limit ? (double)bytes / (double)budget->limit : 1;
}

uint64_t nt_budget_thinning(const struct nt_budget *budget)
{
    const double spent = share(budget, budget->spent);
    unsigned doublings = 0;
    double step_end = UNTHINNED_SHARE;
    for (; spent >= step_end && doublings < MOST_DOUBLINGS; doublings++)
        step_end += doublings < EQUAL_STEPS ? STEP_SHARE : (1 - step_end) / 4;
    return UINT64_C(1) << doublings;
}

bool nt_budget_allows_calls(const struct nt_budget *budget)
{
    return share(budget, budget->spent_on_calls) < CALLS_SHARE &&
           share(budget, budget->spent) < UNTHINNED_SHARE;
}
