/* How a test program tells the stand-in for the kernel, in stand_in.c, what the hardware has sampled. */
#include <stdbool.h>
#include <stdint.h>

enum outcome {
    CACHED_LOAD,
    LOCAL_LOAD,
    REMOTE_LOAD,
    JOINED_LOAD,
    STORE,
    ARITHMETIC
};

struct operation {
    enum outcome outcome;
    bool on_efficiency_core;
    uint64_t ip; /* The first byte of a function, which the caller is taken to have called. */
    uint64_t address;
    uint64_t period;
};

enum {
    LOST_IN_RING = 5,
    LOST_AT_END = 3,
    LOST_IN_KERNEL = 2,
    THROTTLED = 4 /* They fit in one tick. */
};

void stand_in_sample(const struct operation *operation) __attribute__((weak));

/* Makes the calling thread lose the numbers of samples above, and then sleep @p asleep ns while throttled. */
void stand_in_lose(uint64_t asleep) __attribute__((weak));
