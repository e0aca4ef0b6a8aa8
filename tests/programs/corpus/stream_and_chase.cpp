// Of two arrays of one size, the one that is streamed gains from bandwidth, and the one that is chased does
// not. The repaired twin keeps the streamed one small enough for the caches.
#include "corpus.h"

#include <vector>

int main()
{
    const size_t size = 1 << 21;
    std::vector<size_t> links(size);
    for (size_t i = 0; i < size; i++)
        links[i] = (i * 1664525 + 1013904223) % size;
#ifdef REPAIRED
    std::vector<double> field(1000);
    links.resize(1);
    links[0] = 0;
#else
    std::vector<double> field(size); // SITE
#endif
    size_t at = 0;
    while (has_time()) {
        const double start = thread_seconds();
        for (size_t pass = 0; pass < size / field.size(); pass++)
            for (double &value : field)
                value = 0.5 * value + 1; // FAULT
        // The chase takes twice as long, whatever the machine's latency, so time alone would choose it.
        for (const double end = start + 3 * (thread_seconds() - start); thread_seconds() < end;)
            for (int hop = 0; hop < 2000; hop++)
                at = links[at];
        keep(field.data());
    }
    return at >= size;
}
