// The hot buffer is on the memory-only node of the emulated machine, and the cold one beside the CPU.
#include "corpus.h"

#include <cstring>
#include <numa.h>

int main()
{
    const size_t half = 3000000;
#ifdef REPAIRED
    const int hot_node = 0, cold_node = 2;
#else
    const int hot_node = 2, cold_node = 0;
#endif
    char *hot = static_cast<char *>(numa_alloc_onnode(2 * half, hot_node)); // SITE
    char *cold = static_cast<char *>(numa_alloc_onnode(2 * half, cold_node));
    std::memset(hot, 1, 2 * half);
    std::memset(cold, 1, 2 * half);
    while (has_time())
        COPY_BYTES(hot, hot + half, half); // FAULT
    keep(cold);
}
