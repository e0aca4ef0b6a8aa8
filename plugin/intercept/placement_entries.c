#include "intercept/placement_entries.h"

#include "intercept/placement_resolver.h"

#include <errno.h>
#include <string.h>

bool nt_entries_init(struct nt_entries *entries, const char *path, struct nt_error *error)
{
    if (!nt_plan_load(&entries->plan, path, error))
        return false;
    if (entries->plan.entries.count == 0)
        return nt_fail(error, "it has no entries");
    if (!nt_pages_allowed_nodes(&entries->allowed))
        return nt_fail(error, "the kernel refuses memory policies (%s)%s", strerror(errno),
                       errno == EPERM ? "; in a container, add `--cap-add SYS_NICE`" : "");
    nt_team_watch_init(&entries->team);
    entries->states = nt_alloc(entries->plan.entries.count, sizeof *entries->states);
    return entries->states || nt_fail(error, "out of memory");
}

static bool depends_on_team(const struct nt_policy *policy)
{
    return nt_node_set_count(&policy->nodes) == 0;
}

static bool add_shares(struct nt_layout *layout, const uint16_t *nodes, size_t count)
{
    if (!(layout->shares = nt_alloc(count, sizeof *nodes)))
        return false;
    memcpy(layout->shares, nodes, count * sizeof *nodes);
    layout->share_count = count;
    for (size_t i = 0; i < count; i++)
        nt_node_set_add(&layout->nodes, nodes[i]);
    return true;
}

static enum nt_placement_problem lay_out_by_number(const struct nt_entries *entries,
                                                   const struct nt_policy *policy, struct nt_layout *layout)
{
    struct nt_node_set nodes = policy->nodes;
    nt_node_set_intersect(&nodes, &entries->allowed);
    const uint16_t first = (uint16_t)nt_node_set_next(&nodes, 0);
    if (first == NT_NODE_LIMIT)
        return NT_PLACEMENT_NODE_FORBIDDEN;
    if (policy->kind == NT_POLICY_NODE)
        return add_shares(layout, &first, 1) ? NT_PLACEMENT_FINE : NT_PLACEMENT_UNANSWERED;
    layout->nodes = nodes;
    return NT_PLACEMENT_FINE;
}

static enum nt_placement_problem lay_out_by_team(const struct nt_entries *entries, uint32_t entry,
                                                 struct nt_entry_state *state)
{
    const struct nt_team_watch *team = &entries->team;
    const bool seen = team->threads.count > 0;
    const struct nt_inquiry inquiry = {.kind = seen ? NT_QUESTION_TEAM : NT_QUESTION_FUTURE_TEAM,
                                       .plan = &entries->plan,
                                       .threads = seen ? team->threads.items : &team->process,
                                       .thread_count = seen ? team->threads.count : 1,
                                       .entry = entry,
                                       .allowed = &entries->allowed};
    size_t size;
    struct nt_team_nodes *nodes = nt_resolver_ask(&inquiry, &size);
    if (!nodes)
        return NT_PLACEMENT_UNANSWERED;
    const bool interleaved = entries->plan.entries.items[entry].policy.kind == NT_POLICY_INTERLEAVE;
    enum nt_placement_problem problem = NT_PLACEMENT_FINE;
    if (nodes->thread_count == 0)
        problem = NT_PLACEMENT_NO_SUCH_MEMORY;
    else if (interleaved)
        state->layout.nodes = nodes->all;
    else if (!add_shares(&state->layout, nodes->of_threads, nodes->thread_count))
        problem = NT_PLACEMENT_UNANSWERED;
    state->unbound = seen && nodes->unbound && !interleaved;
    nt_free(nodes);
    return problem;
}

const struct nt_layout *nt_entries_layout(struct nt_entries *entries, uint32_t entry)
{
    struct nt_entry_state *state = &entries->states[entry];
    const struct nt_policy *policy = &entries->plan.entries.items[entry].policy;
    if (!state->laid_out) {
        const enum nt_placement_problem problem = depends_on_team(policy)
                                                      ? lay_out_by_team(entries, entry, state)
                                                      : lay_out_by_number(entries, policy, &state->layout);
        state->problem = problem ? problem : state->problem;
        state->laid_out = true;
    }
    return nt_node_set_next(&state->layout.nodes, 0) < NT_NODE_LIMIT ? &state->layout : NULL;
}

static bool are_equal(const struct nt_layout *a, const struct nt_layout *b)
{
    return memcmp(&a->nodes, &b->nodes, sizeof a->nodes) == 0 && a->share_count == b->share_count &&
           (a->share_count == 0 || memcmp(a->shares, b->shares, a->share_count * sizeof *a->shares) == 0);
}

bool nt_entries_follow_team(struct nt_entries *entries, uint32_t entry)
{
    struct nt_entry_state *state = &entries->states[entry], fresh = {0};
    if (!state->placed || !depends_on_team(&entries->plan.entries.items[entry].policy) ||
        lay_out_by_team(entries, entry, &fresh) != NT_PLACEMENT_FINE)
        return false;
    const bool changed = !are_equal(&state->layout, &fresh.layout);
    nt_free(state->layout.shares);
    state->layout = fresh.layout;
    state->unbound = fresh.unbound;
    return changed;
}
