/** The definitions that our interposers stand in front of. */
#ifndef NT_INTERCEPT_NEXT_H
#define NT_INTERCEPT_NEXT_H

/** The next definition of @p name after ours, or NULL. Keeps errno, and leaves no error for dlerror(). */
void *nt_next_symbol(const char *name);

/** The next definition of @p name, looked up once. For functions that the C library always has. */
#define NT_NEXT(name)                                                           \
    __extension__({                                                             \
        static __typeof__(&(name)) cached;                                      \
        __typeof__(&(name)) known = __atomic_load_n(&cached, __ATOMIC_RELAXED); \
        if (__builtin_expect(!known, 0)) {                                      \
            known = (__typeof__(&(name)))nt_next_symbol(#name);                 \
            __atomic_store_n(&cached, known, __ATOMIC_RELAXED);                 \
        }                                                                       \
        known;                                                                  \
    })

#endif
