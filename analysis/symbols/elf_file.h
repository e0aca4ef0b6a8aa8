/** Opens ELF files and their separate debug files. Only local, regular files are ever read. */
#ifndef NT_SYMBOLS_ELF_FILE_H
#define NT_SYMBOLS_ELF_FILE_H

#include "base/error.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

/** For elf_end(), or NULL. It keeps no descriptor open. @p status and @p error may be NULL. */
Elf *nt_elf_open(const char *path, struct stat *status, struct nt_error *error);

/** Whether the build id of @p elf is @p hexadecimal. */
bool nt_elf_has_build_id(Elf *elf, const char *hexadecimal);

/** The section of that name, if it has contents in this file; else NULL. */
Elf_Scn *nt_elf_section(Elf *elf, const char *name);

/** Finds the first segment of @p type. */
bool nt_elf_segment(Elf *elf, uint32_t type, GElf_Phdr *segment);

bool nt_elf_has_dwarf(Elf *elf);

/** The bytes that are loaded at @p address, up to the end of their segment; or NULL. */
const uint8_t *nt_elf_bytes(Elf *elf, uint64_t address, size_t *size);

/** The debug file of @p elf, which lies at @p path, by build id or debug link; or NULL. */
Elf *nt_elf_open_debug_file(Elf *elf, const char *path, char **debug_path);

/** The file into which dwz moved what @p dwarf, which lies at @p path, shares with others; or NULL. */
Elf *nt_elf_open_shared_debug_file(Dwarf *dwarf, const char *path);

#endif
