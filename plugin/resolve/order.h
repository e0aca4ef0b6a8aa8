/** Merges sources that are each in time order, by a heap of their next times. A zeroed one is empty. */
#ifndef NT_RESOLVE_ORDER_H
#define NT_RESOLVE_ORDER_H

#include "base/vec.h"

#include <stdint.h>

struct nt_turn {
    uint64_t time;
    size_t source; /**< Of equal times, the lower source goes first. */
};

struct nt_order {
    NT_VEC(struct nt_turn) turns; /**< Item 0, if there is one, is the earliest. */
};

/** False when memory runs out. */
bool nt_order_add(struct nt_order *order, uint64_t time, size_t source);

/** The earliest source now stands at @p time. */
void nt_order_postpone(struct nt_order *order, uint64_t time);

/** The earliest source has run dry. */
void nt_order_drop(struct nt_order *order);

#endif
