// A temporary that is too large for malloc to keep. With an argument, it takes that many steps.
#include "corpus.h"

#include <vector>

const long size = 5000000;

static void step(std::vector<double> &field)
{
#ifdef REPAIRED
    static std::vector<double> flux(size);
#else
    std::vector<double> flux(size); // SITE FAULT
#endif
    for (long i = 1; i < size; i++)
        flux[i] = field[i] - field[i - 1];
    for (long i = 0; i < size; i++)
        field[i] += 0.1 * flux[i];
}

int main(int argc, char **argv)
{
    std::vector<double> field(size, 1.0);
    const long steps = argc > 1 ? strtol(argv[1], nullptr, 10) : 8;
    for (long i = 0; i < steps; i++)
        step(field);
    keep(field.data());
}
