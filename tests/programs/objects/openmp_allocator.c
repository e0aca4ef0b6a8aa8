/* Two blocks that LLVM's runtime takes from one pool. */
#include "work.h"

#include <omp.h>

int main(void)
{
    enum {
        SIZE = 64 << 10
    };
    void *first = omp_alloc(SIZE, omp_default_mem_alloc);  // first block
    void *second = omp_alloc(SIZE, omp_default_mem_alloc); // second block
    sweep(first, SIZE, 0.05);
    sweep(second, SIZE, 0.05);
    omp_free(first, omp_default_mem_alloc);
    omp_free(second, omp_default_mem_alloc);
    return 0;
}
