#include "cli/scenario_options.h"

#include "base/text.h"
#include "cli/report_options.h"
#include "query/match.h"

#include <inttypes.h>
#include <strings.h>

enum {
    MOST_RANKS_PER_HOST = 1 << 20
};

static const uint64_t page_sizes[] = {0, NT_SMALL_PAGE, NT_HUGE_PAGE};

const char *nt_scenario_binding_choice(size_t index)
{
    const size_t binding = NT_BINDING_SPREAD + index;
    return binding <= NT_BINDING_CLOSE ? nt_binding_name((enum nt_binding)binding) : NULL;
}

const char *nt_scenario_page_size_choice(size_t index)
{
    return index < NT_COUNT_OF(page_sizes) ? nt_page_size_name(page_sizes[index]) : NULL;
}

bool nt_scenario_parse_machine(const char *text, void *scenario, struct nt_error *error)
{
    ((struct nt_scenario *)scenario)->machine = text;
    return *text || nt_fail(error, "expected an hwloc XML file, or a description such as 'package:2 numa:4 "
                                   "core:8 pu:2'");
}

bool nt_scenario_parse_binding(const char *text, void *scenario, struct nt_error *error)
{
    for (enum nt_binding binding = NT_BINDING_SPREAD; binding <= NT_BINDING_CLOSE; binding++) {
        if (strcasecmp(text, nt_binding_name(binding)) == 0) {
            ((struct nt_scenario *)scenario)->binding = binding;
            return true;
        }
    }
    return nt_fail(error, "expected spread or close");
}

bool nt_scenario_parse_ranks(const char *text, void *scenario, struct nt_error *error)
{
    const size_t ranks = nt_read_count(text);
    if (ranks < 1 || ranks > MOST_RANKS_PER_HOST)
        return nt_fail(error, "expected a number from 1 to %d", MOST_RANKS_PER_HOST);
    ((struct nt_scenario *)scenario)->ranks_per_host = (uint32_t)ranks;
    return true;
}

bool nt_scenario_parse_cpus(const char *text, void *scenario, struct nt_error *error)
{
    ((struct nt_scenario *)scenario)->cpus = text;
    return nt_number_list_is_valid(text) || nt_fail(error, "expected numbers and ranges, as in 0,2,8-15");
}

bool nt_scenario_parse_page_size(const char *text, void *scenario, struct nt_error *error)
{
    for (size_t i = 0; i < NT_COUNT_OF(page_sizes); i++) {
        if (strcasecmp(text, nt_page_size_name(page_sizes[i])) == 0) {
            ((struct nt_scenario *)scenario)->page_size = page_sizes[i];
            return true;
        }
    }
    return nt_fail(error, "expected 4K, 2M or recorded");
}

bool nt_scenario_check(const struct nt_scenario *scenario, struct nt_error *error)
{
    if (!scenario->machine &&
        (scenario->binding || scenario->ranks_per_host || scenario->cpus || scenario->page_size))
        return nt_fail(error, "--bind, --ranks-per-host, --cpus and --page-size describe a prediction; add "
                              "--on MACHINE");
    return !(scenario->cpus && scenario->binding) ||
           nt_fail(error, "--cpus places every thread, so it cannot be combined with --bind");
}

const struct nt_dataset *nt_scenario_apply(const struct nt_scenario *scenario,
                                           const struct nt_dataset *recorded,
                                           struct nt_prediction **prediction, struct nt_error *error)
{
    *prediction = scenario->machine ? nt_prediction_create(recorded, scenario, error) : NULL;
    if (!scenario->machine)
        return recorded;
    return *prediction ? nt_prediction_dataset(*prediction) : NULL;
}

void nt_scenario_append_options(const struct nt_scenario *scenario, char **command)
{
    if (!scenario->machine)
        return;
    char *machine = nt_shell_word(scenario->machine);
    nt_text_append(command, " --on %s", machine);
    nt_free(machine);
    if (scenario->binding)
        nt_text_append(command, " --bind %s", nt_binding_name(scenario->binding));
    if (scenario->ranks_per_host)
        nt_text_append(command, " --ranks-per-host %" PRIu32, scenario->ranks_per_host);
    if (scenario->cpus)
        nt_text_append(command, " --cpus %s", scenario->cpus);
    if (scenario->page_size)
        nt_text_append(command, " --page-size %s", nt_page_size_name(scenario->page_size));
}
