/**
 * numatrace: a memory and NUMA profiler for MPI+OpenMP programs. With these calls a program tells it what to
 * sample, and what its phases and its data are called.
 *
 * There is no library to link, and without numatrace the calls do nothing. Any thread may make them, but no
 * signal handler. None fails or changes errno. Names are copied, up to 255 bytes. For C99, C++ and later.
 */
#ifndef NUMATRACE_H
#define NUMATRACE_H

#include <elf.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define NUMATRACE_VERSION "0.1.0"

/* Keeps GCC from warning that memory which is named before it is filled is used uninitialised. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__INTEL_COMPILER)
#define NUMATRACE_PRIVATE_UNREAD(parameter) __attribute__((access(none, parameter)))
#else
#define NUMATRACE_PRIVATE_UNREAD(parameter)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/**
 * From now on, no thread of this process has its samples stored. Allocations, first touches, regions and MPI
 * calls are still followed. Pauses do not nest: one numatrace_resume() ends any number of them.
 */
static inline void numatrace_pause(void);
static inline void numatrace_resume(void);

/** Enters a region on the calling thread. It holds the teams that the thread starts, and its MPI calls. */
static inline void numatrace_phase_begin(const char *name);

/**
 * Ends the calling thread's innermost phase of that name (of any name, for NULL), and the phases within it.
 * Does nothing if there is none, or if it began outside the OpenMP construct that the thread is in.
 */
static inline void numatrace_phase_end(const char *name);

/**
 * Makes @p size bytes an object of that name, until they are released or named again. They may be a whole
 * block or any part of one. A NULL or empty name takes their names away.
 */
NUMATRACE_PRIVATE_UNREAD(1)
static inline void numatrace_name_range(const void *address, size_t size, const char *name);

/*
 * The rest is no part of the interface, but programs are compiled with it, so libnumatrace.so honours it for
 * good. That library has an ELF note named "numatrace", which holds the distance from the note's contents to
 * a function. A weak symbol would stay null in a program that is not position-independent, and dlsym() needs
 * -ldl before glibc 2.34; neither would see a library that the OpenMP runtime has loaded.
 */

enum numatrace_private_request {
    NUMATRACE_PRIVATE_PAUSE = 1,
    NUMATRACE_PRIVATE_RESUME = 2,
    NUMATRACE_PRIVATE_PHASE_BEGIN = 3,
    NUMATRACE_PRIVATE_PHASE_END = 4,
    NUMATRACE_PRIVATE_NAME_RANGE = 5
};

/** Ignores requests that it does not know. */
NUMATRACE_PRIVATE_UNREAD(2)
typedef void numatrace_private_entry(int request, const void *address, size_t size, const char *name,
                                     size_t name_length);

/** How struct dl_phdr_info starts. <link.h> declares that only with _GNU_SOURCE. */
struct numatrace_private_module {
    const char *base;
    const char *path;
    const Elf64_Phdr *segments;
    Elf64_Half segment_count;
};

int numatrace_private_each_module(int (*visit)(struct numatrace_private_module *, size_t, void *),
                                  void *context) __asm__("dl_iterate_phdr")
    __attribute__((visibility("default")));

#if defined(__cplusplus) && __cplusplus >= 201103L
#define NUMATRACE_PRIVATE_NULL nullptr
#else
#define NUMATRACE_PRIVATE_NULL NULL
#endif

static inline int numatrace_private_search(struct numatrace_private_module *module, size_t size, void *entry)
{
    const char owner[12] = "numatrace";
    const Elf64_Phdr *segment = module->segments;
    (void)size;
    for (; segment < module->segments + module->segment_count; segment++) {
        Elf64_Sword distance;
        size_t at = 0;
        if (segment->p_type != PT_NOTE || segment->p_vaddr == 0 || !module->base)
            continue; /* Without a base it is the program itself. */
        for (; at + sizeof owner + sizeof distance <= segment->p_memsz; at += sizeof distance) {
            const char *place = module->base + segment->p_vaddr + at;
            if (memcmp(place, owner, sizeof owner) != 0)
                continue;
            memcpy(&distance, place + sizeof owner, sizeof distance);
            place += sizeof owner;
            place += distance;
            memcpy(entry, &place, sizeof place);
            return 1;
        }
    }
    return 0;
}

NUMATRACE_PRIVATE_UNREAD(2)
static inline void numatrace_private_send(int request, const void *address, size_t size, const char *name)
{
    static numatrace_private_entry *found;
    static int absent;
    numatrace_private_entry *entry = __atomic_load_n(&found, __ATOMIC_ACQUIRE);
    if (!entry && !__atomic_load_n(&absent, __ATOMIC_RELAXED)) {
        if (numatrace_private_each_module(numatrace_private_search, &entry))
            __atomic_store_n(&found, entry, __ATOMIC_RELEASE);
        else if (!getenv("OMP_TOOL_LIBRARIES")) /* The OpenMP runtime loads those when it is first used. */
            __atomic_store_n(&absent, 1, __ATOMIC_RELAXED);
    }
    if (entry)
        entry(request, address, size, name, name ? strlen(name) : 0);
}

static inline void numatrace_pause(void)
{
    numatrace_private_send(NUMATRACE_PRIVATE_PAUSE, NUMATRACE_PRIVATE_NULL, 0, NUMATRACE_PRIVATE_NULL);
}

static inline void numatrace_resume(void)
{
    numatrace_private_send(NUMATRACE_PRIVATE_RESUME, NUMATRACE_PRIVATE_NULL, 0, NUMATRACE_PRIVATE_NULL);
}

static inline void numatrace_phase_begin(const char *name)
{
    numatrace_private_send(NUMATRACE_PRIVATE_PHASE_BEGIN, NUMATRACE_PRIVATE_NULL, 0, name);
}

static inline void numatrace_phase_end(const char *name)
{
    numatrace_private_send(NUMATRACE_PRIVATE_PHASE_END, NUMATRACE_PRIVATE_NULL, 0, name);
}

static inline void numatrace_name_range(const void *address, size_t size, const char *name)
{
    numatrace_private_send(NUMATRACE_PRIVATE_NAME_RANGE, address, size, name);
}

#ifdef __cplusplus
}
#endif

#endif
