/** Source files as tokens, without comments, and with the preprocessor lines set apart. */
#ifndef NT_SYMBOLS_SOURCE_H
#define NT_SYMBOLS_SOURCE_H

#include "symbols/binary.h"

struct nt_token {
    const char *text; /**< Fortran is in lower case, and its statements end with a ";" in column 0. */
    uint32_t line;
    uint32_t column;
    int32_t match; /**< For a bracket, the distance to its partner; else 0. */
};

/** An empty token stands at either end, so every other has two neighbours. */
struct nt_source {
    NT_VEC(struct nt_token) tokens;
    struct nt_source *directives; /**< Of C and C++: the preprocessor lines, each from its "#" on. */
    struct nt_interner words;
    struct timespec modified;
    bool fortran;
};

/** A zeroed set is empty. */
struct nt_sources {
    struct nt_interner paths;
    NT_VEC(struct nt_source *) files; /**< By path; NULL where unreadable. */
    bool noted;
};

/** NULL, with one note for all such files, unless @p path is readable and older than @p binary. */
const struct nt_source *nt_sources_get(struct nt_sources *sources, const struct nt_binary *binary,
                                       const char *path);
/** The same without a note, for a path that is only a guess. */
const struct nt_source *nt_sources_try(struct nt_sources *sources, const struct nt_binary *binary,
                                       const char *path);
void nt_sources_free(struct nt_sources *sources);

/** The last token that starts at or before that position. */
const struct nt_token *nt_source_at(const struct nt_source *source, uint32_t line, uint32_t column);

/** Whether the token is one of @p choices, which spaces divide. */
bool nt_token_is(const struct nt_token *token, const char *choices);
bool nt_token_is_word(const struct nt_token *token);

/** The next token outside the brackets that @p token may open. */
static inline const struct nt_token *nt_token_skip(const struct nt_token *token)
{
    return token + 1 + NT_MAX(token->match, 0);
}

/** The first token of item @p index of the list within the brackets at @p open, and its end; or NULL. */
const struct nt_token *nt_token_item(const struct nt_token *open, size_t index, const struct nt_token **end);

/** The tokens before @p end as one word, for nt_free(). */
char *nt_tokens_join(const struct nt_token *first, const struct nt_token *end);

#endif
