#include "resolve/order.h"

static bool precedes(struct nt_turn first, struct nt_turn second)
{
    return first.time != second.time ? first.time < second.time : first.source < second.source;
}

bool nt_order_add(struct nt_order *order, uint64_t time, size_t source)
{
    if (!NT_VEC_PUSH(&order->turns))
        return false;
    struct nt_turn *turns = order->turns.items;
    const struct nt_turn turn = {time, source};
    size_t hole = order->turns.count - 1;
    for (; hole > 0 && precedes(turn, turns[(hole - 1) / 2]); hole = (hole - 1) / 2)
        turns[hole] = turns[(hole - 1) / 2];
    turns[hole] = turn;
    return true;
}

static void sink_from_top(struct nt_order *order, struct nt_turn turn)
{
    struct nt_turn *turns = order->turns.items;
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < order->turns.count; hole = child) {
        child += child + 1 < order->turns.count && precedes(turns[child + 1], turns[child]);
        if (!precedes(turns[child], turn))
            break;
        turns[hole] = turns[child];
    }
    turns[hole] = turn;
}

void nt_order_postpone(struct nt_order *order, uint64_t time)
{
    sink_from_top(order, (struct nt_turn){time, order->turns.items[0].source});
}

void nt_order_drop(struct nt_order *order)
{
    sink_from_top(order, order->turns.items[--order->turns.count]);
}
