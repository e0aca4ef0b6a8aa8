/* The data symbols of symbols.h: which variable, or else which section, holds an address of a module. */
#include "base/text.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"

struct nt_data_symbols {
    struct nt_binary *binary;
    /* By class, one for each symbol of the binary's table. Each gets its name when it is asked for. */
    struct nt_data_symbol *named[NT_SYMBOL_CLASS_COUNT];
    NT_VEC(struct nt_data_symbol) sections;
    struct nt_spans section_spans[NT_SYMBOL_CLASS_COUNT];
};

static const enum nt_symbol_class classes[] = {NT_SYMBOL_DATA, NT_SYMBOL_THREAD_LOCAL};

static uint64_t thread_local_base(Elf *elf)
{
    GElf_Phdr segment;
    return nt_elf_segment(elf, PT_TLS, &segment) ? segment.p_vaddr : 0;
}

static void list_sections(struct nt_data_symbols *symbols)
{
    Elf *elf = symbols->binary->elf;
    const char *module =
        nt_path_base(nt_catalog_text(symbols->binary->catalog, symbols->binary->module.path));
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !(header.sh_flags & SHF_ALLOC))
            continue;
        const bool thread_local = header.sh_flags & SHF_TLS;
        const uint64_t value = header.sh_addr - (thread_local ? thread_local_base(elf) : 0);
        nt_spans_add(&symbols->section_spans[classes[thread_local]], value, value + header.sh_size,
                     symbols->sections.count);
        *NT_VEC_PUSH(&symbols->sections) =
            (struct nt_data_symbol){value, header.sh_size, nt_text_format("%s %s", module, name)};
    }
}

struct nt_data_symbols *nt_data_symbols_load(struct nt_catalog *catalog, uint32_t module)
{
    struct nt_data_symbols *symbols = nt_alloc(1, sizeof *symbols);
    symbols->binary = nt_binary_open(catalog, module);
    list_sections(symbols);
    for (size_t i = 0; i < NT_COUNT_OF(classes); i++) {
        const size_t count = nt_binary_symbols(symbols->binary, classes[i])->symbols.count;
        symbols->named[classes[i]] = nt_alloc(count, sizeof(struct nt_data_symbol));
        nt_spans_sort(&symbols->section_spans[classes[i]]);
    }
    return symbols;
}

void nt_data_symbols_destroy(struct nt_data_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < NT_COUNT_OF(classes); i++) {
        struct nt_data_symbol *named = symbols->named[classes[i]];
        for (size_t left = nt_binary_symbols(symbols->binary, classes[i])->symbols.count; left-- > 0;)
            nt_free((char *)named[left].name);
        nt_free(named);
        nt_spans_free(&symbols->section_spans[classes[i]]);
    }
    NT_VEC_EACH (section, &symbols->sections)
        nt_free((char *)section->name);
    NT_VEC_FREE(&symbols->sections);
    nt_binary_close(symbols->binary);
    nt_free(symbols);
}

const struct nt_data_symbol *nt_data_symbols_find(const struct nt_data_symbols *symbols, uint64_t value,
                                                  bool thread_local)
{
    const enum nt_symbol_class class = classes[thread_local];
    const struct nt_symbol_table *table = nt_binary_symbols(symbols->binary, class);
    const struct nt_symbol *symbol = nt_symbol_table_find(table, value);
    if (!symbol) {
        const struct nt_span *span = nt_spans_find(&symbols->section_spans[class], value);
        return span ? &symbols->sections.items[span->item] : NULL;
    }
    struct nt_data_symbol *named = &symbols->named[class][symbol - table->symbols.items];
    if (!named->name)
        *named = (struct nt_data_symbol){symbol->value, symbol->size,
                                         nt_demangle(symbol->name, symbols->binary->fortran)};
    return named;
}

const struct nt_data_symbol *nt_data_symbols_next(const struct nt_data_symbols *symbols, uint64_t least_size,
                                                  size_t *cursor)
{
    /* Sections come first, so that a caller can let the symbols within them override. */
    const struct nt_spans *sections = &symbols->section_spans[NT_SYMBOL_DATA];
    while (*cursor < sections->all.count) {
        const struct nt_data_symbol *section =
            &symbols->sections.items[sections->all.items[(*cursor)++].item];
        if (section->size >= least_size)
            return section;
    }
    const struct nt_symbol_table *table = nt_binary_symbols(symbols->binary, NT_SYMBOL_DATA);
    while (*cursor < sections->all.count + table->symbols.count) {
        const struct nt_symbol *symbol = &table->symbols.items[(*cursor)++ - sections->all.count];
        const struct nt_data_symbol *named =
            symbol->size >= least_size ? nt_data_symbols_find(symbols, symbol->value, false) : NULL;
        if (named)
            return named;
    }
    return NULL;
}
