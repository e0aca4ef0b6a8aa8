/**
 * Replays a run on another machine. The result is a dataset like any other, with `assumptions` set:
 *
 *     struct nt_scenario scenario = {.machine = NT_TWO_NODE_MACHINE};
 *     struct nt_prediction *prediction = nt_prediction_create(&recorded, &scenario, &error);
 *     result = nt_query_run(nt_prediction_dataset(prediction), &query, &error);
 *
 * Each sample and touch has the predicted `cpu` and `node`. The node is NT_NO_NODE where nothing tells who
 * placed the page, and NT_ACCESS_NODE_INFERRED is set where only the touches of other pages do. Latencies,
 * and levels that tell which memory answered, belong to the recorded machine and are dropped.
 *
 * The catalog has the recorded one's rows and ids, but for `hosts`, a process's `host` and a thread's
 * `affinity`. Reading is fastest process by process, as the touches of only one are held at a time.
 */
#ifndef NT_QUERY_PREDICTION_H
#define NT_QUERY_PREDICTION_H

#include "query/dataset.h"
#include "query/scenario.h"

struct nt_prediction;

/** Borrows @p recorded and the strings of @p scenario. NULL if the machine or the CPU list will not do. */
struct nt_prediction *nt_prediction_create(const struct nt_dataset *recorded,
                                           const struct nt_scenario *scenario, struct nt_error *error);
void nt_prediction_destroy(struct nt_prediction *prediction); /**< Accepts NULL. */

/** Valid as long as @p prediction. */
const struct nt_dataset *nt_prediction_dataset(const struct nt_prediction *prediction);

/** The CPU of a row of `threads`. */
uint32_t nt_prediction_cpu(const struct nt_prediction *prediction, uint32_t thread);

#endif
