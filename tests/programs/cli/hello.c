/* Greets from a heap block, in a parallel region if built with OpenMP, and exits with 5. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    char *greeting = strdup("hello");
#pragma omp parallel
#pragma omp single
    puts(greeting);
    free(greeting);
    return 5;
}
