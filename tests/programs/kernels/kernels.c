/*
 * Usage: kernels SECONDS NAME...
 * Loops whose data is known. Each run_NAME repeats for SECONDS of CPU time; allocations are marked
 * NAME:ARRAY.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline))

enum {
    COUNT = 1 << 21,
    NODES = 1 << 20,
    TABLE = 256,
    ROW_LENGTH = 8,
    SIDE = 1448,
};

struct node {
    long key;
    struct node *next;
    double payload[2];
};

static double seconds;
static volatile double sink;

static double cpu_time(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double deadline(void)
{
    return cpu_time() + seconds;
}

/** A permutation of the numbers below @p count, a power of two, that forms a single cycle. */
static uint32_t successor(uint32_t value, uint32_t count)
{
    return (value * 1664525U + 1013904223U) & (count - 1);
}

static void fill(double *array, long count)
{
    for (long i = 0; i < count; i++)
        array[i] = 1.0 + (double)(i & 7);
}

KERNEL void run_triad(double *a, const double *b, const double *c, double scalar, long count)
{
    for (long i = 0; i < count; i++)
        a[i] = b[i] + scalar * c[i];
}

static void triad(void)
{
    double *a = malloc(COUNT * sizeof *a); /* triad:a */
    double *b = malloc(COUNT * sizeof *b); /* triad:b */
    double *c = malloc(COUNT * sizeof *c); /* triad:c */
    fill(a, COUNT);
    fill(b, COUNT);
    fill(c, COUNT);
    for (const double end = deadline(); cpu_time() < end;)
        run_triad(a, b, c, 3.0, COUNT);
    sink = a[1];
    free(a);
    free(b);
    free(c);
}

KERNEL double run_gather(const double *large, const int *index, const double *small, long count)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += large[index[i]] * small[i % TABLE];
    return sum;
}

static void gather(void)
{
    const long count = 8L * COUNT;
    double *large = malloc(count * sizeof *large); /* gather:large */
    int *index = malloc(NODES * sizeof *index);    /* gather:index */
    double *small = malloc(TABLE * sizeof *small); /* gather:small */
    fill(large, count);
    fill(small, TABLE);
    for (uint32_t i = 0, at = 0; i < NODES; i++)
        index[i] = (int)(at = successor(at, count));
    for (const double end = deadline(); cpu_time() < end;)
        sink = run_gather(large, index, small, NODES);
    free(large);
    free(index);
    free(small);
}

/** The load overwrites the only copy of its index, whatever the compiler would do. */
KERNEL long run_lost_index(const double *large, const int *index, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        long value;
        __asm__("movslq %1, %0; mov (%2,%0,8), %0" : "=&r"(value) : "m"(index[i]), "r"(large) : "memory");
        sum ^= value;
    }
    return sum;
}

static void lost_index(void)
{
    const long count = 4L * COUNT;
    double *large = malloc(count * sizeof *large); /* lost_index:large */
    int *index = malloc(NODES * sizeof *index);    /* lost_index:index */
    fill(large, count);
    for (uint32_t i = 0, at = 0; i < NODES; i++)
        index[i] = (int)(at = successor(at, count));
    for (const double end = deadline(); cpu_time() < end;)
        sink = (double)run_lost_index(large, index, NODES);
    free(large);
    free(index);
}

KERNEL void **run_chase(void **at, long steps)
{
    for (long i = 0; i < steps; i++)
        at = *at;
    return at;
}

static void chase(void)
{
    void **ring = malloc(COUNT * sizeof *ring); /* chase:ring */
    for (uint32_t i = 0; i < COUNT; i++)
        ring[i] = &ring[successor(i, COUNT)];
    void **at = ring;
    for (const double end = deadline(); cpu_time() < end;)
        at = run_chase(at, 100000);
    sink = at == ring;
    free(ring);
}

KERNEL int run_index_chase(const int *next, int at, long steps)
{
    for (long i = 0; i < steps; i++)
        at = next[at];
    return at;
}

static void index_chase(void)
{
    int *next = malloc(COUNT * sizeof *next); /* index_chase:next */
    for (uint32_t i = 0; i < COUNT; i++)
        next[i] = (int)successor(i, COUNT);
    int at = 0;
    for (const double end = deadline(); cpu_time() < end;)
        at = run_index_chase(next, at, 100000);
    sink = at;
    free(next);
}

KERNEL long run_list(const struct node *head)
{
    long sum = 0;
    for (const struct node *node = head; node; node = node->next)
        sum += node->key;
    return sum;
}

static void list(void)
{
    struct node **nodes = malloc(NODES * sizeof(void *));
    for (uint32_t i = 0; i < NODES; i++)
        nodes[i] = malloc(sizeof(struct node)); /* list:nodes */
    for (uint32_t i = 0; i < NODES; i++)
        *nodes[i] = (struct node){.key = i, .next = successor(i, NODES) ? nodes[successor(i, NODES)] : NULL};
    for (const double end = deadline(); cpu_time() < end;)
        sink = (double)run_list(nodes[0]);
    /* The nodes stay, since a later kernel would get their memory. */
    free(nodes);
}

static uint64_t scramble(uint64_t key)
{
    return key * key * 0x9e3779b97f4a7c15U >> 32;
}

KERNEL long run_hash(const uint64_t *slots, uint64_t mask, uint64_t first, uint64_t count)
{
    long found = 0;
    for (uint64_t key = first; key < first + count; key++) {
        uint64_t at = scramble(key) & mask;
        while (slots[at] && slots[at] != key)
            at = (at + 1) & mask;
        found += slots[at] == key;
    }
    return found;
}

static void hash(void)
{
    const uint64_t count = 8L * COUNT;
    uint64_t *slots = malloc(count * sizeof *slots); /* hash:slots */
    for (uint64_t i = 0; i < count; i++)
        slots[i] = scramble(i) % 2 ? i : 0;
    uint64_t first = 1;
    for (const double end = deadline(); cpu_time() < end;)
        sink = (double)run_hash(slots, count - 1, first += 100000, 100000);
    free(slots);
}

KERNEL void run_spmv(const int *rows, const int *columns, const double *values, const double *x, double *y,
                     int row_count)
{
    for (int row = 0; row < row_count; row++) {
        double sum = 0;
        for (int at = rows[row]; at < rows[row + 1]; at++)
            sum += values[at] * x[columns[at]];
        y[row] = sum;
    }
}

static void spmv(void)
{
    const int row_count = NODES / ROW_LENGTH;
    int *rows = malloc((row_count + 1) * sizeof *rows); /* spmv:rows */
    int *columns = malloc(NODES * sizeof *columns);     /* spmv:columns */
    double *values = malloc(NODES * sizeof *values);    /* spmv:values */
    double *x = malloc(COUNT * sizeof *x);              /* spmv:x */
    double *y = malloc(row_count * sizeof *y);          /* spmv:y */
    fill(values, NODES);
    fill(x, COUNT);
    for (int row = 0; row <= row_count; row++)
        rows[row] = row * ROW_LENGTH;
    for (uint32_t i = 0, at = 0; i < NODES; i++)
        columns[i] = (int)(at = successor(at, COUNT));
    for (const double end = deadline(); cpu_time() < end;)
        run_spmv(rows, columns, values, x, y, row_count);
    sink = y[1];
    free(rows);
    free(columns);
    free(values);
    free(x);
    free(y);
}

KERNEL void run_stencil(double *out, const double *in, double weight, long side)
{
    for (long row = 1; row < side - 1; row++)
        for (long at = row * side + 1; at < (row + 1) * side - 1; at++)
            out[at] = weight * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}

static void stencil(void)
{
    double *in = malloc(COUNT * sizeof *in);   /* stencil:in */
    double *out = malloc(COUNT * sizeof *out); /* stencil:out */
    fill(in, COUNT);
    fill(out, COUNT);
    for (const double end = deadline(); cpu_time() < end;)
        run_stencil(out, in, 0.25, SIDE);
    sink = out[SIDE + 1];
    free(in);
    free(out);
}

/* The C library has a method for each of these sizes: vectors, string instructions, streaming stores. */
static const volatile size_t piece_sizes[] = {2048, 65536, COUNT * sizeof(double)};

static void copy(void)
{
    const size_t size = COUNT * sizeof(double);
    char *from = malloc(size); /* copy:from */
    char *to = malloc(size);   /* copy:to */
    memset(from, 1, size);
    memset(to, 2, size);
    for (const double end = deadline(); cpu_time() < end;)
        for (int kind = 0; kind < 3; kind++)
            for (size_t done = 0; done < size; done += piece_sizes[kind])
                memcpy(to + done, from + done, piece_sizes[kind]);
    sink = to[1];
    free(from);
    free(to);
}

static void set(void)
{
    const size_t size = COUNT * sizeof(double);
    char *block = malloc(size); /* set:block */
    memset(block, 9, size);
    for (const double end = deadline(); cpu_time() < end;)
        for (int kind = 0; kind < 3; kind++)
            for (size_t done = 0; done < size; done += piece_sizes[kind])
                memset(block + done, 1 + kind, piece_sizes[kind]);
    sink = block[1];
    free(block);
}

KERNEL double run_arithmetic(double x, long steps)
{
    uint64_t bits = 1;
    for (long i = 0; i < steps; i++) {
        bits = bits * 6364136223846793005U + 1;
        x = x * 0.999 + 1.0 / (x + (double)(int)(bits >> 60));
    }
    return x;
}

static void arithmetic(void)
{
    for (const double end = deadline(); cpu_time() < end;)
        sink = run_arithmetic(sink + 2, 1000000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {
        {"triad", triad},
        {"gather", gather},
        {"chase", chase},
        {"index_chase", index_chase},
        {"list", list},
        {"hash", hash},
        {"spmv", spmv},
        {"stencil", stencil},
        {"copy", copy},
        {"set", set},
        {"arithmetic", arithmetic},
        {"lost_index", lost_index},
    };
    seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    for (int word = 2; word < argc; word++)
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
            if (strcmp(argv[word], kernels[i].name) == 0)
                kernels[i].run();
    return 0;
}
