/** Attributes and small macros that every part uses. */
#ifndef NT_BASE_COMPILER_H
#define NT_BASE_COMPILER_H

/** An entry point of a library that is loaded into the user's program. All else is hidden. */
#define NT_EXPORT __attribute__((visibility("default")))
#define NT_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
/** Seldom run: kept out of its hot callers. */
#define NT_COLD __attribute__((cold, noinline))
/** For a function that is to be specialised by its constant arguments. */
#define NT_ALWAYS_INLINE inline __attribute__((always_inline))
#define NT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/** Thread-local without __tls_get_addr, which may call malloc. Static TLS is scarce after dlopen. */
#define NT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define NT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NT_COMPARE(a, b) (((a) > (b)) - ((a) < (b))) /**< For qsort(). */

#endif
