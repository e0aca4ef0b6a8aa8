/**
 * Puts questions to `numatrace resolve-plan`. The collector carries them, so the program sees neither a
 * descriptor nor a child. One thread may ask at a time, and waits for the answer.
 */
#ifndef NT_INTERCEPT_PLACEMENT_RESOLVER_H
#define NT_INTERCEPT_PLACEMENT_RESOLVER_H

#include "format/plan.h"
#include "format/plan_questions.h"

/** As struct nt_question, with addresses in place of modules. */
struct nt_inquiry {
    enum nt_question_kind kind;
    const struct nt_plan *plan;
    const uint64_t *stack;
    size_t depth;
    const struct nt_cpu_mask *threads;
    size_t thread_count;
    uint32_t entry;
    const struct nt_node_set *allowed;
};

/** The answer, to release with nt_free(). NULL once the trace has ended, or after a failure that was told. */
void *nt_resolver_ask(const struct nt_inquiry *inquiry, size_t *size);

#endif
