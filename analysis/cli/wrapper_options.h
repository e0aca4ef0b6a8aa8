/** The options of every command that names objects by their sites: --wrapper and --not-wrapper. */
#ifndef NT_CLI_WRAPPER_OPTIONS_H
#define NT_CLI_WRAPPER_OPTIONS_H

#include "cli/report_options.h"

struct nt_wrapper_choices {
    struct nt_words wrappers;
    struct nt_words not_wrappers;
};

/** Rows for a table of options whose values have a zeroed struct nt_wrapper_choices at @p offset. */
// clang-format off
#define NT_WRAPPER_OPTIONS(offset)                                                                           \
    {"wrapper", 0, "FUNCTION", "It only allocates for its callers, so they are the sites of its objects.",   \
     NULL, (offset) + offsetof(struct nt_wrapper_choices, wrappers), nt_parse_word},                         \
    {"not-wrapper", 0, "FUNCTION", "It is the site of the objects that it allocates.", NULL,                 \
     (offset) + offsetof(struct nt_wrapper_choices, not_wrappers), nt_parse_word}
// clang-format on

/** The rules borrow from @p choices. */
struct nt_wrapper_rules nt_wrapper_choices_rules(const struct nt_wrapper_choices *choices);

/** Tells of each name that fits no function of the run, or of the @p other run, which may be NULL. */
void nt_wrapper_choices_warn(const struct nt_wrapper_choices *choices, const struct nt_catalog *catalog,
                             const struct nt_catalog *other);

void nt_wrapper_choices_deinit(struct nt_wrapper_choices *choices);

#endif
