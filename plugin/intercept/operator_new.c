/*
 * C++'s operator new and delete. The C++ library's own call malloc and free, and need no help. But jemalloc
 * and tcmalloc replace them with ones that do not, and a program may have replaced them itself.
 */
#include "intercept/allocator.h"
#include "intercept/next.h"

#include <dlfcn.h>

/* Every form takes at most three words, in registers, so one type can forward them all. */
typedef void *any_new(size_t size, size_t second, size_t third);
typedef void any_delete(void *block, size_t second, size_t third);

struct form {
    const char *name;
    bool aligned;  /* Its second argument is an alignment. */
    bool bypasses; /* The next definition is the allocator's own, and does not call malloc. */
    void *next;    /* NULL if the C++ library came later, by dlopen, and so could be unloaded again. */
    _Atomic bool found;
};

static const struct form *find(struct form *form)
{
    if (NT_UNLIKELY(!atomic_load_explicit(&form->found, memory_order_acquire))) {
        nt_allocator.free(NULL);
        form->next = nt_next_symbol(form->name);
        form->bypasses = nt_allocator_holds(form->next);
        atomic_store_explicit(&form->found, true, memory_order_release);
    }
    return form;
}

/** Only the C++ library can call the new-handler and throw. */
static void *fail_as_library_would(const struct form *form, size_t size, size_t second, size_t third)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1", "libc++.so.1"};
    for (size_t i = 0; i < NT_COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        any_new *real = library ? (any_new *)dlsym(library, form->name) : NULL;
        if (real)
            return real(size, second, third);
    }
    return NULL;
}

static NT_ALWAYS_INLINE void *allocate(struct form *wanted, size_t size, size_t second, size_t third)
{
    const struct form *form = find(wanted);
    if (form->next && !form->bypasses)
        return ((any_new *)form->next)(size, second, third);
    void *block;
    if (form->next)
        block = ((any_new *)form->next)(size, second, third);
    else if (!(block = form->aligned ? nt_allocator.memalign(second, size) : nt_allocator.malloc(size)))
        return fail_as_library_would(form, size, second, third);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_NEW);
}

static inline void release(struct form *wanted, void *block, size_t second, size_t third)
{
    const struct form *form = find(wanted);
    nt_releasing(block);
    if (form->next)
        ((any_delete *)form->next)(block, second, third);
    else
        nt_allocator.free(block);
}

#define NEW(symbol, is_aligned)                                               \
    NT_EXPORT any_new symbol;                                                 \
    void *symbol(size_t size, size_t second, size_t third)                    \
    {                                                                         \
        static struct form form = {.name = #symbol, .aligned = (is_aligned)}; \
        return allocate(&form, size, second, third);                          \
    }

#define DELETE(symbol)                                    \
    NT_EXPORT any_delete symbol;                          \
    void symbol(void *block, size_t second, size_t third) \
    {                                                     \
        static struct form form = {.name = #symbol};      \
        release(&form, block, second, third);             \
    }

/* Each form exists for single objects and for arrays. */
#define NEW_FORMS(suffix, is_aligned) NEW(_Znwm##suffix, is_aligned) NEW(_Znam##suffix, is_aligned)
#define DELETE_FORMS(suffix) DELETE(_ZdlPv##suffix) DELETE(_ZdaPv##suffix)

NEW_FORMS(, false)
NEW_FORMS(RKSt9nothrow_t, false)
NEW_FORMS(St11align_val_t, true)
NEW_FORMS(St11align_val_tRKSt9nothrow_t, true)
DELETE_FORMS()
DELETE_FORMS(m)
DELETE_FORMS(RKSt9nothrow_t)
DELETE_FORMS(St11align_val_t)
DELETE_FORMS(mSt11align_val_t)
DELETE_FORMS(St11align_val_tRKSt9nothrow_t)
