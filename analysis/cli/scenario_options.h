/** The options of every command that can predict: --on, and those that qualify it. */
#ifndef NT_CLI_SCENARIO_OPTIONS_H
#define NT_CLI_SCENARIO_OPTIONS_H

#include "cli/options.h"
#include "query/prediction.h"

/** Rows for a table of options whose values have a zeroed struct nt_scenario at @p offset. */
// clang-format off
#define NT_SCENARIO_OPTIONS(offset)                                                                          \
    {"on", 0, "MACHINE", "Predict the placement on this machine: an XML file from `lstopo FILE.xml`, or a "  \
     "description such as 'package:2 numa:4 core:8 pu:2'.", NULL, (offset), nt_scenario_parse_machine},      \
    {"bind", 0, "HOW", "With --on: a rank's threads are `spread` over its cores, or `close` together.",      \
     "spread", (offset), nt_scenario_parse_binding, nt_scenario_binding_choice},                             \
    {"ranks-per-host", 0, "N", "With --on: how many ranks share a host.", "as recorded", (offset),           \
     nt_scenario_parse_ranks},                                                                               \
    {"cpus", 0, "LIST", "With --on: the CPU of each thread of a host, rank after rank, as in 0,2,8-15.",     \
     NULL, (offset), nt_scenario_parse_cpus},                                                                \
    {"page-size", 0, "SIZE", "With --on: 4K, 2M or recorded.", "recorded", (offset),                         \
     nt_scenario_parse_page_size, nt_scenario_page_size_choice}
// clang-format on

/* For the rows above. */
nt_choices nt_scenario_binding_choice;
nt_choices nt_scenario_page_size_choice;
bool nt_scenario_parse_machine(const char *text, void *scenario, struct nt_error *error);
bool nt_scenario_parse_binding(const char *text, void *scenario, struct nt_error *error);
bool nt_scenario_parse_ranks(const char *text, void *scenario, struct nt_error *error);
bool nt_scenario_parse_cpus(const char *text, void *scenario, struct nt_error *error);
bool nt_scenario_parse_page_size(const char *text, void *scenario, struct nt_error *error);

/** After the parsing: false for options that contradict each other or lack --on, which is a usage error. */
bool nt_scenario_check(const struct nt_scenario *scenario, struct nt_error *error);

/**
 * The dataset that the options ask for: without --on @p recorded itself, and else that of a new @p
 * prediction, for nt_prediction_destroy(). NULL on failure.
 */
const struct nt_dataset *nt_scenario_apply(const struct nt_scenario *scenario,
                                           const struct nt_dataset *recorded,
                                           struct nt_prediction **prediction, struct nt_error *error);

/** Extends a suggested @p command with the options that give @p scenario. */
void nt_scenario_append_options(const struct nt_scenario *scenario, char **command);

#endif
