#include "render/export.h"

#include <string.h>

static const struct nt_export_format formats[] = {
    {"perfetto", nt_export_perfetto},
    {"samples-csv", nt_export_samples_csv},
};

const char *nt_export_format_name(size_t index)
{
    return index < NT_COUNT_OF(formats) ? formats[index].name : NULL;
}

const struct nt_export_format *nt_export_format_find(const char *name, struct nt_error *error)
{
    nt_error_set(error, "there is no format '%s'; the formats are", name);
    for (size_t i = 0; i < NT_COUNT_OF(formats); i++) {
        if (strcmp(name, formats[i].name) == 0)
            return &formats[i];
        nt_error_set(error, "%s%s %s", error->message, i ? "," : "", formats[i].name);
    }
    return NULL;
}
