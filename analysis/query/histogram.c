#include "query/histogram.h"

#include <string.h>

/** The index of the first bin whose key is not below @p key. */
static size_t position_of(const struct nt_histogram *histogram, uint64_t key)
{
    const struct nt_bin *bins = histogram->bins.items;
    size_t low = 0, left = histogram->bins.count;
    for (; left > 1; left -= left / 2) /* Without a branch on the keys, which come at random. */
        low += left / 2 * (bins[low + left / 2 - 1].key < key);
    return low + (left == 1 && bins[low].key < key);
}

struct nt_bin *nt_histogram_bin(struct nt_histogram *histogram, uint64_t key)
{
    const size_t position = position_of(histogram, key), count = histogram->bins.count;
    if (position == count || histogram->bins.items[position].key != key) {
        NT_VEC_PUSH(&histogram->bins);
        struct nt_bin *bin = &histogram->bins.items[position];
        memmove(bin + 1, bin, (count - position) * sizeof *bin);
        *bin = (struct nt_bin){.key = key};
    }
    return &histogram->bins.items[position];
}

void nt_histogram_add_all(struct nt_histogram *histogram, const struct nt_histogram *other)
{
    NT_VEC_EACH (bin, &other->bins)
        nt_histogram_add(histogram, bin->key, bin->amount);
}

uint64_t nt_histogram_amount(const struct nt_histogram *histogram, uint64_t key)
{
    const size_t position = position_of(histogram, key);
    const bool found = position < histogram->bins.count && histogram->bins.items[position].key == key;
    return found ? histogram->bins.items[position].amount : 0;
}

const struct nt_bin *nt_histogram_largest(const struct nt_histogram *histogram)
{
    const struct nt_bin *largest = NULL;
    NT_VEC_EACH (bin, &histogram->bins)
        if (!largest || bin->amount > largest->amount)
            largest = bin;
    return largest;
}

void nt_histogram_free(struct nt_histogram *histogram)
{
    NT_VEC_FREE(&histogram->bins);
    histogram->total = 0;
}
