/* Preloaded in place of numatrace: prints a line with the stack of each large allocation, and of each team's
 * start, as "KIND OFFSET PATH OFFSET PATH ...", divided by tabs. */
#include "use.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void print_frame(const char *address)
{
    Dl_info info;
    struct link_map *module;
    if (dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP))
        printf("\t%lx\t%s", (unsigned long)address - module->l_addr, info.dli_fname);
}

static __attribute__((noinline)) void record(size_t size)
{
    void *stack[32];
    if (size < BYTES)
        return;
    const int depth = backtrace(stack, 32);
    printf("heap");
    for (int i = 2; i < depth; i++)
        print_frame((const char *)stack[i] - 1);
    printf("\n");
}

static void record_team(const char *kind, const char *address)
{
    printf("%s", kind);
    print_frame(address);
    printf("\n");
}

void *malloc(size_t size)
{
    record(size);
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    record(count * size);
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    record(size);
    return __libc_realloc(block, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    record(size);
    *block = __libc_memalign(alignment, size);
    return *block == NULL;
}

/* The regions' bodies need not run. */
void GOMP_parallel(const char *body)
{
    record_team("body", body);
    record_team("call", (const char *)__builtin_return_address(0) - 1);
}

void __kmpc_fork_call(const void *location, int arguments, const char *body)
{
    (void)location;
    (void)arguments;
    record_team("body", body);
    record_team("call", (const char *)__builtin_return_address(0) - 1);
}
