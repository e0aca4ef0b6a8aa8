/** Reads the samples of a thread into the study of its process. For study.c. */
#ifndef NT_ADVISE_GATHER_H
#define NT_ADVISE_GATHER_H

#include "advise/study.h"

void nt_gather_thread(struct nt_study *study, uint32_t thread);

#endif
