/* A comment "owners:" lists what the outermost callers call the blocks of its line. */
#include "macros.h"
#include "use.h"

#define renew(size, pointer) pointer = realloc(pointer, size)

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the blocks live until the end
struct vector {
    double *values, *spare;
    size_t size;
};

static volatile size_t bytes = BYTES;

static struct vector *create(void)
{
    struct vector *vector = calloc(1, sizeof *vector);
    vector->values = malloc(bytes); /* owners: p->values q->values */
    return vector;
}

static void init(size_t size, struct vector *vector)
{
    vector->size = size;
    vector->values = malloc(size); /* owners: r.values */
}

static double *ones(void)
{
    double *array = malloc(bytes); /* owners: a */
    for (size_t i = 0; i < COUNT; i++)
        array[i] = 1;
    return array;
}

static double *keeps_its_own(double *result)
{
    double *scratch = malloc(bytes); /* owners: scratch */
    use(scratch);
    free(scratch);
    return result;
}

struct record {
    void *block;
    struct record *next;
} * records;

__attribute__((noinline)) void *wrap_tracked(size_t size)
{
    void *block = malloc(size);
    struct record *record = malloc(sizeof *record);
    record->block = block;
    record->next = records;
    records = record;
    return block;
}

__attribute__((noinline)) double ***wrap_cube(size_t a, size_t b, size_t c)
{
    double ***cube = malloc(a * sizeof *cube);
    double **rows = malloc(a * b * sizeof *rows);
    double *cells = malloc(a * b * c * sizeof *cells);
    for (size_t i = 0; i < a; i++) {
        cube[i] = rows + i * b;
        for (size_t j = 0; j < b; j++)
            cube[i][j] = cells + (i * b + j) * c;
    }
    return cube;
}

static void by_macros(struct vector *vector)
{
    int status;
    ALLOCATE(vector->spare, bytes / 8); /* owners: p->spare */
    use(vector->spare);
    renew(2 * bytes, vector->spare); /* owners: p->spare */
    use(vector->spare);
    ALIGNED(status, bytes, vector->values); /* owners: p->values */
    if (status == 0)
        use(vector->values);
}

int main(void)
{
    struct vector *p = create(), *q = create(), r;
    init(bytes, &r);
    double *a = ones();
    double *same = keeps_its_own(a);
    use(p->values);
    use(q->values);
    use(r.values);
    use(same);
    by_macros(p);
    double *tracked = wrap_tracked(bytes);         /* owners: tracked */
    double ***field = wrap_cube(2, 4, bytes / 64); /* owners: field */
    use(tracked);
    use(field[0][0]);
    return 0;
}
// NOLINTEND(clang-analyzer-unix.Malloc)
