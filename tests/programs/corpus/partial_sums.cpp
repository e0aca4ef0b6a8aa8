// Threads of the standard library sum into neighbouring elements of a vector. With an argument, they run that
// many rounds.
#include "corpus.h"

#include <thread>
#include <vector>

struct
#ifdef REPAIRED
    alignas(128)
#endif
        Sum {
    volatile long value;
};

static void add_up(Sum *sum)
{
    for (long i = 0; i < 20000000; i++)
        sum->value = sum->value + i; // FAULT
}

int main(int argc, char **argv)
{
    std::vector<Sum> sums(2); // SITE
    for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 8; round > 0; round--) {
        std::thread helper(add_up, &sums[1]);
        add_up(&sums[0]);
        helper.join();
    }
}
