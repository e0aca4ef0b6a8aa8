#include "decode/suspects.h"

#include "decode/dependence.h"

#include <string.h>

struct inquiry {
    struct nt_suspect_finder *finder;
    struct nt_suspect_list *list;
    struct nt_swept_code code; /**< Its function may be NULL. */
};

static struct inquiry open_inquiry(struct nt_suspect_finder *finder, uint64_t ip,
                                   struct nt_suspect_list *list)
{
    const struct nt_function *function = nt_function_cache_find(&finder->functions, &finder->reader, ip);
    if (!function) /* The code may be generated, and have grown since its block was read. */
        nt_code_reader_forget(&finder->reader);
    return (struct inquiry){finder, list, {&finder->reader, function}};
}

static bool append(struct nt_suspect_list *list, struct nt_suspect suspect, const struct nt_recipe *recipe)
{
    suspect.first_step = (uint32_t)list->steps.count;
    suspect.step_count = (uint8_t)recipe->count;
    if (recipe->count) {
        struct nt_step *steps = NT_VEC_EXTEND(&list->steps, recipe->count);
        if (!steps)
            return false;
        memcpy(steps, recipe->steps, recipe->count * sizeof *steps);
    }
    return NT_VEC_APPEND(&list->suspects, suspect);
}

static enum nt_certainty find_recipe(const struct inquiry *inquiry, const struct nt_instruction *instruction,
                                     const struct nt_access *access, bool has_retired,
                                     struct nt_recipe *recipe)
{
    struct nt_suspect_finder *finder = inquiry->finder;
    if (has_retired && !access->survives)
        return nt_recover_overwritten(&finder->recovery, &inquiry->code, instruction, &finder->loop, recipe);
    const enum nt_certainty certainty =
        nt_recover_intact(&finder->recovery, has_retired ? &access->after : &access->before, recipe);
    /* A string instruction that is over may have had a count of 0. */
    const bool is_doubtful =
        access->approximate || (has_retired && (instruction->repeats || inquiry->code.function->is_doubtful));
    return certainty == NT_ADDRESS_EXACT && is_doubtful ? NT_ADDRESS_INFERRED : certainty;
}

static bool add_suspect(const struct inquiry *inquiry, const struct nt_instruction *instruction,
                        enum nt_suspect_role role, uint8_t condition)
{
    struct nt_suspect suspect = {.ip = instruction->address, .role = (uint8_t)role, .condition = condition};
    if (!instruction->access_count)
        return NT_VEC_APPEND(&inquiry->list->suspects, suspect);

    struct nt_path *loop = &inquiry->finder->loop;
    loop->count = 0;
    if (inquiry->code.function)
        nt_paths_loop(&inquiry->code, instruction, loop);
    suspect.atomic = instruction->atomic;
    suspect.dependent = nt_loop_feeds_address(loop);
    for (size_t i = 0; i < instruction->access_count; i++) {
        const struct nt_access *access = &instruction->accesses[i];
        struct nt_recipe recipe;
        suspect.certainty =
            (uint8_t)find_recipe(inquiry, instruction, access, role != NT_SUSPECT_RUNNING, &recipe);
        suspect.size = access->size;
        suspect.load = access->load;
        suspect.store = access->store;
        suspect.then_store = !access->store && nt_store_follows(inquiry->code.reader, instruction);
        if (!append(inquiry->list, suspect, &recipe))
            return false;
        suspect.role = NT_SUSPECT_SECOND_ACCESS;
    }
    return true;
}

/** No interrupt lands between a fused compare and its branch, and only the compare can wait for memory. */
static void look_through_fusion(const struct nt_swept_code *code, struct nt_instruction *instruction)
{
    struct nt_predecessor before[NT_MAX_PREDECESSORS];
    if (instruction->flow == NT_FLOW_BRANCH && instruction->condition != NT_CONDITION_NONE &&
        nt_paths_predecessors(code, instruction->address, before) == 1 && before[0].instruction.fuses &&
        before[0].instruction.access_count)
        *instruction = before[0].instruction;
}

static bool add_predecessors(const struct inquiry *inquiry, uint64_t ip)
{
    struct nt_predecessor predecessors[NT_MAX_PREDECESSORS];
    const size_t count = nt_paths_predecessors(&inquiry->code, ip, predecessors);
    const uint64_t loop_start = count > 1 ? nt_function_loop_start(inquiry->code.function, ip) : 0;
    for (size_t i = 0; i < count; i++) {
        struct nt_instruction *instruction = &predecessors[i].instruction;
        const enum nt_suspect_role role =
            instruction->address < loop_start ? NT_SUSPECT_BEFORE_LOOP : NT_SUSPECT_RETIRED;
        if (instruction->flow == NT_FLOW_CALL) /* What ran last is some `ret`. */
            *instruction = (struct nt_instruction){.address = ip};
        look_through_fusion(&inquiry->code, instruction);
        if (!add_suspect(inquiry, instruction, role, predecessors[i].condition))
            return false;
    }
    return true;
}

bool nt_suspects_of_stall(struct nt_suspect_finder *finder, uint64_t ip, struct nt_suspect_list *list)
{
    const struct inquiry inquiry = open_inquiry(finder, ip, list);
    struct nt_instruction interrupted;
    if (!nt_code_reader_decode(&finder->reader, ip, &interrupted))
        return true;
    if (interrupted.repeats &&
        !add_suspect(&inquiry, &interrupted, NT_SUSPECT_RUNNING, NT_CONDITION_COUNTING))
        return false;
    return !inquiry.code.function || add_predecessors(&inquiry, ip);
}

bool nt_suspects_of_fault(struct nt_suspect_finder *finder, uint64_t ip, struct nt_suspect_list *list)
{
    const struct inquiry inquiry = open_inquiry(finder, ip, list);
    struct nt_instruction faulting;
    return !nt_code_reader_decode(&finder->reader, ip, &faulting) ||
           add_suspect(&inquiry, &faulting, NT_SUSPECT_RUNNING, NT_CONDITION_NONE);
}
