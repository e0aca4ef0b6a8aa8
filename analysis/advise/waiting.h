/** Waiting and imbalance, which are told apart from the findings. */
#ifndef NT_ADVISE_WAITING_H
#define NT_ADVISE_WAITING_H

#include "advise/study.h"

/** After the last process. */
struct nt_waiting nt_waiting_of(const struct nt_study *study);

#endif
