/** What can be told of a program from its file, without running it. */
#ifndef NT_CLI_PROGRAM_H
#define NT_CLI_PROGRAM_H

#include "base/error.h"

struct nt_program {
    char *path;
    bool is_elf;  /**< False for a script, and for a file that may be run but not read. */
    bool foreign; /**< Of another architecture than numatrace's. */
    bool is_static;
    char *loader;            /**< The dynamic loader that it names, or NULL. */
    char *address_sanitizer; /**< The ASan library that it needs, or NULL. */
    const char *privilege;   /**< "is setuid" or the like; NULL for an ordinary file. */
    bool gains_privilege;    /**< For this user, here. */
};

/** Finds @p name as execvp() does. False, with errno, if there is no such file or it may not be run. */
bool nt_program_init(struct nt_program *program, const char *name);
void nt_program_deinit(struct nt_program *program);

/** Whether the dynamic loader would preload a library into it. If not, @p error has cause and cure. */
bool nt_program_is_traceable(const struct nt_program *program, struct nt_error *error);

/** Words the errno @p failure of nt_program_init() or of an exec, and gives a shell's status for it. */
int nt_program_explain_failure(const char *name, int failure, struct nt_error *error);

/** Whether the path or name @p library is that of ASan's runtime. */
bool nt_is_address_sanitizer(const char *library);

/** Whether the shared library at @p path defines @p symbol for others. */
bool nt_library_exports(const char *path, const char *symbol);

#endif
