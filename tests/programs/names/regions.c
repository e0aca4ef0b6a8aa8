/* A comment "region:" gives the function that each parallel region is named after. */
#include "use.h"

double table[COUNT];

/* Optimised, it jumps to the runtime. */
__attribute__((noinline)) void last_statement(void)
{
#pragma omp parallel /* region: last_statement */
    use(table);
}

static inline void inlined(double *array)
{
    array[0] = 1;

#pragma omp parallel for /* region: inlined */
    for (int i = 0; i < 2; i++)
        use(array);
}

int main(int argc, char **argv)
{
    (void)argv;
    last_statement();
    inlined(table);
    const int rounds = argc + 1;
#pragma omp parallel for schedule(dynamic) /* region: main */
    for (int i = 0; i < rounds; i++)
        use(table);
    return 0;
}
