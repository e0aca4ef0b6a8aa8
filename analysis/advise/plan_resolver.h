/** Answers the questions of a process that applies a plan; see format/plan_questions.h. */
#ifndef NT_ADVISE_PLAN_RESOLVER_H
#define NT_ADVISE_PLAN_RESOLVER_H

#include "format/plan.h"
#include "format/plan_questions.h"

struct nt_plan_resolver;

/** Borrows @p plan. */
struct nt_plan_resolver *nt_plan_resolver_create(const struct nt_plan *plan);
void nt_plan_resolver_destroy(struct nt_plan_resolver *resolver);

/** The answer, to release with nt_free(); NULL if @p question, of @p size bytes, is malformed. */
void *nt_plan_resolver_answer(struct nt_plan_resolver *resolver, const struct nt_question *question,
                              size_t size, size_t *answer_size);

#endif
