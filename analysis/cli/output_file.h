/** The file that a command's -o or --plan names. */
#ifndef NT_CLI_OUTPUT_FILE_H
#define NT_CLI_OUTPUT_FILE_H

#include "base/error.h"

#include <stdio.h>

/**
 * Has @p write fill the file at @p path, through gzip if that ends in .gz. An earlier file stays until the
 * new one is whole, and hands on its permissions. A failure or Ctrl-C leaves nothing behind. A device or a
 * pipe is written directly.
 */
bool nt_output_file_write(const char *path, void (*write)(const void *context, FILE *out),
                          const void *context, struct nt_error *error);

/** Likewise for @p text, which stays plain whatever the file's name. */
bool nt_output_file_write_text(const char *path, const char *text, struct nt_error *error);

#endif
