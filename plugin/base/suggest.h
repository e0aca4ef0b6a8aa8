/** Finds the word that a user most likely meant to type. */
#ifndef NT_BASE_SUGGEST_H
#define NT_BASE_SUGGEST_H

#include "base/error.h"

#include <stddef.h>

/** Start with `{.typed = word}`, then offer each word that would have been right. */
struct nt_suggestion {
    const char *typed;
    const char *best; /**< NULL while no word is near enough. */
    size_t distance;
};

void nt_suggestion_offer(struct nt_suggestion *suggestion, const char *word);

/** Lists the words that an option or setting takes: gives the one at @p index, or NULL past the last. */
typedef const char *nt_choices(size_t index);

/**
 * Adds "; did you mean WORD?" to @p error, if one of @p choices, which may be NULL, is near a wrong word of
 * @p text. That is one word, or several between commas.
 */
void nt_suggest_choice(nt_choices *choices, const char *text, struct nt_error *error);

#endif
