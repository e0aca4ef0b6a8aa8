#include "intercept/next.h"

#include <dlfcn.h>
#include <errno.h>

void *nt_next_symbol(const char *name)
{
    const int program_errno = errno;
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        dlerror();
    errno = program_errno;
    return symbol;
}
