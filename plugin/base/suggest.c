#include "base/suggest.h"

#include "base/compiler.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_WORD = 32,
    LETTERS_PER_SLIP = 3
};

static bool same_letter(const char *a, const char *b)
{
    return strncasecmp(a, b, 1) == 0;
}

/** How many letters must be added, dropped, changed or swapped with a neighbour to turn @p a into @p b. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1]; /* Small, since the stack may be the program's. */
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0) {
                const size_t changed = (size_t)cost[i - 1][j - 1] + !same_letter(&a[i - 1], &b[j - 1]);
                least = NT_MIN(changed, (size_t)NT_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(&a[i - 1], &b[j - 2]) && same_letter(&a[i - 2], &b[j - 1]))
                least = NT_MIN(least, (size_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

void nt_suggestion_offer(struct nt_suggestion *suggestion, const char *word)
{
    const size_t typed_length = strlen(suggestion->typed), length = strlen(word);
    if (typed_length == 0 || typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    const bool cut_short = typed_length < length && strncasecmp(word, suggestion->typed, typed_length) == 0;
    const size_t distance = cut_short ? 1 : edit_distance(suggestion->typed, typed_length, word, length);
    const bool near = distance <= NT_MAX(length / LETTERS_PER_SLIP, 1);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}

void nt_suggest_choice(nt_choices *choices, const char *text, struct nt_error *error)
{
    if (!choices || !error)
        return;
    do {
        const size_t length = strcspn(text, ",");
        char word[LONGEST_WORD + 2];
        snprintf(word, sizeof word, "%.*s", (int)NT_MIN(length, sizeof word - 1), text);
        struct nt_suggestion suggestion = {.typed = word};
        for (size_t i = 0; choices(i); i++)
            nt_suggestion_offer(&suggestion, choices(i));
        if (suggestion.best && strcmp(suggestion.best, word) != 0) {
            nt_error_set(error, "%s; did you mean %s?", error->message, suggestion.best);
            return;
        }
        text += length;
    } while (*text++);
}
