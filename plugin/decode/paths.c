#include "decode/paths.h"

#include <string.h>

static bool falls_through(const struct nt_instruction *instruction)
{
    return instruction->flow != NT_FLOW_JUMP && instruction->flow != NT_FLOW_ELSEWHERE;
}

static bool decode_before(const struct nt_swept_code *code, uint64_t address,
                          struct nt_instruction *instruction)
{
    const uint64_t before = nt_function_instruction_before(code->function, address);
    return before && nt_code_reader_decode(code->reader, before, instruction) && instruction->next == address;
}

/** Whether @p instruction runs on into the next. Padding after a jump or a return never runs at all. */
static bool leads_on(const struct nt_swept_code *code, struct nt_instruction instruction)
{
    for (unsigned padding = 0; instruction.is_padding && padding < NT_MAX_RUN_UP; padding++)
        if (nt_function_has_target(code->function, instruction.address) ||
            !decode_before(code, instruction.address, &instruction))
            return true;
    return falls_through(&instruction);
}

static uint8_t condition_to_fall_through(const struct nt_instruction *instruction)
{
    if (instruction->is_string)
        return NT_CONDITION_UPWARDS; /* Undoing its step assumes this. */
    return instruction->condition < NT_CONDITION_NONE ? instruction->condition ^ 1 : NT_CONDITION_NONE;
}

size_t nt_paths_predecessors(const struct nt_swept_code *code, uint64_t address,
                             struct nt_predecessor predecessors[NT_MAX_PREDECESSORS])
{
    const struct nt_function *function = code->function;
    struct nt_instruction instruction;
    if (!nt_function_has_instruction(function, address) || !decode_before(code, address, &instruction))
        return 0;
    size_t count = 0;
    if (leads_on(code, instruction))
        predecessors[count++] = (struct nt_predecessor){instruction, condition_to_fall_through(&instruction)};
    if (!nt_function_has_target(function, address))
        return count;
    NT_VEC_EACH (jump, &function->jumps) {
        if (function->code.start + jump->target != address)
            continue;
        if (count == NT_MAX_PREDECESSORS ||
            !nt_code_reader_decode(code->reader, function->code.start + jump->source, &instruction))
            return 0;
        predecessors[count++] = (struct nt_predecessor){instruction, instruction.condition};
    }
    return count;
}

void nt_paths_run_up(const struct nt_swept_code *code, const struct nt_instruction *last,
                     struct nt_path *path)
{
    struct nt_instruction *const end = path->instructions + NT_MAX_RUN_UP, *first = end - 1;
    struct nt_predecessor predecessors[NT_MAX_PREDECESSORS];
    *first = *last;
    while (first > path->instructions && nt_paths_predecessors(code, first->address, predecessors) == 1)
        *--first = predecessors[0].instruction;
    path->count = (size_t)(end - first);
    memmove(path->instructions, first, path->count * sizeof *first);
}

/** A breadth-first search, whose queue is the path itself. Its first entry is the instruction sought. */
struct search {
    const struct nt_swept_code *code;
    struct nt_path *queue;
    uint8_t parents[NT_MAX_PATH];
};

_Static_assert(NT_MAX_PATH <= UINT8_MAX, "a parent's index fits a byte");

static void visit(struct search *search, size_t parent, uint64_t address)
{
    struct nt_path *queue = search->queue;
    if (queue->count == NT_MAX_PATH || !nt_function_has_instruction(search->code->function, address))
        return;
    if (nt_function_has_target(search->code->function, address))
        for (size_t i = 0; i < queue->count; i++)
            if (queue->instructions[i].address == address)
                return;
    if (nt_code_reader_decode(search->code->reader, address, &queue->instructions[queue->count]))
        search->parents[queue->count++] = (uint8_t)parent;
}

/** Cuts the queue down to the entry @p final and its ancestors, and moves the first entry to the end. */
static void keep_way_to(struct search *search, size_t final)
{
    struct nt_path *queue = search->queue;
    const struct nt_instruction sought = queue->instructions[0];
    bool is_on_way[NT_MAX_PATH] = {false};
    for (size_t at = final; at > 0; at = search->parents[at])
        is_on_way[at] = true;
    queue->count = 0;
    for (size_t at = 1; at <= final; at++)
        if (is_on_way[at])
            queue->instructions[queue->count++] = queue->instructions[at];
    queue->instructions[queue->count++] = sought;
}

void nt_paths_loop(const struct nt_swept_code *code, const struct nt_instruction *last, struct nt_path *path)
{
    struct search search = {.code = code, .queue = path};
    path->instructions[0] = *last;
    path->count = nt_function_loop_start(code->function, last->address) ? 1 : 0;
    for (size_t at = 0; at < path->count; at++) {
        const struct nt_instruction *instruction = &path->instructions[at];
        const uint64_t next = falls_through(instruction) ? instruction->next : 0;
        const uint64_t target = instruction->flow == NT_FLOW_CALL ? 0 : instruction->target;
        if (next == last->address || target == last->address) {
            keep_way_to(&search, at);
            return;
        }
        visit(&search, at, target);
        visit(&search, at, next);
    }
    path->count = 0;
}
