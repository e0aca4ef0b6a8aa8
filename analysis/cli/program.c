#include "cli/program.h"

#include "base/memory.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

/** The linker puts this symbol on our own ELF header. */
extern const Elf64_Ehdr __ehdr_start;

static bool is_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
        return false;
    }
    return access(path, X_OK) == 0;
}

static char *find_program(const char *name)
{
    if (strchr(name, '/') || !*name)
        return is_runnable(name) ? nt_text_copy(name) : NULL;
    const char *folders = getenv("PATH");
    int failure = ENOENT;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        const int length = (int)strcspn(folder, ":");
        char *path = nt_text_format("%.*s/%s", NT_MAX(length, 1), length ? folder : ".", name);
        if (is_runnable(path))
            return path;
        if (errno == EACCES && access(path, F_OK) == 0)
            failure = EACCES;
        nt_free(path);
        folder += length;
        if (!*folder)
            break;
    }
    errno = failure;
    return NULL;
}

static void read_privileges(struct nt_program *program)
{
    struct stat file;
    struct statvfs mount;
    if (stat(program->path, &file) != 0 || statvfs(program->path, &mount) != 0)
        return;
    const bool sets_user = file.st_mode & S_ISUID;
    const bool sets_group = (file.st_mode & S_ISGID) && (file.st_mode & S_IXGRP);
    const bool has_capabilities = getxattr(program->path, "security.capability", NULL, 0) > 0;
    if (has_capabilities)
        program->privilege = "has file capabilities";
    if (sets_user || sets_group)
        program->privilege = sets_user ? "is setuid" : "is setgid";

    const bool changes_ids =
        (sets_user && file.st_uid != getuid()) || (sets_group && file.st_gid != getgid());
    const bool ids_may_change = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
    program->gains_privilege = !(mount.f_flag & ST_NOSUID) &&
                               ((changes_ids && ids_may_change) || (has_capabilities && getuid() != 0));
}

static void read_loader(struct nt_program *program, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; !program->loader && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        const Elf_Data *name =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (name && name->d_size && memchr(name->d_buf, '\0', name->d_size))
            program->loader = nt_text_copy(name->d_buf);
    }
    program->is_static = !program->loader;
}

/** The contents of a section, or NULL. @p strings is set to the index of its string table. */
static Elf_Data *read_table(Elf *elf, const char *name, size_t *strings)
{
    Elf_Scn *section = nt_elf_section(elf, name);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return NULL;
    *strings = header.sh_link;
    return elf_getdata(section, NULL);
}

static void read_dynamic_section(struct nt_program *program, Elf *elf)
{
    size_t strings;
    Elf_Data *entries = read_table(elf, ".dynamic", &strings);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        /* The dynamic loader, run as a program, names no loader either; but it has a library's name. */
        if (entry.d_tag == DT_SONAME)
            program->is_static = false;
        const char *needed = entry.d_tag == DT_NEEDED ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;
        if (needed && !program->address_sanitizer && nt_is_address_sanitizer(needed))
            program->address_sanitizer = nt_text_copy(needed);
    }
}

static void read_elf(struct nt_program *program)
{
    Elf *elf = nt_elf_open(program->path, NULL, NULL);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header)) {
        program->is_elf = true;
        program->foreign = header.e_machine != __ehdr_start.e_machine ||
                           header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS];
        read_loader(program, elf);
        read_dynamic_section(program, elf);
    }
    elf_end(elf);
}

bool nt_library_exports(const char *path, const char *symbol)
{
    Elf *elf = nt_elf_open(path, NULL, NULL);
    size_t strings;
    Elf_Data *symbols = elf ? read_table(elf, ".dynsym", &strings) : NULL;
    bool found = false;
    GElf_Sym entry;
    for (int i = 0; symbols && !found && gelf_getsym(symbols, i, &entry); i++) {
        const char *name = elf_strptr(elf, strings, entry.st_name);
        found = entry.st_shndx != SHN_UNDEF && name && strcmp(name, symbol) == 0;
    }
    elf_end(elf);
    return found;
}

bool nt_is_address_sanitizer(const char *library)
{
    const char *name = nt_path_base(library);
    /* LeakSanitizer is a part of ASan. Behind our malloc it would take the loader's blocks for leaks. */
    return nt_text_starts_with(name, "libasan.so") || nt_text_starts_with(name, "liblsan.so") ||
           nt_text_starts_with(name, "libclang_rt.asan");
}

bool nt_program_init(struct nt_program *program, const char *name)
{
    *program = (struct nt_program){.path = find_program(name)};
    if (!program->path)
        return false;
    read_elf(program);
    if (program->is_elf || access(program->path, R_OK) != 0) /* Linux ignores a script's privileges. */
        read_privileges(program);
    return true;
}

void nt_program_deinit(struct nt_program *program)
{
    nt_free(program->path);
    nt_free(program->loader);
    nt_free(program->address_sanitizer);
}

bool nt_program_is_traceable(const struct nt_program *program, struct nt_error *error)
{
    if (program->foreign)
        return nt_fail(error,
                       "%s is built for another architecture than numatrace, so the library cannot be "
                       "loaded into it; build it as a native 64-bit program",
                       program->path);
    if (program->is_static)
        return nt_fail(
            error, "%s is statically linked, so no library can be loaded into it; link it without -static",
            program->path);
    if (program->gains_privilege)
        return nt_fail(error,
                       "%s %s, so the loader refuses to preload a library into it; trace a plain copy, as "
                       "`cp` makes one",
                       program->path, program->privilege);
    return true;
}

int nt_program_explain_failure(const char *name, int failure, struct nt_error *error)
{
    const bool searched = !strchr(name, '/'), exists = is_runnable(name);
    if (failure == ENOENT && searched && exists)
        nt_error_set(error, "%s: command not found; for the one in this directory, write ./%s", name, name);
    else if (failure == ENOENT && searched)
        nt_error_set(error, "%s: command not found; give its path, or add its directory to PATH", name);
    else if (failure == ENOENT && exists)
        nt_error_set(error, "cannot run %s: the interpreter or loader that it names does not exist", name);
    else
        nt_error_set(error, "cannot run %s: %s", name, strerror(failure));
    return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}
