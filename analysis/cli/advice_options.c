#include "cli/advice_options.h"

#include "format/settings.h"

bool nt_parse_capacity(const char *text, void *field, struct nt_error *error)
{
    uint64_t *capacity = field;
    return nt_parse_size(text, capacity, error) &&
           (*capacity > 0 || nt_fail(error, "expected a size above 0"));
}

struct nt_advice *nt_advise_as_chosen(const struct nt_advice_choices *choices,
                                      const struct nt_dataset *recorded, struct nt_error *error)
{
    nt_wrapper_choices_warn(&choices->wrappers, recorded->catalog, NULL);
    const struct nt_advice_request request = {
        .recorded = recorded,
        .scenario = choices->scenario,
        .capacity = choices->capacity,
        .wrapper_rules = nt_wrapper_choices_rules(&choices->wrappers),
    };
    return nt_advise(&request, error);
}
