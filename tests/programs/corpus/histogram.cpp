// All threads count into the bins of one small histogram.
#include "corpus.h"

#include <atomic>
#include <omp.h>
#include <vector>

const int bin_count = 128;

int main()
{
    std::vector<std::atomic<long>> bins(bin_count); // SITE
    for (uint64_t round = 0; has_time(); round++) {
#pragma omp parallel
        {
            uint64_t state = round * 1000 + uint64_t(omp_get_thread_num());
#ifdef REPAIRED
            long own[bin_count] = {};
            for (int i = 0; i < 1000000; i++)
                own[next_random(&state) % bin_count]++;
            for (int bin = 0; bin < bin_count; bin++)
                bins[bin] += own[bin];
#else
            for (int i = 0; i < 1000000; i++)
                bins[next_random(&state) % bin_count]++; // FAULT
#endif
        }
    }
}
