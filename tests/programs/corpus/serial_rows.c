/* A matrix of separately allocated rows, all filled by one thread. */
#include "corpus.h"

enum {
    ROWS = 600,
    COLUMNS = 6000
};

int main(void)
{
    static double *rows[ROWS];
#ifdef REPAIRED
#pragma omp parallel for schedule(static)
#endif
    for (int i = 0; i < ROWS; i++) {
        rows[i] = malloc(COLUMNS * sizeof(double)); /* SITE */
        for (int j = 0; j < COLUMNS; j++)
            rows[i][j] = i + j; /* FAULT */
    }
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++)
                rows[i][j] = 0.5 * rows[i][j] + 1;
    }
    keep(rows);
}
