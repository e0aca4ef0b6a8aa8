#include "runtime/sanitizers.h"

#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers' own names

#define IF_LOADED __attribute__((weak, visibility("default")))

IF_LOADED void __sanitizer_set_report_path(const char *path);
IF_LOADED void __tsan_init(void);
IF_LOADED void __msan_init(void);

bool nt_sanitizer_is_present(void)
{
    return __sanitizer_set_report_path != NULL;
}

/* These two need all code to be instrumented: they see our calls of memcpy, but not what orders them. */
const char *nt_sanitizer_in_conflict(void)
{
    return __tsan_init ? "ThreadSanitizer" : __msan_init ? "MemorySanitizer" : NULL;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
