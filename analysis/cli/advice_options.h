/** The options of the commands that give advice. */
#ifndef NT_CLI_ADVICE_OPTIONS_H
#define NT_CLI_ADVICE_OPTIONS_H

#include "advise/advice.h"
#include "cli/scenario_options.h"
#include "cli/wrapper_options.h"

struct nt_advice_choices {
    uint64_t capacity; /**< 0 if not given. */
    struct nt_scenario scenario;
    struct nt_wrapper_choices wrappers;
};

/** Rows for a table of options whose values have a zeroed struct nt_advice_choices at @p offset. */
// clang-format off
#define NT_ADVICE_OPTIONS(offset)                                                                            \
    {"capacity", 0, "SIZE", "The fast memory (HBM) that the ranks of a host share, as in 16GiB.",            \
     "what the machine has", (offset) + offsetof(struct nt_advice_choices, capacity), nt_parse_capacity},    \
    NT_SCENARIO_OPTIONS((offset) + offsetof(struct nt_advice_choices, scenario)),                            \
    NT_WRAPPER_OPTIONS((offset) + offsetof(struct nt_advice_choices, wrappers))
// clang-format on

/* For the rows above. */
bool nt_parse_capacity(const char *text, void *field, struct nt_error *error);

/** As nt_advise(). The advice borrows from both arguments. */
struct nt_advice *nt_advise_as_chosen(const struct nt_advice_choices *choices,
                                      const struct nt_dataset *recorded, struct nt_error *error);

#endif
