/**
 * The formats in which an archive goes to other tools.
 * To add one: a file with its function, that function below, a row in export.c, and docs/export.md.
 */
#ifndef NT_RENDER_EXPORT_H
#define NT_RENDER_EXPORT_H

#include "archive/reader.h"

#include <stdio.h>

/**
 * If the archive is damaged, it writes what can be read, and fails. The caller checks the stream for errors.
 */
typedef bool nt_exporter(struct nt_archive *archive, FILE *out, struct nt_error *error);

struct nt_export_format {
    const char *name;
    nt_exporter *write;
};

/** NULL past the last. */
const char *nt_export_format_name(size_t index);

/** NULL if there is none of that name; the error lists those that there are. */
const struct nt_export_format *nt_export_format_find(const char *name, struct nt_error *error);

nt_exporter nt_export_perfetto;
nt_exporter nt_export_samples_csv;

#endif
