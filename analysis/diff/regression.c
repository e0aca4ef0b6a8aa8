#include "diff/regression.h"

#include <math.h>

/** 0 if the changed rows cancel out, within their margins. */
static double net_change_of_rows(const struct nt_comparison *comparison, const struct nt_pairs *pairs,
                                 enum nt_metric metric)
{
    double net = 0, margin = 0;
    NT_VEC_EACH (pair, &pairs->all) {
        const struct nt_change *change = &pair->changes[metric];
        if (!nt_change_is_real(change))
            continue;
        const double part = metric == NT_METRIC_REMOTE
                                ? pair->after->cost.located.total / comparison->after->accesses.located.total
                                : 1;
        net += (change->after - change->before) * part;
        margin = hypot(margin, change->margin * part);
    }
    return fabs(net) > margin ? net : 0;
}

static double relative(const struct nt_change *total, enum nt_metric metric, double growth)
{
    return metric == NT_METRIC_REMOTE ? growth : growth / fmax(total->before, 1);
}

double nt_growth(const struct nt_comparison *comparison, enum nt_metric metric)
{
    const struct nt_change *total = &comparison->totals[metric];
    if (total->verdict == NT_CHANGE_UNKNOWN || total->after <= total->before)
        return 0;
    const double rise = total->after - total->before;
    double growth = total->verdict == NT_CHANGE_SAME ? 0 : rise;
    for (enum nt_subject subject = 0; metric < NT_ROW_METRICS && subject < NT_SUBJECT_COUNT; subject++) {
        const double net = net_change_of_rows(comparison, &comparison->pairs[subject], metric);
        /* Otherwise most of it came from rows that each fell by less than their margin. */
        if (rise >= net / 2)
            growth = fmax(growth, fmin(net, rise));
    }
    return relative(total, metric, growth);
}

bool nt_gate_stops(const struct nt_gate *gate, const struct nt_comparison *comparison, enum nt_metric metric)
{
    return (gate->watched >> metric & 1) && nt_growth(comparison, metric) > gate->threshold;
}

bool nt_gate_doubts(const struct nt_gate *gate, const struct nt_comparison *comparison, enum nt_metric metric)
{
    const struct nt_change *total = &comparison->totals[metric];
    return (gate->watched >> metric & 1) && !nt_gate_stops(gate, comparison, metric) &&
           relative(total, metric, total->after - total->before) > gate->threshold;
}

bool nt_is_regression(const struct nt_gate *gate, const struct nt_comparison *comparison)
{
    bool stopped = false;
    for (enum nt_metric metric = 0; metric < NT_METRIC_COUNT; metric++)
        stopped |= nt_gate_stops(gate, comparison, metric);
    return stopped;
}
