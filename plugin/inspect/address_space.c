#include "inspect/address_space.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "inspect/own_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL_START UINT64_C(0xff00000000000000)
#define DELETED " (deleted)"
enum {
    LONGEST_MAPS = 256 << 20,
    PAUSE_PER_COST = 50
};

struct maps_line {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool executable;
    char *name;
};

static char *skip_field(char *text)
{
    text += strspn(text, " ");
    return text + strcspn(text, " ");
}

/** Cuts the next line off @p text. False at the end. */
static bool parse_line(char **text, struct maps_line *line)
{
    char *at = *text, *newline = strchr(at, '\n');
    if (!newline)
        return false;
    *newline = '\0';
    *text = newline + 1;
    line->start = strtoull(at, &at, 16);
    line->end = strtoull(at + (*at == '-'), &at, 16);
    line->executable = newline - at > 3 && at[3] == 'x';
    line->offset = strtoull(skip_field(at), &at, 16);
    line->inode = strtoull(skip_field(at), &at, 10);
    line->name = at + strspn(at, " ");
    return true;
}

static struct nt_mapping plain_mapping(const struct maps_line *line)
{
    struct nt_mapping mapping = {.start = line->start,
                                 .end = line->end,
                                 .kind = NT_MAPPING_NAMED,
                                 .name = line->name,
                                 .executable = line->executable};
    if (!*line->name || strcmp(line->name, "[heap]") == 0 || nt_text_starts_with(line->name, "[anon:")) {
        mapping.kind = NT_MAPPING_ANONYMOUS;
        mapping.name = *line->name ? line->name : "[anonymous]";
    } else if (strcmp(line->name, "[stack]") == 0) {
        mapping.kind = NT_MAPPING_MAIN_STACK;
    } else if (strcmp(line->name, "[vsyscall]") == 0) {
        mapping.kind = NT_MAPPING_MODULE;
        mapping.module_kind = NT_MODULE_VSYSCALL;
        mapping.bias = line->start;
    }
    return mapping;
}

/** A file without a build id is known by its size and age, if the mapped one still has that name. */
static void identify_by_status(struct nt_mapping *module, uint64_t inode)
{
    struct stat status;
    if (!*module->build_id && stat(module->name, &status) == 0 && status.st_ino == inode) {
        module->file_size = (uint64_t)status.st_size;
        module->modified = nt_nanoseconds(status.st_mtim);
    }
}

/** Adds the module whose first mapping is @p head, if it is one. Gives whether @p old had it already. */
static bool add_module(struct nt_mappings *mappings, const struct nt_mappings *old,
                       const struct maps_line *head)
{
    if (nt_text_ends_with(head->name, DELETED))
        head->name[strlen(head->name) - strlen(DELETED)] = '\0';
    const struct nt_mapping *known = nt_mappings_find(old, head->start);
    if (known && known->kind == NT_MAPPING_MODULE && known->start == head->start &&
        strcmp(known->name, head->name) == 0)
        return nt_mappings_add(mappings, known);
    struct nt_mapping module = {.start = head->start,
                                .end = head->end,
                                .kind = NT_MAPPING_MODULE,
                                .name = head->name,
                                .module_kind = head->inode ? NT_MODULE_ELF : NT_MODULE_VDSO};
    char build_id[NT_BUILD_ID_TEXT_SIZE];
    if (nt_own_memory_describe_image(&module, build_id)) {
        identify_by_status(&module, head->inode);
        nt_mappings_add(mappings, &module);
    }
    return false;
}

static size_t count_modules(const struct nt_mappings *mappings)
{
    size_t count = 0;
    NT_VEC_EACH (mapping, &mappings->list)
        count += mapping->kind == NT_MAPPING_MODULE && mapping->module_kind <= NT_MODULE_VDSO;
    return count;
}

/** Gives the number of modules that were in @p old too. */
static size_t parse_maps(struct nt_mappings *mappings, const struct nt_mappings *old, char *text)
{
    /* Only a file with code is looked into: reading other files' pages, or a device's, could have effects. */
    NT_VEC(struct maps_line) heads = {0};
    struct maps_line line, head = {0};
    bool head_listed = true;
    while (parse_line(&text, &line)) {
        const struct nt_mapping mapping = plain_mapping(&line);
        nt_mappings_add(mappings, &mapping);
        const bool is_file = line.inode || strcmp(line.name, "[vdso]") == 0;
        /* Some linkers map the file's first page again for the next segment. */
        const bool goes_on = line.inode == head.inode && (line.offset > 0 || line.start == head.end);
        if (is_file && !goes_on) {
            head = line;
            head_listed = line.offset > 0;
        }
        head.end = is_file ? line.end : head.end;
        if (is_file && line.executable && !head_listed)
            head_listed = NT_VEC_APPEND(&heads, head);
    }
    size_t kept = 0;
    NT_VEC_EACH (module, &heads)
        kept += add_module(mappings, old, module);
    NT_VEC_FREE(&heads);
    return kept;
}

static void read_mappings(struct nt_address_space *space)
{
    const uint64_t started = nt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    space->read_this_round = true;
    space->read_at = space->now;
    char *text = nt_file_read("/proc/thread-self/maps", LONGEST_MAPS, NULL);
    if (!text)
        return;
    if (space->code_unloaded)
        nt_mappings_free(&space->mappings);
    struct nt_mappings fresh = {0};
    nt_mappings_add(&fresh, &(struct nt_mapping){.start = KERNEL_START,
                                                 .end = UINT64_MAX,
                                                 .kind = NT_MAPPING_MODULE,
                                                 .name = "[kernel]",
                                                 .module_kind = NT_MODULE_KERNEL,
                                                 .build_id = space->boot_id});
    space->code_changed |= parse_maps(&fresh, &space->mappings, text) < count_modules(&space->mappings);
    nt_free(text);
    nt_mappings_free(&space->mappings);
    space->mappings = fresh;
    space->stale = space->code_unloaded = false;
    space->read_cost = nt_clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
}

void nt_address_space_init(struct nt_address_space *space, struct nt_recorder *recorder, bool interposed)
{
    *space = (struct nt_address_space){.recorder = recorder,
                                       .shelf_life = interposed ? 10 * NT_SECOND : NT_SECOND / 4};
    snprintf(space->perf_map, sizeof space->perf_map, "/tmp/perf-%d.map", getpid());
    nt_boot_id(space->boot_id);
}

void nt_address_space_deinit(struct nt_address_space *space)
{
    nt_variables_free(&space->variables);
    nt_mappings_free(&space->mappings);
}

void nt_address_space_begin_round(struct nt_address_space *space, uint64_t now, uint32_t code,
                                  uint32_t mappings)
{
    space->now = now;
    space->read_this_round = false;
    nt_variables_forget(&space->variables);
    space->stale |= mappings != space->mapping_generation || now - space->read_at > space->shelf_life;
    if (code != space->code_generation)
        space->code_unloaded = space->code_changed = true;
    space->code_generation = code;
    space->mapping_generation = mappings;
}

struct nt_mapping *nt_address_space_data(struct nt_address_space *space, uint64_t address)
{
    struct nt_mapping *mapping = nt_mappings_find(&space->mappings, address);
    /* Samples of memory that is gone would otherwise have us read the list in every round. */
    const bool affordable = space->now - space->read_at >= space->read_cost * PAUSE_PER_COST;
    if (space->read_this_round || !(space->code_unloaded || ((!mapping || space->stale) && affordable)))
        return mapping;
    read_mappings(space);
    return nt_mappings_find(&space->mappings, address);
}

static const struct nt_mapping *code_mapping(struct nt_address_space *space, uint64_t ip)
{
    const struct nt_mapping *mapping = nt_address_space_data(space, ip);
    if (space->read_this_round || (mapping && (mapping->kind == NT_MAPPING_MODULE || mapping->executable)))
        return mapping;
    read_mappings(space);
    return nt_mappings_find(&space->mappings, ip);
}

nt_code nt_address_space_code(struct nt_address_space *space, uint64_t ip)
{
    code_mapping(space, ip);
    return nt_mappings_code(&space->mappings, space->recorder, ip, space->perf_map);
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
    struct nt_address_space *space = context;
    return nt_variables_read(&space->variables, address, out, size);
}

static uint64_t find_eh_frame_hdr(void *context, uint64_t ip)
{
    const struct nt_mapping *mapping = code_mapping(context, ip);
    return mapping ? mapping->eh_frame_hdr : 0;
}

struct nt_process_image nt_address_space_image(struct nt_address_space *space)
{
    return (struct nt_process_image){read_memory, find_eh_frame_hdr, space};
}
