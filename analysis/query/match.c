#include "query/match.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LISTED_RANGES = 12
};

/* Not fnmatch(): brackets and backslashes are ordinary characters in names such as "[heap]" and "a[i]". */
bool nt_match_name(const char *pattern, const char *name)
{
    if (!*name)
        return false;
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern == *name || *pattern == '?') {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/** Whether @p name matches, whole or from behind any @p separator. */
static bool matches_tail(const char *pattern, const char *name, const char *separator)
{
    while (!nt_match_name(pattern, name)) {
        name = strstr(name, separator);
        if (!name)
            return false;
        name += strlen(separator);
    }
    return true;
}

/** Removes each bracketed part of @p text, such as "<int, 3>". */
static void remove_brackets(char *text, char open, char close)
{
    char *out = text;
    for (unsigned depth = 0; *text; text++) {
        if (*text == open)
            depth++;
        else if (*text == close && depth > 0)
            depth--;
        else if (depth == 0)
            *out++ = *text;
    }
    *out = '\0';
}

bool nt_match_function(const char *pattern, const char *function)
{
    if (nt_match_name(pattern, function))
        return true;
    char *bare = nt_text_copy(function);
    remove_brackets(bare, '(', ')');
    if (nt_text_ends_with(bare, " const"))
        bare[strlen(bare) - strlen(" const")] = '\0';
    bool matches = matches_tail(pattern, bare, "::");
    remove_brackets(bare, '<', '>');
    const char *after_type = strrchr(bare, ' ');
    matches = matches || matches_tail(pattern, after_type ? after_type + 1 : bare, "::");
    nt_free(bare);
    return matches;
}

/** Reads "N" or "FIRST-LAST", and the comma before a further range. NULL if @p text is neither. */
static const char *read_range(const char *text, uint64_t *first, uint64_t *last)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    *first = *last = strtoull(text, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        *last = strtoull(end + 1, &end, 10);
    if (*last < *first)
        return NULL;
    if (end[0] == ',' && end[1])
        return end + 1;
    return *end ? NULL : end;
}

bool nt_number_list_is_valid(const char *list)
{
    uint64_t first, last;
    do
        list = read_range(list, &first, &last);
    while (list && *list);
    return list;
}

bool nt_number_list_has(const char *list, uint64_t number)
{
    uint64_t first, last;
    while ((list = read_range(list, &first, &last)))
        if (first <= number && number <= last)
            return true;
    return false;
}

bool nt_match_line(const char *pattern, const char *file, uint32_t line)
{
    const char *colon = strrchr(pattern, ':');
    if (!colon || !nt_number_list_is_valid(colon + 1))
        return matches_tail(pattern, file, "/");
    if (!nt_number_list_has(colon + 1, line))
        return false;
    char *file_pattern = nt_text_format("%.*s", (int)(colon - pattern), pattern);
    const bool matches = matches_tail(file_pattern, file, "/");
    nt_free(file_pattern);
    return matches;
}

char *nt_number_list_text(const uint32_t *numbers, size_t count)
{
    char *text = nt_text_copy("");
    for (size_t first = 0, last = 0, ranges = 0; first < count && ranges <= MOST_LISTED_RANGES;
         first = ++last, ranges++) {
        while (last + 1 < count && numbers[last + 1] - numbers[last] <= 1)
            last++;
        const char *comma = first > 0 ? "," : "";
        if (ranges == MOST_LISTED_RANGES)
            nt_text_append(&text, ",...");
        else if (numbers[first] == numbers[last])
            nt_text_append(&text, "%s%" PRIu32, comma, numbers[first]);
        else
            nt_text_append(&text, "%s%" PRIu32 "-%" PRIu32, comma, numbers[first], numbers[last]);
    }
    return text;
}
