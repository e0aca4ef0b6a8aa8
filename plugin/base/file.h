/** Whole reads and writes without stdio. A failure leaves its cause in errno. */
#ifndef NT_BASE_FILE_H
#define NT_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>

bool nt_file_write_all(int fd, const void *bytes, size_t size);

/** Opens @p path for writing, with the further @p flags of open(), writes the bytes, and closes it. */
bool nt_file_put(const char *path, int flags, const void *bytes, size_t size);

/**
 * The contents of @p path and a NUL, to release with nt_free(). Works in /proc and /sys. NULL on failure,
 * with EFBIG for a file of more than @p limit bytes. @p size may be NULL.
 */
char *nt_file_read(const char *path, size_t limit, size_t *size);

/** Reads a file of /proc or /sys that holds one decimal number. */
bool nt_file_read_number(const char *path, long *number);

/**
 * Calls @p visit with the name of each entry of a directory, until it gives false. False if the directory
 * cannot be opened, or the listing was stopped. Unlike opendir(), it leaves the program's malloc alone.
 */
bool nt_file_list_directory(const char *path, bool (*visit)(void *context, const char *name), void *context);

/** Creates @p path and its missing parents. True if it is a directory afterwards. */
bool nt_file_make_directories(const char *path);

#endif
