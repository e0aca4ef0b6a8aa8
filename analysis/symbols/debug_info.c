#include "symbols/debug_info.h"

#include "base/interner.h"
#include "base/text.h"
#include "symbols/debug_unit.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/local_names.h"

#include <dwarf.h>
#include <string.h>

enum {
    /* No table leads from data to its unit. Beyond the units whose code ran, this much is searched. */
    STATIC_SEARCH_BYTES = 16 << 20
};

struct nt_debug_info {
    Dwarf *dwarf;
    Elf *shared_elf;
    Dwarf *shared_dwarf;
    NT_VEC(struct nt_debug_unit) units;
    struct nt_spans unit_spans; /* From the units themselves, since clang writes no .debug_aranges. */
    struct nt_interner paths;
    struct nt_local_names local_names;
    bool damaged;
};

static void list_units(struct nt_debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    int result;
    while ((result = dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        info->damaged |= !nt_spans_add_die(&info->unit_spans, &die, info->units.count);
        NT_VEC_PUSH(&info->units)->die = die;
    }
    info->damaged |= result < 0 || info->units.count == 0;
    nt_spans_sort(&info->unit_spans);
}

static bool open_dwarf(struct nt_debug_info *info, Elf *elf, const char *path, struct nt_error *error)
{
    info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!info->dwarf)
        return nt_fail(error, "%s", dwarf_errmsg(-1));
    if (!nt_elf_section(elf, ".gnu_debugaltlink"))
        return true;
    info->shared_elf = nt_elf_open_shared_debug_file(info->dwarf, path);
    info->shared_dwarf = info->shared_elf ? dwarf_begin_elf(info->shared_elf, DWARF_C_READ, NULL) : NULL;
    if (!info->shared_dwarf)
        return nt_fail(error, "the part that dwz moved to another file is missing");
    dwarf_setalt(info->dwarf, info->shared_dwarf);
    return true;
}

struct nt_debug_info *nt_debug_info_create(Elf *elf, const char *path, struct nt_error *error)
{
    struct nt_debug_info *info = nt_alloc(1, sizeof *info);
    if (!open_dwarf(info, elf, path, error)) {
        nt_debug_info_destroy(info);
        return NULL;
    }
    list_units(info);
    return info;
}

void nt_debug_info_destroy(struct nt_debug_info *info)
{
    if (!info)
        return;
    NT_VEC_EACH (unit, &info->units)
        nt_debug_unit_free(unit);
    NT_VEC_FREE(&info->units);
    nt_spans_free(&info->unit_spans);
    nt_interner_free(&info->paths);
    nt_local_names_free(&info->local_names);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared_dwarf);
    elf_end(info->shared_elf);
    nt_free(info);
}

bool nt_debug_info_is_damaged(const struct nt_debug_info *info)
{
    NT_VEC_EACH (unit, &info->units)
        if (unit->damaged)
            return true;
    return info->damaged;
}

static struct nt_debug_unit *unit_at(struct nt_debug_info *info, uint64_t address)
{
    const struct nt_span *span = nt_spans_find(&info->unit_spans, address);
    return span ? &info->units.items[span->item] : NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

static const char *full_path(struct nt_debug_info *info, Dwarf_Die *unit, const char *file)
{
    const char *directory = file && *file != '/' ? text_of(unit, DW_AT_comp_dir) : NULL;
    if (!directory || *directory != '/')
        return file;
    char *path = nt_text_format("%s/%s", directory, nt_text_starts_with(file, "./") ? file + 2 : file);
    const uint32_t id = nt_interner_add_text(&info->paths, path);
    nt_free(path);
    return nt_interner_get(&info->paths, id);
}

/* Not dwarf_decl_file(), which takes DWARF 5's file 0 for none. */
static const char *file_of(struct nt_debug_info *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(info, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

struct nt_position nt_debug_info_declaration(struct nt_debug_info *info, Dwarf_Die *die)
{
    return (struct nt_position){file_of(info, die, DW_AT_decl_file), number_of(die, DW_AT_decl_line),
                                number_of(die, DW_AT_decl_column)};
}

static struct nt_position call_position(struct nt_debug_info *info, Dwarf_Die *inlined)
{
    return (struct nt_position){file_of(info, inlined, DW_AT_call_file), number_of(inlined, DW_AT_call_line),
                                number_of(inlined, DW_AT_call_column)};
}

static struct nt_position row_position(struct nt_debug_info *info, struct nt_debug_unit *unit,
                                       Dwarf_Line *row)
{
    int line = 0, column = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0)
        return (struct nt_position){0};
    return (struct nt_position){full_path(info, &unit->die, dwarf_linesrc(row, NULL, NULL)), (uint32_t)line,
                                (uint32_t)column};
}

/* The first row of the unit's line table at or after @p address. */
static size_t first_row(Dwarf_Lines *rows, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        Dwarf_Addr at = 0;
        dwarf_lineaddr(dwarf_onesrcline(rows, middle), &at);
        if (at < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

struct nt_position nt_debug_info_entry(struct nt_debug_info *info, uint64_t address)
{
    struct nt_debug_unit *unit = unit_at(info, address);
    Dwarf_Lines *rows;
    size_t count;
    if (!unit || dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return (struct nt_position){0};
    for (size_t i = first_row(rows, count, address); i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr at;
        bool ends, statement;
        if (dwarf_lineaddr(row, &at) != 0 || at != address)
            break;
        /* The function before may leave rows here, but none that begins a statement. */
        if (dwarf_lineendsequence(row, &ends) == 0 && !ends &&
            dwarf_linebeginstatement(row, &statement) == 0 && statement)
            return row_position(info, unit, row);
    }
    return (struct nt_position){0};
}

static const char *own_name(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    if (!name)
        name = text_of(die, DW_AT_MIPS_linkage_name);
    return name ? name : text_of(die, DW_AT_name);
}

/* Clang ties an outlined body to no function. It is the last one that begins above it in its file. */
static const char *enclosing_name(struct nt_debug_info *info, struct nt_debug_unit *unit, Dwarf_Die *body)
{
    const struct nt_position inner = nt_debug_info_declaration(info, body);
    const char *best = NULL;
    uint32_t best_line = 0;
    NT_VEC_EACH (function, &unit->functions) {
        const uint32_t line = number_of(&function->die, DW_AT_decl_line);
        /* A template's instances share a line, and each comes before its own bodies. */
        if (line > inner.line || line < best_line || (line == best_line && function->die.addr > body->addr))
            continue;
        const char *name = own_name(&function->die), *plain = text_of(&function->die, DW_AT_name);
        const char *file = file_of(info, &function->die, DW_AT_decl_file);
        const bool lambda = name && plain && nt_text_starts_with(name, "_ZZ");
        if (name && !lambda && !nt_is_anonymous_outlined(name) && file && inner.file &&
            strcmp(file, inner.file) == 0) {
            best = name;
            best_line = line;
        }
    }
    return best;
}

static void add_scope(struct nt_debug_info *info, struct nt_debug_unit *unit, Dwarf_Die die,
                      struct nt_position position, nt_scopes *scopes)
{
    const char *name = own_name(&die);
    const char *method =
        name && !nt_text_starts_with(name, "_Z") ? nt_local_method_name(&info->local_names, &die) : NULL;
    if (method)
        name = method;
    else if (name && nt_is_anonymous_outlined(name))
        name = enclosing_name(info, unit, &die);
    else if (name && unit->main_program && nt_is_fortran_main(name))
        name = unit->main_program;
    *NT_VEC_PUSH(scopes) = (struct nt_scope){die, true, name, unit->fortran, position};
}

void nt_debug_info_scopes(struct nt_debug_info *info, uint64_t address, nt_scopes *scopes)
{
    scopes->count = 0;
    struct nt_debug_unit *unit = unit_at(info, address);
    if (!unit)
        return;
    Dwarf_Lines *rows;
    size_t count;
    unit->damaged |= dwarf_getsrclines(&unit->die, &rows, &count) != 0;
    struct nt_position position = {0};
    if (!unit->damaged)
        position = row_position(info, unit, dwarf_getsrc_die(&unit->die, address));
    const struct nt_debug_function *function = nt_debug_unit_function(unit, address);
    if (!function) {
        *NT_VEC_PUSH(scopes) = (struct nt_scope){.fortran = unit->fortran, .position = position};
        return;
    }
    const struct nt_span *span = nt_spans_find(&function->inlined_spans, address);
    for (size_t next = span ? span->item + 1 : 0; next; next = function->inlined.items[next - 1].caller) {
        Dwarf_Die *die = &function->inlined.items[next - 1].die;
        add_scope(info, unit, *die, position, scopes);
        position = call_position(info, die);
    }
    add_scope(info, unit, function->die, position, scopes);
}

static bool find_static(const struct nt_debug_unit *unit, const char *name, uint64_t value, bool thread_local,
                        Dwarf_Die *die)
{
    NT_VEC_EACH (block, &unit->common_blocks) {
        const char *own = dwarf_diename(block);
        if (own && strcmp(own, name) == 0) {
            *die = *block;
            return true;
        }
    }
    const uint64_t *index = nt_map_find(&unit->static_indices[thread_local], value);
    if (index)
        *die = unit->statics.items[*index];
    return index;
}

bool nt_debug_info_static(struct nt_debug_info *info, const char *name, uint64_t value, bool thread_local,
                          Dwarf_Die *die)
{
    NT_VEC_EACH (unit, &info->units)
        if (find_static(unit, name, value, thread_local, die))
            return true;
    NT_VEC_EACH (unit, &info->units) {
        if (dwarf_dieoffset(&unit->die) > STATIC_SEARCH_BYTES)
            break;
        nt_debug_unit_index(unit);
        if (find_static(unit, name, value, thread_local, die))
            return true;
    }
    return false;
}
