#include "imports.h"

#include "base/loader.h"
#include "base/text.h"

#include <dlfcn.h>
#include <link.h>

/** 0 if the module's dynamic section has no such entry. */
static uint64_t value_of(const struct link_map *module, int64_t tag)
{
    for (const Elf64_Dyn *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/** The loader has added the module's base, unless the section is read-only. */
static const void *table_of(const struct link_map *module, int64_t tag)
{
    const uint64_t address = value_of(module, tag);
    return (const void *)(address < module->l_addr ? address + module->l_addr : address);
}

static struct nt_omp_import find_among(const struct link_map *module, struct nt_address_range image,
                                       int64_t table_tag, int64_t size_tag)
{
    const Elf64_Rela *relocations = table_of(module, table_tag);
    const Elf64_Sym *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    const size_t count = value_of(module, size_tag) / sizeof *relocations;
    for (size_t i = 0; i < count; i++) {
        const uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
            continue;
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        if (!nt_text_starts_with(name, "omp_") && !nt_text_starts_with(name, "GOMP_"))
            continue;
        /* A slot that is still to be bound leads back into its module. */
        const uint64_t target = *(const uint64_t *)(module->l_addr + relocations[i].r_offset);
        if (target && !nt_address_range_holds(image, target) &&
            !nt_address_range_holds(nt_loader_own_image(), target))
            return (struct nt_omp_import){name, (const void *)target};
    }
    return (struct nt_omp_import){0};
}

struct nt_omp_import nt_omp_find_import(const void *code)
{
    Dl_info info;
    const struct link_map *module = NULL;
    if (!dladdr1(code, &info, (void **)&module, RTLD_DL_LINKMAP) || !module || !module->l_ld)
        return (struct nt_omp_import){0};
    const struct nt_address_range image = nt_loader_find((uintptr_t)code, NULL).image;
    const struct nt_omp_import import = find_among(module, image, DT_JMPREL, DT_PLTRELSZ);
    return import.name ? import : find_among(module, image, DT_RELA, DT_RELASZ);
}
