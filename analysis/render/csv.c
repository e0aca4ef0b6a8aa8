#include "render/csv.h"

#include "base/memory.h"
#include "render/terminal.h"

#include <string.h>

char *nt_csv_cell(const char *text)
{
    char *printable = nt_printable(text);
    char *cell = nt_alloc(2 * strlen(printable) + sizeof "\"'\"", 1), *end = cell;
    const bool quoted = strpbrk(printable, ",\"");
    const char first = printable[strspn(printable, " ")];
    if (quoted)
        *end++ = '"';
    /* A spreadsheet would run it as a formula. */
    if (first && strchr("=+-@", first))
        *end++ = '\'';
    for (const char *letter = printable; *letter; letter++) {
        if (*letter == '"')
            *end++ = '"';
        *end++ = *letter;
    }
    if (quoted)
        *end = '"';
    nt_free(printable);
    return cell;
}
