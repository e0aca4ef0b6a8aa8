#include "symbols/elf_file.h"

#include "base/memory.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static Elf *map_file(int fd, struct stat *status, struct nt_error *error)
{
    if (fstat(fd, status) != 0 || !S_ISREG(status->st_mode)) {
        nt_error_set(error, "it is not a regular file");
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    nt_error_set(error, "it is damaged, or not an ELF file");
    return NULL;
}

Elf *nt_elf_open(const char *path, struct stat *status, struct nt_error *error)
{
    /* O_NONBLOCK: a FIFO in place of the file must not hang us. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        nt_error_set(error, "%s", strerror(errno));
        return NULL;
    }
    struct stat unwanted;
    Elf *elf = map_file(fd, status ? status : &unwanted, error);
    close(fd);
    return elf;
}

static char *to_hexadecimal(const void *bytes, ssize_t size)
{
    const size_t count = size > 0 ? (size_t)size : 0;
    char *text = nt_alloc(2 * count + 1, 1);
    for (size_t i = 0; i < count; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    return text;
}

/* Empty if there is none. */
static char *build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return to_hexadecimal(bytes, size);
}

bool nt_elf_has_build_id(Elf *elf, const char *hexadecimal)
{
    char *own = build_id_of(elf);
    const bool same = strcasecmp(own, hexadecimal) == 0;
    nt_free(own);
    return same;
}

Elf_Scn *nt_elf_section(Elf *elf, const char *name)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *own = elf_strptr(elf, names, header.sh_name);
        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

bool nt_elf_segment(Elf *elf, uint32_t type, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

bool nt_elf_has_dwarf(Elf *elf)
{
    return nt_elf_section(elf, ".debug_info") || nt_elf_section(elf, ".zdebug_info");
}

const uint8_t *nt_elf_bytes(Elf *elf, uint64_t address, size_t *size)
{
    size_t file_size = 0;
    const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        const uint64_t within = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || within >= segment.p_filesz || segment.p_offset > file_size ||
            segment.p_filesz > file_size - segment.p_offset)
            continue;
        *size = segment.p_filesz - within;
        return file + segment.p_offset + within;
    }
    *size = 0;
    return NULL;
}

/* Opens @p path if it has the build id, or else, for want of one, the checksum. */
static Elf *open_matching(const char *path, const char *build_id, GElf_Word checksum)
{
    Elf *elf = nt_elf_open(path, NULL, NULL);
    if (!elf)
        return NULL;
    size_t size = 0;
    const Bytef *bytes = (const Bytef *)elf_rawfile(elf, &size);
    if (*build_id ? nt_elf_has_build_id(elf, build_id) : crc32_z(0, bytes, size) == checksum)
        return elf;
    elf_end(elf);
    return NULL;
}

static char *path_by_build_id(const char *build_id)
{
    return *build_id ? nt_text_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2) : NULL;
}

static char *path_beside(const char *root, const char *path, const char *folder, const char *name)
{
    return nt_text_format("%s%.*s%s%s", root, (int)(nt_path_base(path) - path), path, folder, name);
}

Elf *nt_elf_open_debug_file(Elf *elf, const char *path, char **debug_path)
{
    char *build_id = build_id_of(elf);
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    char *candidates[] = {
        path_by_build_id(build_id),
        link && strcmp(link, nt_path_base(path)) != 0 ? path_beside("", path, "", link) : NULL,
        link ? path_beside("", path, ".debug/", link) : NULL,
        link ? path_beside(DEBUG_ROOT, path, "", link) : NULL,
    };
    Elf *found = NULL;
    for (size_t i = 0; i < NT_COUNT_OF(candidates); i++) {
        if (!found && candidates[i] && (found = open_matching(candidates[i], build_id, checksum)))
            *debug_path = candidates[i];
        else
            nt_free(candidates[i]);
    }
    nt_free(build_id);
    return found;
}

Elf *nt_elf_open_shared_debug_file(Dwarf *dwarf, const char *path)
{
    const char *link;
    const void *bytes;
    const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bytes);
    if (size <= 0)
        return NULL;
    char *build_id = to_hexadecimal(bytes, size);
    char *candidates[] = {
        *link == '/' ? nt_text_copy(link) : path_beside("", path, "", link),
        path_by_build_id(build_id),
    };
    Elf *found = NULL;
    for (size_t i = 0; i < NT_COUNT_OF(candidates); i++) {
        if (!found && candidates[i])
            found = open_matching(candidates[i], build_id, 0);
        nt_free(candidates[i]);
    }
    nt_free(build_id);
    return found;
}
