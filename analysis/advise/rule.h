/** The kinds of finding. To add one: a file that defines its rule, a line here, and a row in advice.c. */
#ifndef NT_ADVISE_RULE_H
#define NT_ADVISE_RULE_H

#include "advise/case.h"

/** The datasets that a rule judges. */
enum nt_rule_scope {
    NT_SCOPE_PROGRAM,   /**< The recorded one. The fault is there on any machine. */
    NT_SCOPE_LAUNCH,    /**< The recorded one, unless the user asks about another machine. */
    NT_SCOPE_PLACEMENT, /**< As LAUNCH, and any prediction. */
    NT_SCOPE_TIERS      /**< The machine that the user asks about, or else the recorded one. */
};

struct nt_rule {
    const char *kind;
    enum nt_rule_scope scope;
    /** Adds the current process to its cases. May be NULL. */
    void (*examine)(struct nt_study *study);
    /** Adds to or changes its cases after the last process. May be NULL. */
    void (*review)(struct nt_study *study);
    bool (*matters)(const struct nt_study *study, const struct nt_case *found);
    /** Adds the remedy and the sentences to @p finding, which has all else. */
    void (*describe)(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding);
};

extern const struct nt_rule nt_rule_serial_first_touch;
extern const struct nt_rule nt_rule_touch_mismatch;
extern const struct nt_rule nt_rule_allocation_churn;
extern const struct nt_rule nt_rule_shared_read_mostly;
extern const struct nt_rule nt_rule_shared_by_all;
extern const struct nt_rule nt_rule_false_sharing;
extern const struct nt_rule nt_rule_true_sharing;
extern const struct nt_rule nt_rule_unpinned_threads;
extern const struct nt_rule nt_rule_bad_binding;
extern const struct nt_rule nt_rule_foreign_window;
extern const struct nt_rule nt_rule_slow_tier;
extern const struct nt_rule nt_rule_fast_tier;

#endif
