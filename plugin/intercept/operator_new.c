/*
 * C++'s operator new and delete. The C++ library's own call malloc and free, and need no help. But jemalloc
 * and tcmalloc replace them with ones that do not, and a program may have replaced them itself.
 */
#include "base/loader.h"
#include "intercept/allocator.h"
#include "intercept/next.h"

#include <dlfcn.h>
#include <errno.h>

/* Every form takes at most three words, in registers, so one type can forward them all. */
typedef void *any_new(size_t size, size_t second, size_t third);
typedef void any_delete(void *block, size_t second, size_t third);

/* Each form exists for single objects and for arrays. */
#define NEW_FORMS(NEW, suffix, is_aligned) NEW(_Znwm##suffix, is_aligned) NEW(_Znam##suffix, is_aligned)
#define DELETE_FORMS(DELETE, suffix) DELETE(_ZdlPv##suffix, false) DELETE(_ZdaPv##suffix, false)
#define FORMS(NEW, DELETE)                              \
    NEW_FORMS(NEW, , false)                             \
    NEW_FORMS(NEW, RKSt9nothrow_t, false)               \
    NEW_FORMS(NEW, St11align_val_t, true)               \
    NEW_FORMS(NEW, St11align_val_tRKSt9nothrow_t, true) \
    DELETE_FORMS(DELETE, )                              \
    DELETE_FORMS(DELETE, m)                             \
    DELETE_FORMS(DELETE, RKSt9nothrow_t)                \
    DELETE_FORMS(DELETE, St11align_val_t)               \
    DELETE_FORMS(DELETE, mSt11align_val_t)              \
    DELETE_FORMS(DELETE, St11align_val_tRKSt9nothrow_t)

#define ID(symbol, is_aligned) FORM##symbol,
enum form_id {
    FORMS(ID, ID) FORM_COUNT
};

#define ROW(symbol, is_aligned) {.name = #symbol, .aligned = (is_aligned)},
static struct form {
    const char *name;
    bool aligned;  /* Its second argument is an alignment. */
    bool bypasses; /* The next definition is the allocator's own, and does not call malloc. */
    void *next;    /* NULL if the C++ library came later, by dlopen, and so could be unloaded again. */
} forms[FORM_COUNT] = {FORMS(ROW, ROW)};

static _Atomic bool found;
static bool started_without_cpp;

static void *look_up(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    return nt_address_range_holds(nt_loader_own_image(), (uintptr_t)symbol) ? NULL : symbol;
}

/** Whether some form that @p library leads to is not that of a C++ library. */
static bool has_replacements(void *library)
{
    const uintptr_t part_of_cpp = (uintptr_t)look_up(library, "_ZSt15get_new_handlerv");
    const struct nt_address_range cpp = nt_loader_find(part_of_cpp, NULL).image;
    for (const struct form *form = forms; form < forms + FORM_COUNT; form++) {
        const void *symbol = look_up(library, form->name);
        if (symbol && !nt_address_range_holds(cpp, (uintptr_t)symbol))
            return true;
    }
    return false;
}

/** A handle of the earliest library that has @p name, itself or in one that it needs. Or NULL. */
static void *open_first_with(const char *name)
{
    char path[PATH_MAX];
    for (size_t order = 0; nt_loader_path_by_order(order, path); order++) {
        void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library && look_up(library, name))
            return library;
        if (library)
            NT_NEXT(dlclose)(library);
    }
    return NULL;
}

/**
 * Without us, the C++ library would be bound to the operators of the first library that brings it in. Gives
 * that one, and keeps it loaded, if it has its own.
 */
static void *find_replacing_library(void)
{
    void *library = open_first_with(forms[0].name);
    if (!library || has_replacements(library))
        return library;
    NT_NEXT(dlclose)(library);
    return NULL;
}

/* All at once: a later dlsym() would take away a message of dlerror(), and would wait for ever on a thread
 * that a library's constructor is waiting for. */
NT_COLD static void find_forms(void)
{
    const int program_errno = errno;
    nt_allocator.free(NULL);
    void *library = started_without_cpp ? find_replacing_library() : RTLD_NEXT;
    for (struct form *form = forms; library && form < forms + FORM_COUNT; form++) {
        form->next = look_up(library, form->name);
        form->bypasses = nt_allocator_holds(form->next);
    }
    dlerror();
    errno = program_errno;
    atomic_store_explicit(&found, true, memory_order_release);
}

__attribute__((constructor)) static void find_forms_in_advance(void)
{
    started_without_cpp = !nt_next_symbol(forms[0].name);
    if (!started_without_cpp && !atomic_load(&found))
        find_forms();
}

static inline const struct form *find(enum form_id id)
{
    if (NT_UNLIKELY(!atomic_load_explicit(&found, memory_order_acquire)))
        find_forms();
    return &forms[id];
}

/** Only a C++ library can call the new-handler and throw. */
NT_COLD static void *fail_as_library_would(const struct form *form, size_t size, size_t second, size_t third)
{
    void *library = open_first_with(form->name);
    return library ? ((any_new *)look_up(library, form->name))(size, second, third) : NULL;
}

static NT_ALWAYS_INLINE void *allocate(enum form_id id, size_t size, size_t second, size_t third)
{
    const struct form *form = find(id);
    if (form->next && !form->bypasses)
        return ((any_new *)form->next)(size, second, third);
    void *block;
    if (form->next)
        block = ((any_new *)form->next)(size, second, third);
    else if (!(block = form->aligned ? nt_allocator.memalign(second, size) : nt_allocator.malloc(size)))
        return fail_as_library_would(form, size, second, third);
    return NT_ALLOCATED(block, size, NT_ALLOCATOR_NEW);
}

static inline void release(enum form_id id, void *block, size_t second, size_t third)
{
    const struct form *form = find(id);
    nt_releasing(block);
    if (form->next)
        ((any_delete *)form->next)(block, second, third);
    else
        nt_allocator.free(block);
}

#define NEW(symbol, is_aligned)                             \
    NT_EXPORT any_new symbol;                               \
    void *symbol(size_t size, size_t second, size_t third)  \
    {                                                       \
        return allocate(FORM##symbol, size, second, third); \
    }

#define DELETE(symbol, is_aligned)                        \
    NT_EXPORT any_delete symbol;                          \
    void symbol(void *block, size_t second, size_t third) \
    {                                                     \
        release(FORM##symbol, block, second, third);      \
    }

FORMS(NEW, DELETE)
