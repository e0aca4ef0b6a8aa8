/** Divides the text of a plan into lines and words, however an editor has saved it. */
#ifndef NT_FORMAT_PLAN_WORDS_H
#define NT_FORMAT_PLAN_WORDS_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/** Start with `rest` and `end` set, and the others zero. */
struct nt_plan_words {
    const char *rest; /**< The lines to come. */
    const char *end;
    uint32_t line;
    char *words; /**< Of this line, one after another, each with its NUL. An empty one is the last. */
    const char *next;
};

/** Moves on to the next line, which may have no words. */
bool nt_plan_words_read_line(struct nt_plan_words *words, struct nt_error *error);

/** The next word of the line, without its quotes; "" at the end. Valid until the next line is read. */
const char *nt_plan_words_take(struct nt_plan_words *words);

/** Takes the next word if it is @p keyword, in any letter case. */
bool nt_plan_words_accept(struct nt_plan_words *words, const char *keyword);

void nt_plan_words_free(struct nt_plan_words *words);

/** Appends @p word to @p *text, in quotes if it needs them. */
void nt_plan_words_append(char **text, const char *word);

#endif
