#include "advise/advice.h"

#include "advise/rule.h"
#include "advise/tiers.h"
#include "advise/verdict.h"
#include "advise/waiting.h"
#include "advise/wording.h"

#include <stdlib.h>

/* Of two findings with the same bound, the earlier kind comes first. */
static const struct nt_rule *const rules[] = {
    &nt_rule_bad_binding,        &nt_rule_false_sharing,      &nt_rule_true_sharing,
    &nt_rule_allocation_churn,   &nt_rule_serial_first_touch, &nt_rule_touch_mismatch,
    &nt_rule_shared_read_mostly, &nt_rule_shared_by_all,      &nt_rule_foreign_window,
    &nt_rule_slow_tier,          &nt_rule_fast_tier,          &nt_rule_unpinned_threads,
};

static bool applies(const struct nt_rule *rule, const struct nt_study *study)
{
    const bool chosen = study->request->scenario.machine;
    switch (rule->scope) {
    case NT_SCOPE_PROGRAM:
        return !study->predicted;
    case NT_SCOPE_LAUNCH:
        return !study->predicted && !chosen;
    case NT_SCOPE_PLACEMENT:
        return study->predicted || !chosen;
    default:
        return study->predicted == chosen;
    }
}

static char *copy_if_known(const char *text)
{
    return text ? nt_text_copy(text) : NULL;
}

static int compare_objects(const void *left, const void *right)
{
    const struct nt_finding_object *a = left, *b = right;
    return a->share != b->share ? NT_COMPARE(b->share, a->share) : NT_COMPARE(a->object, b->object);
}

static void list_objects(const struct nt_study *study, const struct nt_case *found,
                         struct nt_advice_finding *finding)
{
    NT_VEC_EACH (object, &found->objects) {
        const struct nt_label *label = nt_label(study->labels, object->label);
        *NT_VEC_PUSH(&finding->objects) = (struct nt_finding_object){
            .object = label->row,
            .name = nt_text_copy(label->name),
            .site = copy_if_known(label->place),
            .via = copy_if_known(label->via),
            .first_touch =
                copy_if_known(object->touch_line ? nt_label(study->labels, object->touch_line)->place : NULL),
            .bytes = object->bytes,
            .in_rows = object->in_rows,
            .gathered = object->gathered,
            .share = nt_fraction(object->cost, found->work),
        };
    }
    if (finding->objects.count > 0)
        qsort(finding->objects.items, finding->objects.count, sizeof *finding->objects.items,
              compare_objects);
}

/** Keeps the findings in their order, and equal ones in the order of their coming. */
static void insert_finding(struct nt_advice *advice, const struct nt_advice_finding *finding)
{
    struct nt_advice_finding *place = NT_VEC_PUSH(&advice->findings);
    for (; place > advice->findings.items && place[-1].predicted >= finding->predicted &&
           (place[-1].predicted > finding->predicted || place[-1].gain_bound < finding->gain_bound);
         place--)
        *place = place[-1];
    *place = *finding;
}

static void add_findings(struct nt_advice *advice, const struct nt_study *study, const struct nt_rule *rule)
{
    NT_VEC_EACH (found, &study->cases) {
        if (found->rule != rule || !rule->matters(study, found))
            continue;
        struct nt_advice_finding finding = {
            .kind = rule->kind,
            .predicted = study->predicted || found->hypothetical,
            .gain_bound = nt_case_gain_bound(study, found),
            .samples = found->samples,
            .where = copy_if_known(nt_chief_place(study, &found->faulty)),
        };
        list_objects(study, found, &finding);
        rule->describe(study, found, &finding);
        insert_finding(advice, &finding);
    }
}

static void judge(struct nt_advice *advice, const struct nt_advice_request *request, struct nt_result *result)
{
    struct nt_study study;
    nt_study_init(&study, request, result);
    while (nt_study_next_process(&study))
        for (size_t i = 0; i < NT_COUNT_OF(rules); i++)
            if (rules[i]->examine && applies(rules[i], &study))
                rules[i]->examine(&study);
    nt_result_end(result);
    for (size_t i = 0; i < NT_COUNT_OF(rules) && nt_study_is_conclusive(&study); i++) {
        if (rules[i]->review && applies(rules[i], &study))
            rules[i]->review(&study);
        add_findings(advice, &study, rules[i]);
    }
    if (!study.predicted) {
        advice->conclusive = nt_study_is_conclusive(&study);
        advice->waiting = nt_waiting_of(&study);
        advice->memory_share = nt_fraction(study.total.memory, study.total.work);
    }
    nt_add_limits(&study, advice);
    if (study.predicted || !request->scenario.machine)
        nt_note_unexplained_remote(&study, advice);
    advice->in_doubt = !advice->conclusive || nt_placement_is_in_doubt(&study);
    nt_free(advice->verdict);
    advice->verdict = advice->findings.count == 0 ? nt_verdict_of(&study) : NULL;
    nt_study_deinit(&study);
}

static bool ran_on_single_nodes(const struct nt_dataset *dataset)
{
    NT_VEC_EACH (machine, &dataset->machines)
        if (nt_ordinary_node_count(*machine) > 1)
            return false;
    return true;
}

struct nt_advice *nt_advise(const struct nt_advice_request *request, struct nt_error *error)
{
    static const struct nt_scenario two_nodes = {.machine = NT_TWO_NODE_MACHINE};
    const struct nt_dataset *recorded = request->recorded;
    struct nt_prediction *prediction = NULL;
    if (request->scenario.machine ||
        (ran_on_single_nodes(recorded) && recorded->catalog->threads.count > 1)) {
        prediction = nt_prediction_create(recorded,
                                          request->scenario.machine ? &request->scenario : &two_nodes, error);
        if (!prediction && request->scenario.machine)
            return NULL;
    }
    struct nt_advice *advice = nt_alloc(1, sizeof *advice);
    advice->query.wrapper_rules = request->wrapper_rules;
    advice->prediction = prediction;
    advice->result = nt_result_begin(recorded, &advice->query);
    judge(advice, request, advice->result);
    if (prediction) {
        struct nt_result *result = nt_result_begin(nt_prediction_dataset(prediction), &advice->query);
        judge(advice, request, result);
        advice->assumptions = result->dataset->assumptions;
        nt_result_destroy(result);
    }
    return advice;
}

static void free_finding(struct nt_advice_finding *finding)
{
    NT_VEC_EACH (object, &finding->objects) {
        nt_free(object->name);
        nt_free(object->site);
        nt_free(object->via);
        nt_free(object->first_touch);
    }
    NT_VEC_FREE(&finding->objects);
    nt_free(finding->where);
    nt_free(finding->problem);
    nt_free(finding->evidence);
    nt_free(finding->fix);
    nt_free(finding->model);
}

void nt_advice_destroy(struct nt_advice *advice)
{
    if (!advice)
        return;
    NT_VEC_EACH (finding, &advice->findings)
        free_finding(finding);
    NT_VEC_FREE(&advice->findings);
    NT_VEC_EACH (limit, &advice->limits)
        nt_free(*limit);
    NT_VEC_FREE(&advice->limits);
    nt_free(advice->verdict);
    nt_result_destroy(advice->result);
    nt_prediction_destroy(advice->prediction);
    nt_free(advice);
}
