/* Three arrays in turn, by the wall clock: for 0.3 s, until 1.2 s, and until 1.4 s. */
#include "work.h"

#include <omp.h>

char early[1 << 16], middle[1 << 16], late[1 << 16];

int main(void)
{
    const double start = omp_get_wtime();
    for (double age; (age = omp_get_wtime() - start) < 1.4;) {
#pragma omp parallel num_threads(1)
        sweep(age < 0.3 ? early : age < 1.2 ? middle : late, sizeof early, 0.001);
    }
    return 0;
}
