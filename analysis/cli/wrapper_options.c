#include "cli/wrapper_options.h"

#include "query/match.h"

struct nt_wrapper_rules nt_wrapper_choices_rules(const struct nt_wrapper_choices *choices)
{
    return (struct nt_wrapper_rules){nt_patterns_of(&choices->wrappers),
                                     nt_patterns_of(&choices->not_wrappers)};
}

static bool has_function(const struct nt_catalog *catalog, const char *pattern)
{
    NT_VEC_EACH (place, &catalog->places)
        if (nt_match_function(pattern, nt_catalog_text(catalog, place->function)))
            return true;
    return false;
}

static void warn_of_unknown(const char *option, const struct nt_words *words,
                            const struct nt_catalog *catalog, const struct nt_catalog *other)
{
    NT_VEC_EACH (word, &words->given)
        if (!has_function(catalog, *word) && !(other && has_function(other, *word)))
            nt_say("--%s '%s' has no effect: no recorded function has that name; `report --object NAME` "
                   "shows the calls that made an object",
                   option, *word);
}

void nt_wrapper_choices_warn(const struct nt_wrapper_choices *choices, const struct nt_catalog *catalog,
                             const struct nt_catalog *other)
{
    warn_of_unknown("wrapper", &choices->wrappers, catalog, other);
    warn_of_unknown("not-wrapper", &choices->not_wrappers, catalog, other);
}

void nt_wrapper_choices_deinit(struct nt_wrapper_choices *choices)
{
    NT_VEC_FREE(&choices->wrappers.given);
    NT_VEC_FREE(&choices->not_wrappers.given);
}
