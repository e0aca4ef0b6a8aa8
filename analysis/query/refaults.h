/**
 * The signal sampler cannot tell a first touch from a fault on a page that existed, such as NUMA balancing
 * causes all the time. But a page in the midst of what its thread has long been using is not new.
 */
#ifndef NT_QUERY_REFAULTS_H
#define NT_QUERY_REFAULTS_H

#include "query/dataset.h"

/**
 * Makes @p source flag such touches with NT_ACCESS_REFAULT. Borrows @p catalog. Gives the new state of the
 * source, to release with nt_free(); or NULL, if the run needs none.
 */
void *nt_refaults_mark(struct nt_sample_source *source, const struct nt_catalog *catalog);

#endif
