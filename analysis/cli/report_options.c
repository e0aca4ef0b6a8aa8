#include "cli/report_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *nt_format_choice(size_t index)
{
    static const char *const names[] = {
        [NT_FORMAT_TEXT] = "text", [NT_FORMAT_JSON] = "json", [NT_FORMAT_CSV] = "csv", NULL};
    return names[index];
}

bool nt_parse_format(const char *text, void *format, struct nt_error *error)
{
    for (enum nt_format known = NT_FORMAT_TEXT; known <= NT_FORMAT_CSV; known++) {
        if (strcmp(text, nt_format_choice(known)) == 0) {
            *(enum nt_format *)format = known;
            return true;
        }
    }
    return nt_fail(error, "expected text, json or csv");
}

bool nt_parse_word(const char *text, void *words, struct nt_error *error)
{
    if (!*text)
        return nt_fail(error, "expected a name");
    *NT_VEC_PUSH(&((struct nt_words *)words)->given) = text;
    return true;
}

size_t nt_read_count(const char *text)
{
    char *end;
    const size_t count = strtoul(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end ? count : 0;
}

bool nt_parse_top(const char *text, void *field, struct nt_error *error)
{
    size_t *top = field;
    *top = strcmp(text, "all") == 0 ? SIZE_MAX : nt_read_count(text);
    return *top > 0 || nt_fail(error, "expected a number of rows, or all");
}
