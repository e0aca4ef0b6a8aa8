// The parallel initialisation comes too late: the vector's constructor has touched every page.
#include "corpus.h"

#include <memory>
#include <vector>

int main()
{
    const long size = 4000000;
#ifdef REPAIRED
    std::unique_ptr<double[]> field(new double[size]);
#else
    std::vector<double> field(size); // SITE FAULT
#endif
#pragma omp parallel for schedule(static)
    for (long i = 0; i < size; i++)
        field[i] = double(i);
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (long i = 0; i < size; i++)
            field[i] = 0.5 * field[i] + 1;
    }
    keep(&field[0]);
}
