#include "symbols/control_flow.h"

#include "symbols/callees.h"

enum {
    LARGEST_ERROR_HANDLER = 512
};

static bool returns_to_caller(struct nt_binary *binary, struct nt_callee callee)
{
    struct nt_function handler;
    if (nt_never_returns(callee.name))
        return false;
    if (!callee.address || !nt_function_decode(&handler, binary, callee.address, LARGEST_ERROR_HANDLER))
        return true;
    bool returns = false;
    NT_VEC_EACH (instruction, &handler.instructions)
        returns |= instruction->control == NT_CONTROL_RETURN || nt_function_leaves(&handler, instruction) ||
                   (instruction->control == NT_CONTROL_JUMP && !instruction->target);
    nt_function_free(&handler);
    return returns;
}

static void find_successors(struct nt_function *function, struct nt_binary *binary)
{
    struct nt_instruction *all = function->instructions.items;
    struct nt_map returning = {0}; /* By target: 1 + whether it returns. */
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        const enum nt_control control = all[i].control;
        bool goes_on = control == NT_CONTROL_NEXT || control == NT_CONTROL_BRANCH;
        if (control == NT_CONTROL_CALL || nt_function_leaves(function, &all[i]))
            all[i].callee = nt_code_callee(binary, &all[i]);
        if (control == NT_CONTROL_CALL) {
            uint64_t *known = nt_map_insert(&returning, all[i].target | all[i].slot);
            if (!*known)
                *known = 1U + returns_to_caller(binary, all[i].callee);
            goes_on = *known == 2;
        }
        const bool jumps = control == NT_CONTROL_BRANCH || control == NT_CONTROL_JUMP;
        const struct nt_instruction *target = jumps ? nt_function_at(function, all[i].target) : NULL;
        all[i].successors[0] = goes_on && i + 1 < function->instructions.count ? i + 1 : NT_NO_INSTRUCTION;
        all[i].successors[1] = target ? (uint32_t)(target - all) : NT_NO_INSTRUCTION;
        if (target)
            all[target - all].jumped_to = true;
    }
    nt_map_free(&returning);
}

/* Tarjan's search for strongly connected components, which here are loops. */
struct visit {
    uint32_t number; /* From 1, in the order of discovery. */
    uint32_t lowest;
    uint8_t successors_seen;
    bool pending; /* Its component is not complete yet. */
};

struct search {
    struct nt_function *function;
    struct visit *visits;
    NT_VEC(uint32_t) path;
    NT_VEC(uint32_t) pending;
    uint32_t discovered;
    uint32_t unranked;
};

static void enter(struct search *search, uint32_t index)
{
    search->discovered++;
    search->visits[index] = (struct visit){search->discovered, search->discovered, 0, true};
    *NT_VEC_PUSH(&search->path) = index;
    *NT_VEC_PUSH(&search->pending) = index;
}

static void leave(struct search *search, uint32_t index)
{
    struct nt_instruction *all = search->function->instructions.items;
    const struct visit *visit = &search->visits[index];
    all[index].rank = --search->unranked;
    search->function->order[search->unranked] = index;
    if (--search->path.count) {
        struct visit *parent = &search->visits[search->path.items[search->path.count - 1]];
        parent->lowest = NT_MIN(parent->lowest, visit->lowest);
    }
    if (visit->lowest != visit->number)
        return;
    const bool loop = search->pending.items[search->pending.count - 1] != index;
    for (uint32_t member = NT_NO_INSTRUCTION; member != index;) {
        member = search->pending.items[--search->pending.count];
        search->visits[member].pending = false;
        all[member].in_loop = loop;
    }
}

static void search_from(struct search *search, uint32_t root)
{
    for (enter(search, root); search->path.count;) {
        const uint32_t index = search->path.items[search->path.count - 1];
        struct visit *visit = &search->visits[index];
        if (visit->successors_seen == 2) {
            leave(search, index);
            continue;
        }
        const uint32_t next =
            search->function->instructions.items[index].successors[visit->successors_seen++];
        if (next == NT_NO_INSTRUCTION)
            continue;
        if (!search->visits[next].number)
            enter(search, next);
        else if (search->visits[next].pending)
            visit->lowest = NT_MIN(visit->lowest, search->visits[next].number);
    }
}

void nt_function_link(struct nt_function *function, struct nt_binary *binary)
{
    const uint32_t count = (uint32_t)function->instructions.count;
    find_successors(function, binary);
    function->order = nt_alloc(count, sizeof *function->order);
    struct search search = {function, nt_alloc(count, sizeof(struct visit)), .unranked = count};
    /* Further roots are padding, and code that jump tables or exceptions lead to. */
    for (uint32_t root = 0; root < count; root++)
        if (!search.visits[root].number)
            search_from(&search, root);
    NT_VEC_FREE(&search.path);
    NT_VEC_FREE(&search.pending);
    nt_free(search.visits);
}

int nt_function_ordinal(const struct nt_function *function, const bool *marked, uint32_t wanted, size_t total)
{
    /* The most marked instructions on a path before, and after, each instruction. */
    const size_t count = function->instructions.count;
    uint32_t *before = nt_alloc(2 * count, sizeof *before), *after = before + count;
    const struct nt_instruction *all = function->instructions.items;
    for (size_t step = 0; step < count; step++) {
        const uint32_t early = function->order[step], late = function->order[count - 1 - step];
        for (size_t i = 0; i < NT_COUNT_OF(all->successors); i++) {
            uint32_t next = all[early].successors[i];
            if (next != NT_NO_INSTRUCTION && all[next].rank > all[early].rank)
                before[next] = NT_MAX(before[next], before[early] + marked[early]);
            next = all[late].successors[i];
            if (next != NT_NO_INSTRUCTION && all[next].rank > all[late].rank)
                after[late] = NT_MAX(after[late], after[next] + marked[next]);
        }
    }
    const int ordinal = before[wanted] + 1 + after[wanted] == total ? (int)before[wanted] : -1;
    nt_free(before);
    return ordinal;
}
