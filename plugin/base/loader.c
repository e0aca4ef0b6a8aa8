#include "base/loader.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>

/* The linker defines these in each module. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

struct nt_address_range nt_loader_own_image(void)
{
    return (struct nt_address_range){(uintptr_t)__ehdr_start, (uintptr_t)_end};
}

static struct nt_loaded_module describe(const struct dl_phdr_info *info)
{
    struct nt_loaded_module module = {.image.start = UINT64_MAX};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uint64_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module.eh_frame_hdr = start;
        if (segment->p_type == PT_LOAD) {
            module.image.start = NT_MIN(module.image.start, start);
            module.image.end = NT_MAX(module.image.end, start + segment->p_memsz);
        }
    }
    return module;
}

struct search {
    uint64_t address;
    char *path;
    size_t order; /* By address: the modules passed so far. By order: those still to pass. */
    struct nt_loaded_module found;
};

static int match_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct nt_loaded_module module = describe(info);
    module.order = search->order++;
    if (module.image.end == 0 || !nt_address_range_holds(module.image, search->address))
        return 0;
    search->found = module;
    if (search->path)
        snprintf(search->path, PATH_MAX, "%s", info->dlpi_name);
    return 1;
}

struct nt_loaded_module nt_loader_find(uint64_t address, char *path)
{
    struct search search = {.address = address, .path = path};
    if (path)
        *path = '\0';
    dl_iterate_phdr(match_address, &search);
    return search.found;
}

static int match_order(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (search->order-- > 0)
        return 0;
    snprintf(search->path, PATH_MAX, "%s", info->dlpi_name);
    return 1;
}

bool nt_loader_path_by_order(size_t order, char path[PATH_MAX])
{
    *path = '\0';
    return dl_iterate_phdr(match_order, &(struct search){.path = path, .order = order});
}

static int read_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(struct nt_loader_changes *)changes = (struct nt_loader_changes){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct nt_loader_changes nt_loader_count_changes(void)
{
    struct nt_loader_changes changes = {0};
    dl_iterate_phdr(read_changes, &changes);
    return changes;
}

uint64_t nt_loader_eh_frame_hdr(uint64_t address)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? (uintptr_t)found.dlfo_eh_frame : 0;
#else
    return nt_loader_find(address, NULL).eh_frame_hdr;
#endif
}

struct tls_list {
    struct nt_tls_block *blocks;
    size_t capacity;
    size_t count;
    uint64_t reach; /* Static blocks are packed below the thread pointer; those of dlopen lie on the heap. */
};

static int list_tls(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct tls_list *list = context;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_TLS || !info->dlpi_tls_data || list->count == list->capacity)
            continue;
        const uint64_t distance = (uintptr_t)pthread_self() - (uintptr_t)info->dlpi_tls_data;
        list->reach += segment->p_memsz + segment->p_align;
        if (distance <= list->reach)
            list->blocks[list->count++] =
                (struct nt_tls_block){describe(info).image.start, distance, segment->p_memsz};
    }
    return 0;
}

size_t nt_loader_static_tls(struct nt_tls_block *blocks, size_t capacity)
{
    struct tls_list list = {.blocks = blocks, .capacity = capacity};
    dl_iterate_phdr(list_tls, &list);
    return list.count;
}
