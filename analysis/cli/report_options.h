/** Options that the commands which read an archive have in common. */
#ifndef NT_CLI_REPORT_OPTIONS_H
#define NT_CLI_REPORT_OPTIONS_H

#include "cli/options.h"
#include "query/spot.h"

enum nt_format {
    NT_FORMAT_TEXT,
    NT_FORMAT_JSON,
    NT_FORMAT_CSV
};

/** The arguments of an option that can be repeated. */
struct nt_words {
    NT_VEC(const char *) given;
};

nt_choices nt_format_choice;
bool nt_parse_format(const char *text, void *format, struct nt_error *error);
/** Into a size_t, which is SIZE_MAX for "all". */
bool nt_parse_top(const char *text, void *field, struct nt_error *error);
bool nt_parse_word(const char *text, void *words, struct nt_error *error);

/** 0 if @p text is not a number. */
size_t nt_read_count(const char *text);

static inline struct nt_patterns nt_patterns_of(const struct nt_words *words)
{
    return (struct nt_patterns){words->given.items, words->given.count};
}

#endif
