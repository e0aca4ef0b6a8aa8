/*
 * fast-tier: what best fills HBM. Each object is first a case of its own, a candidate. The review then takes
 * them by benefit per byte, for as long as they fit on every host.
 */
#include "advise/rule.h"
#include "advise/tiers.h"
#include "advise/wording.h"

#include <stdlib.h>

/** HBM has up to this many times the bandwidth of the DRAM beside it. */
#define SPEEDUP 5
/** An object with less than this part of the work is not worth a line of a plan. */
#define LEAST_BENEFIT 0.002

enum variant {
    CANDIDATE,
    SELECTION,
    EVERYTHING
};

static uint64_t fast_bytes(const struct nt_machine *machine)
{
    size_t count;
    const struct nt_node *nodes = nt_machine_nodes(machine, &count);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += nt_node_is_fast(&nodes[i]) ? nodes[i].bytes : 0;
    return bytes;
}

static uint64_t capacity_of(const struct nt_study *study, const struct nt_machine *machine)
{
    return study->request->capacity ? study->request->capacity : fast_bytes(machine);
}

/** That of the first process in @p found. */
static const struct nt_machine *machine_of(const struct nt_study *study, const struct nt_case *found)
{
    return nt_process_machine(study->dataset, found->footprints.bins.items[0].key);
}

static void examine(struct nt_study *study)
{
    if (capacity_of(study, study->machine) == 0)
        return;
    NT_VEC_EACH (object, &study->objects) {
        if (object->cost.total == 0 || !nt_object_is_uncached(object))
            continue;
        struct nt_case *candidate = nt_case_of(study, &nt_rule_fast_tier, CANDIDATE, object->label);
        nt_case_add_object(candidate, study, object, object->streaming.total);
        nt_histogram_add_all(&candidate->stake, &object->streaming);
        nt_histogram_add_all(&candidate->faulty, &object->lines);
        candidate->samples += object->samples;
        candidate->whole += object->cost.total;
        candidate->amount += object->fast;
    }
}

struct candidate {
    const struct nt_case *found;
    struct nt_histogram hosts; /**< Its bytes on each. */
    double worth;              /**< Benefit per byte. */
};

struct choice {
    NT_VEC(struct candidate) candidates;
    struct nt_map positions;   /**< In `candidates`, plus 1, by label. */
    struct nt_histogram needs; /**< Bytes of all objects on each host. */
};

static bool is_on_fast_memory(const struct nt_case *candidate)
{
    return candidate->amount * 2 > candidate->whole;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->worth != b->worth)
        return NT_COMPARE(b->worth, a->worth);
    return NT_COMPARE(a->found->objects.items[0].label, b->found->objects.items[0].label);
}

/** The peaks of all objects count, sampled or not, as if they came at the same time. Hosts without fast
 * memory have no say. */
static void measure_candidates(const struct nt_study *study, struct choice *choice)
{
    const struct nt_catalog *catalog = study->catalog;
    NT_VEC_EACH (use, &catalog->object_uses) {
        const uint32_t host = catalog->processes.items[use->process].host;
        if (capacity_of(study, study->dataset->host_machines.items[host]) == 0)
            continue;
        const uint64_t *position =
            nt_map_find(&choice->positions, nt_label_object(study->labels, use->object));
        nt_histogram_add(&choice->needs, host, use->peak_bytes);
        if (position)
            nt_histogram_add(&choice->candidates.items[*position - 1].hosts, host, use->peak_bytes);
    }
    NT_VEC_EACH (candidate, &choice->candidates) {
        const bool unsized = candidate->hosts.total == 0;
        NT_VEC_EACH (process, &candidate->found->footprints.bins) {
            const uint32_t host = catalog->processes.items[process->key].host;
            nt_histogram_add(&candidate->hosts, host, unsized ? process->amount : 0);
            nt_histogram_add(&choice->needs, host, unsized ? process->amount : 0);
        }
        candidate->worth = (double)candidate->found->cost / (double)NT_MAX(candidate->hosts.total, 1);
    }
    qsort(choice->candidates.items, choice->candidates.count, sizeof(struct candidate), compare_candidates);
}

static bool fits(const struct nt_study *study, const struct nt_histogram *taken,
                 const struct nt_histogram *more)
{
    NT_VEC_EACH (host, &more->bins)
        if (nt_histogram_amount(taken, host->key) + host->amount >
            capacity_of(study, study->dataset->host_machines.items[host->key]))
            return false;
    return true;
}

static void take(const struct nt_study *study, struct nt_case *chosen, const struct nt_case *candidate)
{
    *NT_VEC_PUSH(&chosen->objects) = candidate->objects.items[0];
    NT_VEC_EACH (process, &candidate->footprints.bins)
        nt_case_add_process(chosen, study, (uint32_t)process->key, process->amount);
    nt_histogram_add_all(&chosen->stake, &candidate->stake);
    nt_histogram_add_all(&chosen->faulty, &candidate->faulty);
    chosen->cost += candidate->cost;
    chosen->samples += candidate->samples;
}

static void choose(const struct nt_study *study, const struct choice *choice, struct nt_case *chosen)
{
    struct nt_histogram taken = {0};
    if (fits(study, &taken, &choice->needs))
        chosen->variant = EVERYTHING;
    NT_VEC_EACH (candidate, &choice->candidates)
        if (is_on_fast_memory(candidate->found))
            nt_histogram_add_all(&taken, &candidate->hosts);
    NT_VEC_EACH (candidate, &choice->candidates) {
        const struct nt_case *found = candidate->found;
        if (is_on_fast_memory(found) || nt_fraction(found->cost, found->work) < LEAST_BENEFIT ||
            !fits(study, &taken, &candidate->hosts))
            continue;
        nt_histogram_add_all(&taken, &candidate->hosts);
        take(study, chosen, found);
    }
    const struct nt_bin *fullest =
        nt_histogram_largest(chosen->variant == EVERYTHING ? &choice->needs : &taken);
    chosen->amount = fullest ? fullest->amount : 0;
    nt_histogram_free(&taken);
}

static void review(struct nt_study *study)
{
    struct nt_case *chosen = nt_case_of(study, &nt_rule_fast_tier, SELECTION, 0);
    struct choice choice = {0};
    NT_VEC_EACH (found, &study->cases) {
        if (found->rule != &nt_rule_fast_tier || found->variant != CANDIDATE)
            continue;
        NT_VEC_PUSH(&choice.candidates)->found = found;
        *nt_map_insert(&choice.positions, found->objects.items[0].label) = choice.candidates.count;
    }
    if (choice.candidates.count > 0) {
        measure_candidates(study, &choice);
        choose(study, &choice, chosen);
        chosen->slowdown = SPEEDUP;
        chosen->hypothetical = fast_bytes(machine_of(study, choice.candidates.items[0].found)) == 0;
    }
    NT_VEC_EACH (candidate, &choice.candidates)
        nt_histogram_free(&candidate->hosts);
    NT_VEC_FREE(&choice.candidates);
    nt_map_free(&choice.positions);
    nt_histogram_free(&choice.needs);
}

static bool matters(const struct nt_study *study, const struct nt_case *found)
{
    return found->variant != CANDIDATE && nt_case_matters_beyond_caches(study, found);
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    const struct nt_machine *machine = machine_of(study, found);
    const struct nt_figure needed = nt_figure_bytes(found->amount),
                           capacity = nt_figure_bytes(capacity_of(study, machine));
    char *nodes = nt_node_list(machine, nt_node_is_fast);
    finding->remedy = NT_REMEDY_FAST_MEMORY;
    if (found->variant == EVERYTHING) {
        finding->problem = nt_text_format(
            "Everything fits in fast memory: the data seen takes %s of a host's %s. What gains "
            "most is %s.",
            needed.text, capacity.text, nt_phrase_objects(finding).text);
        finding->fix =
            nt_text_format("Run the program with `numactl --preferred-many=%s`, or before Linux 5.15 with "
                           "`numactl --membind=%s`.",
                           *nodes ? nodes : "HBM_NODES", *nodes ? nodes : "HBM_NODES");
    } else {
        finding->problem = nt_text_format(
            "Not everything fits in fast memory. What gains most for its size is %s, which fills "
            "%s of the %s that a host's ranks share.",
            nt_phrase_objects(finding).text, needed.text, capacity.text);
        finding->fix = nt_text_copy(
            "Put this data on fast memory: with a plan, with omp_alloc() and omp_high_bw_mem_alloc, "
            "or with hbw_malloc().");
    }
    nt_free(nodes);
    finding->evidence =
        nt_text_format("Streaming accesses to it take %s of the working %s. Loads that wait for an earlier "
                       "load gain little from bandwidth, and count a tenth.",
                       nt_figure_percent(nt_fraction(found->cost, found->work)).text, nt_cost_noun(study));
    finding->model = nt_text_format(
        "Bandwidth is the limit for those accesses, and fast memory has %d times as much.", SPEEDUP);
}

const struct nt_rule nt_rule_fast_tier = {
    .kind = "fast-tier",
    .scope = NT_SCOPE_TIERS,
    .examine = examine,
    .review = review,
    .matters = matters,
    .describe = describe,
};
