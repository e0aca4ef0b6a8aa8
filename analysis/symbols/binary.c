#include "symbols/binary.h"

#include "base/clock.h"
#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/system_code.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Undoes the catalog's \xNN, unless a file really has such a name. */
static char *path_on_disk(const char *recorded)
{
    char *path = nt_text_copy(recorded), *end = path;
    if (!strstr(path, "\\x") || access(path, F_OK) == 0)
        return path;
    for (const char *at = recorded; *at; at++) {
        if (at[0] == '\\' && at[1] == 'x' && at[2] >= '8' && isxdigit((unsigned char)at[2]) &&
            isxdigit((unsigned char)at[3])) {
            *end++ = (char)strtoul((const char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return path;
}

static bool is_unchanged(const struct nt_binary *binary, Elf *elf, const struct stat *status)
{
    const struct nt_module *module = &binary->module;
    if (module->build_id)
        return nt_elf_has_build_id(elf, nt_catalog_text(binary->catalog, module->build_id));
    return module->file_size == (uint64_t)status->st_size &&
           module->modified == nt_nanoseconds(status->st_mtim);
}

static bool links_fortran_runtime(Elf *elf)
{
    Elf_Scn *section = nt_elf_section(elf, ".dynamic");
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Dyn entry;
    for (int i = 0; gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (name && (strcasestr(name, "fortran") || strstr(name, "libifcore") || strstr(name, "libflang")))
            return true;
    }
    return false;
}

static bool open_file(struct nt_binary *binary, struct nt_error *error)
{
    struct stat status;
    Elf *elf = nt_elf_open(binary->path, &status, error);
    if (!elf)
        return false;
    if (!is_unchanged(binary, elf, &status)) {
        elf_end(elf);
        return nt_fail(error, binary->module.build_id || binary->module.file_size
                                  ? "it has changed since the run"
                                  : "nothing shows that it is the file that ran");
    }
    binary->elf = elf;
    binary->modified = status.st_mtim;
    binary->fortran = links_fortran_runtime(elf);
    if (!nt_elf_has_dwarf(elf))
        binary->debug_elf = nt_elf_open_debug_file(elf, binary->path, &binary->debug_path);
    return true;
}

/* Our own vdso serves if it is the same build. */
static void open_vdso(struct nt_binary *binary)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header || !binary->module.build_id)
        return;
    const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    binary->image = memcpy(nt_alloc(size, 1), header, size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(binary->image, size);
    if (elf && nt_elf_has_build_id(elf, nt_catalog_text(binary->catalog, binary->module.build_id)))
        binary->elf = elf;
    else
        elf_end(elf);
}

struct nt_binary *nt_binary_open(struct nt_catalog *catalog, uint32_t module)
{
    struct nt_binary *binary = nt_alloc(1, sizeof *binary);
    binary->catalog = catalog;
    binary->module = catalog->modules.items[module];
    binary->path = path_on_disk(nt_catalog_text(catalog, binary->module.path));
    const uint32_t kind = binary->module.kind;
    binary->system = kind == NT_MODULE_ELF ? nt_is_system_library(binary->path) : kind != NT_MODULE_GENERATED;
    struct nt_error error;
    if (kind == NT_MODULE_VDSO)
        open_vdso(binary);
    else if (kind == NT_MODULE_ELF && module && !open_file(binary, &error))
        nt_catalog_note(catalog, "no names from %s: %s", binary->path, error.message);
    return binary;
}

static void note_damage(struct nt_binary *binary)
{
    nt_catalog_note(binary->catalog, "some names are missing from %s: the file is damaged", binary->path);
}

void nt_binary_close(struct nt_binary *binary)
{
    if (!binary)
        return;
    if (binary->debug_info && nt_debug_info_is_damaged(binary->debug_info))
        note_damage(binary);
    nt_debug_info_destroy(binary->debug_info);
    for (size_t i = 0; i < NT_SYMBOL_CLASS_COUNT; i++)
        nt_symbol_table_free(&binary->tables[i]);
    nt_map_free(&binary->imports);
    nt_map_free(&binary->implementations);
    elf_end(binary->debug_elf);
    elf_end(binary->elf);
    nt_free(binary->image);
    nt_free(binary->debug_path);
    nt_free(binary->path);
    nt_free(binary);
}

static void read_symbols(struct nt_binary *binary, enum nt_symbol_class class)
{
    struct nt_symbol_table *table = &binary->tables[class];
    struct nt_error error;
    if (binary->elf) {
        Elf *elf = nt_elf_section(binary->debug_elf, ".symtab") ? binary->debug_elf : binary->elf;
        if (!nt_symbol_table_read_elf(table, elf, class))
            note_damage(binary);
    } else if (binary->module.kind == NT_MODULE_KERNEL && class != NT_SYMBOL_THREAD_LOCAL) {
        const char *boot_id = nt_catalog_text(binary->catalog, binary->module.build_id);
        if (!nt_symbol_table_read_kernel(table, boot_id, class, &error))
            nt_catalog_note(binary->catalog, "no names from the kernel: %s", error.message);
    } else if (binary->module.kind == NT_MODULE_GENERATED && class == NT_SYMBOL_CODE) {
        if (!nt_symbol_table_read_perf_map(table, binary->path, &error))
            nt_catalog_note(binary->catalog,
                            "generated code has no names unless its compiler writes a perf "
                            "map file: %s",
                            error.message);
    }
}

const struct nt_symbol_table *nt_binary_symbols(struct nt_binary *binary, enum nt_symbol_class class)
{
    if (!binary->has_table[class])
        read_symbols(binary, class);
    binary->has_table[class] = true;
    return &binary->tables[class];
}

struct nt_debug_info *nt_binary_debug_info(struct nt_binary *binary)
{
    if (binary->tried_debug_info || binary->system)
        return binary->debug_info;
    binary->tried_debug_info = true;
    Elf *elf = binary->debug_elf ? binary->debug_elf : binary->elf;
    if (!nt_elf_has_dwarf(elf))
        return NULL;
    struct nt_error error;
    binary->debug_info =
        nt_debug_info_create(elf, binary->debug_elf ? binary->debug_path : binary->path, &error);
    if (!binary->debug_info)
        nt_catalog_note(binary->catalog, "no lines from %s: its debug information is unreadable (%s)",
                        binary->path, error.message);
    return binary->debug_info;
}

static void read_imports(struct nt_binary *binary, const char *section_name)
{
    Elf_Scn *symbols = nt_elf_section(binary->elf, ".dynsym");
    Elf_Data *relocations = elf_getdata(nt_elf_section(binary->elf, section_name), NULL);
    Elf_Data *symbol_data = elf_getdata(symbols, NULL);
    GElf_Shdr header;
    GElf_Rela relocation;
    if (!gelf_getshdr(symbols, &header))
        return;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
            gelf_getsym(symbol_data, (int)GELF_R_SYM(relocation.r_info), &symbol))
            *nt_map_insert(&binary->imports, relocation.r_offset) =
                (uintptr_t)elf_strptr(binary->elf, header.sh_link, symbol.st_name);
    }
}

const char *nt_binary_import(struct nt_binary *binary, uint64_t slot)
{
    if (!binary->has_imports) {
        binary->has_imports = true;
        read_imports(binary, ".rela.plt");
        read_imports(binary, ".rela.dyn");
    }
    const uint64_t *name = nt_map_find(&binary->imports, slot);
    return name ? (const char *)(uintptr_t)*name : NULL;
}

static void resolve_indirect_functions(struct nt_binary *binary, void *library)
{
    Elf_Scn *section = nt_elf_section(binary->elf, ".dynsym");
    Elf_Data *data = elf_getdata(section, NULL);
    struct link_map *loaded;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0)
        return;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
        const void *code = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC && name && *name != '_'
                               ? dlsym(library, name)
                               : NULL;
        uint64_t *known =
            code ? nt_map_insert(&binary->implementations, (uintptr_t)code - loaded->l_addr) : NULL;
        if (known && (!*known || strlen(name) < strlen((const char *)(uintptr_t)*known)))
            *known = (uintptr_t)name;
    }
}

const char *nt_binary_implemented(struct nt_binary *binary, uint64_t start)
{
    void *library =
        binary->has_implementations || !binary->elf ? NULL : dlopen(binary->path, RTLD_LAZY | RTLD_NOLOAD);
    binary->has_implementations = true;
    if (library) {
        resolve_indirect_functions(binary, library);
        dlclose(library);
    }
    const uint64_t *name = nt_map_find(&binary->implementations, start);
    return name ? (const char *)(uintptr_t)*name : NULL;
}
