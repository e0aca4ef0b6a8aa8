/* slow-tier: hot data on CXL or other slow memory. */
#include "advise/rule.h"
#include "advise/tiers.h"
#include "advise/wording.h"

/** Persistent memory, the slowest that is in use, has about this much less bandwidth than DRAM. */
#define SLOWDOWN 5
#define LEAST_TIME_IN_USE 0.2

/** Cold data is at home on slow memory, although filling it once takes a while. */
static bool is_hot(const struct nt_study *study, const struct nt_object_study *object)
{
    return nt_fraction(object->last_slow - object->first_slow, study->longest_user_time) >= LEAST_TIME_IN_USE;
}

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (object->slow.total == 0 || !nt_object_is_uncached(object) || !is_hot(study, object))
            continue;
        struct nt_case *found = nt_case_of(study, &nt_rule_slow_tier, 0, 0);
        nt_case_add_object(found, study, object, object->slow.total);
        nt_histogram_add_all(&found->stake, &object->slow);
        nt_histogram_add_all(&found->faulty, &object->lines);
        NT_VEC_EACH (node, &object->slow_nodes.bins)
            if (node->key != NT_NO_NODE)
                nt_histogram_add(&found->culprits, node->key, node->amount);
        found->samples += object->slow_samples;
        found->slowdown = SLOWDOWN;
        found->unmeasured = study->predicted;
    }
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    const struct nt_machine *machine =
        nt_process_machine(study->dataset, found->footprints.bins.items[0].key);
    const struct nt_bin *chief = nt_histogram_largest(&found->culprits);
    const struct nt_node *node = chief ? nt_machine_find_node(machine, (uint16_t)chief->key) : NULL;
    finding->remedy = NT_REMEDY_BLOCKS;
    finding->problem =
        nt_text_format("Hot data lies on slow memory: %s, used most%s.", nt_phrase_objects(finding).text,
                       finding->where ? nt_phrase_at(finding->where).text : " in unknown code");
    finding->evidence = nt_text_format(
        "%s of the working %s goes to accesses to it on %s",
        nt_figure_percent(nt_fraction(found->cost, found->work)).text, nt_cost_noun(study),
        node ? nt_phrase_numbered("memory-only node", &found->culprits).text : "CXL or persistent memory");
    if (node && !nt_text_starts_with(node->memory, "unknown"))
        nt_text_append(&finding->evidence, " (%s)", node->memory);
    nt_text_append(&finding->evidence, ".");
    char *ordinary = nt_node_list(machine, nt_node_is_ordinary);
    finding->fix = nt_text_format(
        "Keep this data on the CPUs' own memory: drop the binding or allocator that sends it away, or run "
        "with `numactl --membind=%s`. If that memory is full, move colder data to the slow nodes instead.",
        *ordinary ? ordinary : "NODES");
    nt_free(ordinary);
    finding->model = nt_text_format(
        "Every such access misses the caches, and takes %d times as long as on DRAM.", SLOWDOWN);
}

const struct nt_rule nt_rule_slow_tier = {
    .kind = "slow-tier",
    .scope = NT_SCOPE_TIERS,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
