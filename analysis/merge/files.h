/** Paths, and whole files and directories. A failure leaves its cause in errno. */
#ifndef NT_MERGE_FILES_H
#define NT_MERGE_FILES_H

#include "base/compiler.h"
#include "base/vec.h"

#include <limits.h>

/** One that is too long for the system is too long here as well, so that it names no other file. */
struct nt_file_path {
    char text[PATH_MAX + 1];
};

NT_PRINTF(2, 3) struct nt_file_path nt_path_in(const char *directory, const char *format, ...);

typedef NT_VEC(char *) nt_names;

/** Appends the entries of @p directory, sorted, without "." and "..". */
bool nt_files_list(const char *directory, nt_names *names);
void nt_names_free(nt_names *names);

bool nt_files_exist(const char *path);
bool nt_files_write(const char *path, const void *bytes, size_t size);

/** Removes a file, or a directory with its contents. Follows no links. True if it is gone. */
bool nt_files_remove(const char *path);

/** A word that no other process, on any host, will choose. */
unsigned long long nt_files_unique_word(void);

#endif
