#include "symbols/symbol_table.h"

#include "base/file.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "symbols/elf_file.h"
#include "symbols/patterns.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_LISTING = 256 << 20,
    /* The kernel lists no sizes. A longer way to the next symbol is a gap between its parts. */
    LARGEST_KERNEL_SYMBOL = 4 << 20,
};

static void index_symbols(struct nt_symbol_table *table)
{
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct nt_symbol *symbol = &table->symbols.items[i];
        nt_spans_add(&table->spans, symbol->value, symbol->value + symbol->size, i);
    }
    nt_spans_sort(&table->spans);
}

/* Of several names for one thing, users know "malloc" rather than "__libc_malloc". */
static bool is_better_alias(const struct nt_symbol *a, const struct nt_symbol *b)
{
    const size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    if (a->global != b->global)
        return a->global;
    return strlen(a->name) < strlen(b->name);
}

static void choose_among_aliases(struct nt_symbol_table *table)
{
    for (size_t i = 1; i < table->spans.all.count; i++) {
        struct nt_span *span = &table->spans.all.items[i];
        const struct nt_span *before = span - 1;
        if (span->start == before->start && span->end == before->end &&
            !is_better_alias(&table->symbols.items[span->item], &table->symbols.items[before->item]))
            span->item = before->item;
    }
}

static bool is_of_class(const GElf_Sym *symbol, enum nt_symbol_class class)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || symbol->st_size == 0)
        return false;
    switch (GELF_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return class == NT_SYMBOL_CODE;
    case STT_OBJECT:
    case STT_COMMON:
        return class == NT_SYMBOL_DATA;
    case STT_TLS:
        return class == NT_SYMBOL_THREAD_LOCAL;
    case STT_NOTYPE: /* Assembly code often gives none. */
        return class != NT_SYMBOL_THREAD_LOCAL;
    default:
        return false;
    }
}

static bool read_section(struct nt_symbol_table *table, Elf *elf, Elf_Scn *section,
                         enum nt_symbol_class class)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || data->d_type != ELF_T_SYM || !gelf_getshdr(section, &header))
        return false;
    bool intact = true;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (!is_of_class(&symbol, class))
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        intact &= name != NULL;
        if (name && *name)
            *NT_VEC_PUSH(&table->symbols) = (struct nt_symbol){symbol.st_value, symbol.st_size, name,
                                                               GELF_ST_BIND(symbol.st_info) != STB_LOCAL};
    }
    return intact;
}

bool nt_symbol_table_read_elf(struct nt_symbol_table *table, Elf *elf, enum nt_symbol_class class)
{
    Elf_Scn *all = nt_elf_section(elf, ".symtab"), *exported = nt_elf_section(elf, ".dynsym");
    bool intact = all && read_section(table, elf, all, class);
    if (!intact && exported)
        intact = read_section(table, elf, exported, class) && !all;
    index_symbols(table);
    choose_among_aliases(table);
    return intact;
}

static bool is_this_boot(const char *boot_id)
{
    char own[NT_BOOT_ID_SIZE];
    if (!nt_boot_id(own))
        return false;
    /* With or without its dashes. */
    const char *a = own, *b = boot_id;
    for (;; a++, b++) {
        a += strspn(a, "-\n");
        b += strspn(b, "-\n");
        if (!*a || *a != *b)
            break;
    }
    return *a == *b;
}

static int by_value(const void *left, const void *right)
{
    const struct nt_symbol *a = left, *b = right;
    return NT_COMPARE(a->value, b->value);
}

/* A kernel that lists no variables still lists the bounds of its sections. */
static bool marks_section(const char *name)
{
    return NT_MATCHES(name, "__start_*", "__stop_*", "__end_*", "_text", "_[se]text", "_[se]inittext",
                      "_[se]data", "_end", "__bss_st*", "__init_begin", "__init_end");
}

/* Lines read "ffffffff81000000 T name\t[module]". Symbols of the other class stay, without a size, to end
 * those before them. */
static void parse_kernel_listing(struct nt_symbol_table *table, enum nt_symbol_class class)
{
    char *rest = table->text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *end;
        const uint64_t value = strtoull(line, &end, 16);
        if (value <= INT64_MAX || strnlen(end, 4) < 4 || strchr("aA", end[1]))
            continue;
        const bool wanted = (strchr("tTwW", end[1]) != NULL) == (class == NT_SYMBOL_CODE);
        char *name = end + 3;
        name[strcspn(name, "\t")] = '\0';
        *NT_VEC_PUSH(&table->symbols) =
            (struct nt_symbol){value, wanted && !marks_section(name), name, end[1] < 'a'};
    }
}

static void extend_to_next_symbol(struct nt_symbol_table *table)
{
    struct nt_symbol *symbols = table->symbols.items;
    qsort(symbols, table->symbols.count, sizeof *symbols, by_value);
    uint64_t gap = 0;
    for (size_t i = table->symbols.count; i-- > 0;) {
        if (i + 1 < table->symbols.count && symbols[i + 1].value > symbols[i].value)
            gap = symbols[i + 1].value - symbols[i].value;
        symbols[i].size = symbols[i].size && gap <= LARGEST_KERNEL_SYMBOL ? gap : 0;
    }
}

bool nt_symbol_table_take_kernel_listing(struct nt_symbol_table *table, char *listing,
                                         enum nt_symbol_class class)
{
    table->text = listing;
    parse_kernel_listing(table, class);
    if (!table->symbols.count)
        return false;
    extend_to_next_symbol(table);
    index_symbols(table);
    choose_among_aliases(table);
    return true;
}

bool nt_symbol_table_read_kernel(struct nt_symbol_table *table, const char *boot_id,
                                 enum nt_symbol_class class, struct nt_error *error)
{
    if (!is_this_boot(boot_id))
        return nt_fail(error, "the run was on another host, or before a reboot");
    char *listing = nt_file_read("/proc/kallsyms", LARGEST_LISTING, NULL);
    if (!listing)
        return nt_fail(error, "/proc/kallsyms: %s", strerror(errno));
    return nt_symbol_table_take_kernel_listing(table, listing, class) ||
           nt_fail(error, "/proc/kallsyms hides its addresses (see kernel.kptr_restrict)");
}

bool nt_symbol_table_read_perf_map(struct nt_symbol_table *table, const char *path, struct nt_error *error)
{
    table->text = nt_file_read(path, LARGEST_LISTING, NULL);
    if (!table->text)
        return nt_fail(error, "%s", strerror(errno));
    char *rest = table->text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *end;
        const uint64_t value = strtoull(line, &end, 16);
        const uint64_t size = strtoull(end, &end, 16);
        if (*end == ' ' && end[1])
            *NT_VEC_PUSH(&table->symbols) = (struct nt_symbol){value, size, end + 1, true};
    }
    index_symbols(table);
    return true;
}

const struct nt_symbol *nt_symbol_table_find(const struct nt_symbol_table *table, uint64_t value)
{
    const struct nt_span *span = nt_spans_find(&table->spans, value);
    return span ? &table->symbols.items[span->item] : NULL;
}

void nt_symbol_table_free(struct nt_symbol_table *table)
{
    NT_VEC_FREE(&table->symbols);
    nt_spans_free(&table->spans);
    nt_free(table->text);
    table->text = NULL;
}
