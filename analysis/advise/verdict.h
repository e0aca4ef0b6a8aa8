/** Words for what the findings leave unsaid. */
#ifndef NT_ADVISE_VERDICT_H
#define NT_ADVISE_VERDICT_H

#include "advise/study.h"

/** Whether the samples are enough, and of a kind, to judge the run at all. */
bool nt_study_is_conclusive(const struct nt_study *study);
/** Whether so many accesses to memory have no node that a fault may hide among them. */
bool nt_placement_is_in_doubt(const struct nt_study *study);

/** Why a finished study has no findings, as a sentence. For nt_free(). */
char *nt_verdict_of(const struct nt_study *study);

/** Adds what a finished study could not judge. */
void nt_add_limits(const struct nt_study *study, struct nt_advice *advice);

/** Adds a note if much is remote that no finding accounts for. */
void nt_note_unexplained_remote(const struct nt_study *study, struct nt_advice *advice);

#endif
