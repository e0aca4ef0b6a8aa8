#include "format/subset.h"

#include "base/text.h"

#include <string.h>

struct range {
    uint64_t first;
    uint64_t last;
    uint64_t stride;
};

/** Gives what follows the range; NULL if there is none. */
static const char *read_range(const char *text, struct range *range)
{
    text = nt_text_read_digits(text, &range->first);
    range->last = range->first;
    range->stride = 1;
    if (!text || *text != '-')
        return text;
    range->last = UINT64_MAX;
    if (*++text >= '0' && *text <= '9')
        text = nt_text_read_digits(text, &range->last);
    if (text && *text == ':')
        text = nt_text_read_digits(text + 1, &range->stride);
    return range->stride > 0 && range->first <= range->last ? text : NULL;
}

/** Gives what follows the ranges, or NULL if they are malformed. Sets @p *found if one holds @p number. */
static const char *search_ranges(const char *text, uint64_t number, bool *found)
{
    for (struct range range; (text = read_range(text, &range)); text++) {
        *found |= range.first <= number && number <= range.last && (number - range.first) % range.stride == 0;
        if (*text != ',')
            break;
    }
    return text;
}

bool nt_rank_list_is_valid(const char *list)
{
    bool found = false;
    const char *end = search_ranges(list, 0, &found);
    return end && !*end;
}

bool nt_rank_list_has(const char *list, uint32_t rank)
{
    bool found = false;
    search_ranges(list, rank, &found);
    return found;
}

/** The comma or the NUL after a host pattern; NULL if it is malformed. */
static const char *pattern_end(const char *pattern)
{
    bool found = false;
    while (*(pattern += strcspn(pattern, "[], ")) == '[') {
        pattern = search_ranges(pattern + 1, 0, &found);
        if (!pattern || *pattern++ != ']')
            return NULL;
    }
    return *pattern == ',' || !*pattern ? pattern : NULL;
}

bool nt_host_list_is_valid(const char *list)
{
    for (const char *end; (end = pattern_end(list)) && end > list; list = end + 1)
        if (!*end)
            return true;
    return false;
}

/** Moves both past one element of a well-formed pattern, other than a star, if it matches. */
static bool match_element(const char **pattern, const char **name)
{
    if (**pattern != '[') {
        const char wanted = *(*pattern)++, letter = *(*name)++;
        return wanted && wanted != ',' && (wanted == '?' || wanted == letter);
    }
    uint64_t number;
    bool found = false;
    *name = nt_text_read_digits(*name, &number);
    *pattern = search_ranges(*pattern + 1, number, &found) + 1;
    return *name && found;
}

static bool matches(const char *pattern, const char *name, const char *name_end)
{
    const char *after_star = NULL, *star_end = NULL;
    while (name < name_end) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if (!match_element(&pattern, &name)) {
            if (!after_star)
                return false;
            /* A star takes a whole number or none of it before a bracket, or "*[1-2]" would match n11. */
            const size_t digits = *after_star == '[' ? strspn(star_end, "0123456789") : 0;
            pattern = after_star;
            name = star_end += NT_MAX(digits, (size_t)1);
        }
    }
    pattern += strspn(pattern, "*");
    return !*pattern || *pattern == ',';
}

bool nt_host_list_has(const char *list, const char *host)
{
    for (const char *end; (end = pattern_end(list)); list = end + 1) {
        if (matches(list, host, host + strlen(host)) || matches(list, host, host + strcspn(host, ".")))
            return true;
        if (!*end)
            break;
    }
    return false;
}
