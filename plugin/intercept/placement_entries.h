/** What becomes of each entry of the plan in this process: its nodes, and its report at the end. */
#ifndef NT_INTERCEPT_PLACEMENT_ENTRIES_H
#define NT_INTERCEPT_PLACEMENT_ENTRIES_H

#include "format/plan.h"
#include "intercept/placement_pages.h"
#include "intercept/placement_team.h"

struct nt_part;

enum nt_placement_problem {
    NT_PLACEMENT_FINE,
    NT_PLACEMENT_NODE_FORBIDDEN,
    NT_PLACEMENT_NO_SUCH_MEMORY,
    NT_PLACEMENT_TOO_MANY_BLOCKS,
    NT_PLACEMENT_REFUSED, /**< By the kernel. */
    NT_PLACEMENT_UNANSWERED,
};

struct nt_entry_state {
    struct nt_layout layout; /**< Without nodes if there are none to use. */
    bool laid_out;
    bool unbound;
    bool placed;
    enum nt_placement_problem problem; /**< The latest. */
    int refusal;                       /**< Its errno. */
    uint32_t brought_back;             /**< How often later data was moved off the pages that it left. */
};

struct nt_entries {
    struct nt_plan plan;
    struct nt_entry_state *states; /**< One for each entry of the plan. */
    struct nt_node_set allowed;
    struct nt_team_watch team;
};

/** Prepares zeroed @p entries, before the program starts. */
bool nt_entries_init(struct nt_entries *entries, const char *path, struct nt_error *error);

/** The layout of @p entry, which is worked out on first use. NULL if it has none: its state tells why. */
const struct nt_layout *nt_entries_layout(struct nt_entries *entries, uint32_t entry);

/** The team has changed. Gives whether that changes a layout of @p entry that was in use. */
bool nt_entries_follow_team(struct nt_entries *entries, uint32_t entry);

/** Notes what was applied, and warns of what was not. For the collector. */
void nt_entries_report(const struct nt_entries *entries, struct nt_part *part);

#endif
