/*
 * Usage: stencil ROWS STEP_FILE. One thread initialises the grids of this stencil, but not its sources.
 * The file has `numa-vm --step-while` emulate the loop so that samples can hit any instruction.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COLUMNS = 1000,
    UPDATED_ROWS = 10000 /* In all, whatever the size. */
};

typedef long row[COLUMNS];

static void relax(row *from, row *sources, row *to, long rows)
{
#pragma omp parallel for schedule(static)
    for (long i = 1; i < rows - 1; i++)
        for (int j = 1; j < COLUMNS - 1; j++)
            to[i][j] =
                ((from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) >> 2) + sources[i][j];
}

static void start_stepping(const char *path)
{
    close(creat(path, 0600));
    for (struct stat status; stat(path, &status) == 0 && status.st_size == 0;)
        usleep(20000);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const long rows = strtol(argv[1], NULL, 10);
    row *grid = malloc(rows * sizeof(row));
    row *scratch = malloc(rows * sizeof(row));
    row *sources = malloc(rows * sizeof(row));
    for (long i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            grid[i][j] = scratch[i][j] = i + j;
#pragma omp parallel for schedule(static)
    for (long i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            sources[i][j] = j == 0;
    start_stepping(argv[2]);
    for (long done = 0; done < UPDATED_ROWS; done += 2 * rows) {
        relax(grid, sources, scratch, rows);
        relax(scratch, sources, grid, rows);
    }
    unlink(argv[2]);
    return grid[rows / 2][COLUMNS / 2] != rows / 2 + COLUMNS / 2;
}
