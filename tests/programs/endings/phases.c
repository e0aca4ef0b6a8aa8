/* Four phases of equal length, each on an array of its own and in many short regions. */
#include "work.h"

enum {
    SIZE = 1 << 20
};

char first[SIZE], second[SIZE], third[SIZE], fourth[SIZE];

int main(void)
{
    char *arrays[] = {first, second, third, fourth};
    for (int phase = 0; phase < 4; phase++) {
        for (const double end = cpu_seconds() + 0.5; cpu_seconds() < end;) {
#pragma omp parallel num_threads(1) // each step
            sweep(arrays[phase], SIZE, 0.0001);
        }
    }
    puts("done");
    return 0;
}
