#include "format/node_set.h"

#include "base/text.h"

#include <string.h>

size_t nt_node_set_count(const struct nt_node_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < NT_COUNT_OF(set->words); i++)
        count += (size_t)__builtin_popcountl(set->words[i]);
    return count;
}

size_t nt_node_set_next(const struct nt_node_set *set, size_t first)
{
    while (first < NT_NODE_LIMIT && !nt_node_set_has(set, first))
        first++;
    return first;
}

void nt_node_set_intersect(struct nt_node_set *set, const struct nt_node_set *other)
{
    for (size_t i = 0; i < NT_COUNT_OF(set->words); i++)
        set->words[i] &= other->words[i];
}

bool nt_node_set_parse(struct nt_node_set *set, const char *text)
{
    if (text[strspn(text, "0123456789,-")] || nt_text_ends_with(text, ",") || nt_text_ends_with(text, "-") ||
        strstr(text, "-,"))
        return false;
    do {
        unsigned long node, last;
        if (!nt_text_next_range(&text, &node, &last) || node > last || last >= NT_NODE_LIMIT)
            return false;
        while (node <= last)
            nt_node_set_add(set, node++);
    } while (*text);
    return true;
}

void nt_node_set_append(char **text, const struct nt_node_set *set)
{
    const char *separator = "";
    for (size_t node = 0; (node = nt_node_set_next(set, node)) < NT_NODE_LIMIT; node++) {
        nt_text_append(text, "%s%zu", separator, node);
        separator = ",";
        const size_t first = node;
        while (nt_node_set_has(set, node + 1))
            node++;
        if (node > first)
            nt_text_append(text, "-%zu", node);
    }
}
