#include "query/latency.h"

#include "base/compiler.h"

void nt_latency_add(struct nt_latency *latency, const struct nt_batch *batch)
{
    if (batch->traits.latency == 0)
        return;
    latency->samples += batch->samples;
    latency->cycles += batch->cycles;
    latency->longest = NT_MAX(latency->longest, batch->longest);
    nt_histogram_add(&latency->steps, batch->traits.latency, batch->weight);
}

void nt_latency_free(struct nt_latency *latency)
{
    nt_histogram_free(&latency->steps);
}

double nt_latency_mean(const struct nt_latency *latency)
{
    return latency->steps.total ? latency->cycles / (double)latency->steps.total : 0;
}

uint64_t nt_latency_percentile(const struct nt_latency *latency, unsigned percent)
{
    unsigned __int128 reached = 0;
    NT_VEC_EACH (step, &latency->steps.bins) {
        reached += step->amount;
        if (reached * 100 >= (unsigned __int128)latency->steps.total * percent)
            return NT_MIN(step->key, latency->longest);
    }
    return latency->longest;
}

double nt_latency_share(const struct nt_latency *latency, const struct nt_latency *whole)
{
    return whole->cycles > 0 ? latency->cycles / whole->cycles : 0;
}
