/* Usage: team MEBIBYTES [THREADS [CPU...]]. Shows an array before and after a team, which may pin itself. */
#include "show.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const size_t size = strtoul(argv[1], NULL, 10) * MEBIBYTE;
    char *array = malloc(size); // the array
    show("before", memset(array, 1, size), size);
    if (argc > 2)
        omp_set_num_threads((int)strtol(argv[2], NULL, 10));
    for (int region = 0; region < 2; region++) {
#pragma omp parallel
        if (argc > 3) {
            cpu_set_t cpus;
            CPU_ZERO(&cpus);
            CPU_SET(strtoul(argv[3 + omp_get_thread_num()], NULL, 10), &cpus);
            sched_setaffinity(0, sizeof cpus, &cpus);
        }
    }
    show("after", array, size);
    return 0;
}
