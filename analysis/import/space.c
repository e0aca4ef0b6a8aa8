#include "import/space.h"

#include "base/page.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LARGEST_GUARD = 64 << 10,
    STACK_REACH = 8 << 20, /**< The usual limit of the main stack. */
    HEAP_REACH = 1 << 30,  /**< How far above the program the kernel may start the heap. */
    SPARE_MAPPINGS = 1024,
};

void nt_space_free(struct nt_space *space)
{
    nt_mappings_free(&space->mappings);
    nt_map_free(&space->zeroed_starts);
    *space = (struct nt_space){0};
}

/** Copies what is still mapped, without the ids of any journal. */
static void copy_mappings(struct nt_mappings *copy, const struct nt_mappings *mappings)
{
    const struct nt_range *range;
    for (uint64_t address = 0; (range = nt_ranges_next(&mappings->ranges, address)); address = range->end) {
        struct nt_mapping piece = mappings->list.items[range->owner];
        const struct nt_extent whole = {piece.start, piece.end};
        piece.start = range->start;
        piece.end = range->end;
        piece.module = 0;
        nt_mappings_add(copy, &piece);
        copy->list.items[copy->list.count - 1].start = whole.start;
        copy->list.items[copy->list.count - 1].end = whole.end;
    }
}

void nt_space_copy(struct nt_space *copy, const struct nt_space *space)
{
    copy_mappings(&copy->mappings, &space->mappings);
    copy->program_end = space->program_end;
    size_t cursor = 0;
    for (const struct nt_map_entry *entry; (entry = nt_map_next(&space->zeroed_starts, &cursor));)
        *nt_map_insert(&copy->zeroed_starts, entry->key) = entry->value;
}

static struct nt_extent add(struct nt_space *space, const struct nt_mapping *mapping)
{
    if (mapping->start >= mapping->end)
        return (struct nt_extent){0};
    nt_mappings_add(&space->mappings, mapping);
    /* The list also holds what has been mapped over. */
    if (space->mappings.list.count > 2 * space->mappings.ranges.count + SPARE_MAPPINGS) {
        struct nt_mappings live = {0};
        copy_mappings(&live, &space->mappings);
        nt_mappings_free(&space->mappings);
        space->mappings = live;
    }
    return (struct nt_extent){mapping->start, mapping->end};
}

static const struct nt_mapping *find_kind(const struct nt_space *space, uint64_t address,
                                          enum nt_mapping_kind kind)
{
    const struct nt_mapping *mapping = nt_mappings_find(&space->mappings, address);
    return mapping && mapping->kind == kind ? mapping : NULL;
}

/** A module's zeroed data is anonymous memory to the kernel. */
static uint64_t start_beyond_module(const struct nt_space *space, uint64_t start)
{
    const struct nt_mapping *module = find_kind(space, start, NT_MAPPING_MODULE);
    const uint64_t *zeroed = module ? nt_map_find(&space->zeroed_starts, module->end) : NULL;
    return zeroed && start >= *zeroed ? nt_page_round_up(module->end) : start;
}

/** Memory is handed out downwards, so a new block comes merged with the older ones above it. */
static uint64_t end_below_older_blocks(const struct nt_space *space, const struct nt_mapping *merged)
{
    const struct nt_range *next = nt_ranges_next(&space->mappings.ranges, merged->start);
    const struct nt_mapping *top = find_kind(space, merged->end - 1, NT_MAPPING_ANONYMOUS);
    if (!next || !top || top->end != merged->end || !find_kind(space, next->start, NT_MAPPING_ANONYMOUS))
        return merged->end;
    if (next->start > merged->start)
        return next->start;
    /* The place of a block that was freed, taken again. */
    return next->start == merged->start && next->end < merged->end ? next->end : merged->end;
}

static void watch_for_stack(struct nt_space *space, const struct nt_mapping *mapping, bool inaccessible)
{
    const struct nt_extent reserved = space->reserved;
    if (inaccessible)
        space->reserved = (struct nt_extent){mapping->start, mapping->end};
    else if (mapping->start > reserved.start && mapping->start - reserved.start <= LARGEST_GUARD &&
             mapping->end >= reserved.end && mapping->start < reserved.end)
        space->fresh_stack = (struct nt_extent){mapping->start, reserved.end};
}

/**
 * The kernel names the heap only once it has grown a second time. It is the first memory above the program.
 */
static bool starts_heap(const struct nt_space *space, const struct nt_mapping *mapping)
{
    const struct nt_range *next = nt_ranges_next(&space->mappings.ranges, space->program_end);
    return space->program_end && mapping->start - space->program_end <= HEAP_REACH &&
           (!next || next->start > mapping->end);
}

static struct nt_extent map_anonymous(struct nt_space *space, const struct nt_mapped *mapped, bool nameless)
{
    char name[sizeof "[anonymous 0x0123456789abcdef]"];
    struct nt_mapping mapping = {.start = start_beyond_module(space, mapped->start),
                                 .end = mapped->end,
                                 .kind = NT_MAPPING_ANONYMOUS,
                                 .name = nameless ? name : mapped->path,
                                 .executable = mapped->executable};
    if (nameless && starts_heap(space, &mapping)) {
        mapping.name = "[heap]";
    } else if (nameless) {
        watch_for_stack(space, &mapping, mapped->inaccessible);
        if (space->fresh_stack.start == mapping.start)
            mapping.end = NT_MIN(mapping.end, space->fresh_stack.end);
        else if (!mapped->executable && !mapped->inaccessible)
            mapping.end = end_below_older_blocks(space, &mapping);
        snprintf(name, sizeof name, "[anonymous %#" PRIx64 "]", mapping.start);
    }
    return add(space, &mapping);
}

static struct nt_extent map_code(struct nt_space *space, struct nt_images *images,
                                 const struct nt_mapped *mapped)
{
    uint64_t zeroed_start;
    const struct nt_mapping module = nt_images_module(images, mapped, &zeroed_start);
    if (zeroed_start < module.end)
        *nt_map_insert(&space->zeroed_starts, module.end) = zeroed_start;
    if (!space->program_end && module.module_kind == NT_MODULE_ELF)
        space->program_end = nt_page_round_up(module.end);
    return add(space, &module);
}

static bool is_nameless(const char *path)
{
    return !*path || strcmp(path, "//anon") == 0 || nt_text_starts_with(path, "/anon_hugepage");
}

static bool is_module(const struct nt_mapped *mapped)
{
    const char *path = mapped->path;
    const bool is_memory = nt_text_starts_with(path, "/dev/zero") || nt_text_starts_with(path, "/memfd:") ||
                           nt_text_starts_with(path, "/SYSV");
    return mapped->executable && ((*path == '/' && !is_memory) || strcmp(path, "[vdso]") == 0);
}

struct nt_extent nt_space_map(struct nt_space *space, struct nt_images *images,
                              const struct nt_mapped *mapped)
{
    const char *path = mapped->path;
    if (is_nameless(path) || strcmp(path, "[heap]") == 0 || nt_text_starts_with(path, "[anon:"))
        return map_anonymous(space, mapped, is_nameless(path));
    if (is_module(mapped))
        return map_code(space, images, mapped);
    const struct nt_mapping *module = find_kind(space, mapped->start, NT_MAPPING_MODULE);
    if (module && module->file_size && strcmp(module->name, path) == 0)
        return (struct nt_extent){0}; /* Another segment of an image that is known as a whole. */
    return add(space, &(struct nt_mapping){.start = mapped->start,
                                           .end = mapped->end,
                                           .kind = strcmp(path, "[stack]") == 0 ? NT_MAPPING_MAIN_STACK
                                                                                : NT_MAPPING_NAMED,
                                           .name = path,
                                           .executable = mapped->executable});
}

struct nt_mapping *nt_space_find_data(const struct nt_space *space, uint64_t address)
{
    const struct nt_range *range = nt_ranges_next(&space->mappings.ranges, address);
    if (!range)
        return NULL;
    /* The access that makes the stack grow comes before the record of that. */
    struct nt_mapping *mapping = &space->mappings.list.items[range->owner];
    const bool grows = mapping->kind == NT_MAPPING_MAIN_STACK && range->start - address <= STACK_REACH;
    return range->start <= address || grows ? mapping : NULL;
}
