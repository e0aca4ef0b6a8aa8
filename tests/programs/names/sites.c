/* Ways to allocate in C. Functions whose names start with "wrap" are wrappers, and no others. */
#include "use.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define INLINED static inline __attribute__((always_inline))

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the blocks live until the end
struct grid {
    double *x, *y;
    size_t size;
};

double *global;
static volatile size_t bytes = BYTES;

APART void die(const char *why)
{
    fprintf(stderr, "%s\n", why);
    exit(1);
}

APART void insist_on(const void *block)
{
    if (!block)
        die("no memory");
}

APART void *wrap_checked(size_t size)
{
    void *block = malloc(size);
    if (!block)
        die("no memory");
    return block;
}

APART void *wrap_tail(size_t count)
{
    return wrap_checked(count * sizeof(double));
}

APART void *wrap_aligned(size_t size)
{
    void *block;
    if (posix_memalign(&block, 64, size))
        return NULL;
    return block;
}

APART void wrap_out(size_t size, double **out)
{
    *out = malloc(size);
    insist_on(*out);
}

APART int wrap_out_tail(void **out, size_t size)
{
    return posix_memalign(out, 64, size);
}

APART void *wrap_zeroed(size_t size)
{
    void *block = wrap_aligned(size);
    insist_on(block);
    memset(block, 0, size);
    return block;
}

APART void *wrap_with_header(size_t size)
{
    char *raw = malloc(size + 64);
    void **aligned = (void **)(((uintptr_t)raw + 64) & ~(uintptr_t)63);
    aligned[-1] = raw;
    return aligned;
}

APART void *wrap_retry(size_t size)
{
    void *block = malloc(size);
    while (!block)
        block = calloc(1, size);
    return block;
}

APART double **wrap_matrix(size_t rows)
{
    double *data = wrap_checked(rows * sizeof *data);
    double **matrix = wrap_checked(rows / 8 * sizeof *matrix);
    for (size_t i = 0; i < rows / 8; i++)
        matrix[i] = &data[i * 8];
    return matrix;
}

APART double **wrap_rows(size_t rows, size_t columns)
{
    double **matrix = malloc(rows * sizeof *matrix);
    matrix[0] = malloc(rows * columns * sizeof **matrix);
    for (size_t i = 1; i < rows; i++)
        matrix[i] = matrix[0] + i * columns;
    return matrix;
}

INLINED double *wrap_inlined(size_t size)
{
    double *block = malloc(size);
    if (!block)
        abort();
    return block;
}

APART double *filled(size_t count)
{
    double *ramp = malloc(count * sizeof *ramp); /* site: ramp */
    for (size_t i = 0; i < count; i++)
        ramp[i] = (double)i;
    return ramp;
}

INLINED double *filled_inlined(size_t count)
{
    double *ones = wrap_checked(count * sizeof *ones); /* site: ones */
    for (size_t i = 0; i < count; i++)
        ones[i] = 1;
    return ones;
}

INLINED double *filled_by_pointer(size_t count)
{
    double *threes = malloc(count * sizeof *threes); /* site: threes */
    for (double *at = threes; at < threes + count; at++)
        *at = 3;
    return threes;
}

APART void fill(double *array, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array[i] = 2;
}

APART double *filled_by_call(size_t count)
{
    double *twos = malloc(count * sizeof *twos); /* site: twos */
    fill(twos, count);
    return twos;
}

APART void set_up_pair(double **first, double **second)
{
    *first = malloc(bytes);  /* site: first */
    *second = malloc(bytes); /* site: second */
}

APART struct grid *set_up_grid(void)
{
    struct grid *grid = wrap_checked(sizeof *grid);
    grid->x = wrap_checked(bytes); /* site: grid->x */
    grid->y = wrap_checked(bytes); /* site: grid->y */
    return grid;
}

APART void set_up_field(struct grid *grid, size_t size)
{
    grid->size = size;
    grid->x = malloc(size); /* site: grid->x */
}

APART void set_up_global(void)
{
    global = wrap_checked(bytes); /* site: global */
}

static void plain(void)
{
    // clang-format off
    double *a = malloc(bytes), *b = (double *)calloc(1, bytes); /* site: a b */
    double *c, *d;
    c = malloc(bytes); d = malloc(bytes); /* site: c d */
    double *wide =
        (double *)malloc(bytes); /* site: wide */
    // clang-format on
    double(*rows)[8] = malloc(bytes); /* site: rows */
    double *e, *f;
    const int failure = posix_memalign((void **)&e, 64, bytes); /* site: e */
    if (failure || (f = malloc(bytes)) == NULL)                 /* site: f */
        abort();
    use(malloc(bytes)); /* site: ? */
    void *const all[] = {a, b, c, d, wide, rows, e, f};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        use(all[i]);
}

static void wrapped(void)
{
    double *checked = wrap_checked(bytes);    /* site: checked */
    double *tail = wrap_tail(bytes / 8);      /* site: tail */
    double *aligned = wrap_aligned(bytes);    /* site: aligned */
    double *zeroed = wrap_zeroed(bytes);      /* site: zeroed */
    double *headed = wrap_with_header(bytes); /* site: headed */
    double *retried = wrap_retry(bytes);      /* site: retried */
    double **matrix = wrap_matrix(bytes / 8); /* site: matrix */
    double *inlined = wrap_inlined(bytes);    /* site: inlined */
    double *out, *out_tail;
    wrap_out(bytes, &out);                                        /* site: out */
    const int failure = wrap_out_tail((void **)&out_tail, bytes); /* site: out_tail */
    void *const all[] = {checked, tail, aligned, zeroed, headed, retried, matrix[0], inlined, out, out_tail};
    for (size_t i = 0; !failure && i < sizeof all / sizeof *all; i++)
        use(all[i]);
}

static void checked_by_macro(struct grid *grid)
{
    REQUIRE(posix_memalign((void **)&grid->x, 64, bytes) == 0); /* site: grid->x */
    REQUIRE(grid->y = malloc(bytes));                           /* site: grid->y */
    use(grid->x);
    use(grid->y);
}

int main(void)
{
    plain();
    wrapped();
    use(filled(bytes / 8));
    use(filled_inlined(bytes / 8));
    use(filled_by_call(bytes / 8));
    double *first, *second;
    set_up_pair(&first, &second);
    use(first);
    use(second);
    struct grid *grid = set_up_grid();
    use(grid->x);
    use(grid->y);
    set_up_field(grid, bytes);
    use(grid->x);
    set_up_global();
    use(global);
    use(filled_by_pointer(bytes / 8));
    double **table = wrap_rows(bytes / 64, 8); /* site: table */
    use(table[0]);
    checked_by_macro(grid);
    return 0;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
