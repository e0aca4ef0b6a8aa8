#include "decode/recover.h"

#include "decode/frame_rule.h"

/** The known terms of a sum. */
struct remainder {
    nt_value_id value;
    bool may_have_lost_pointer;
};

/** Nobody scales, masks or widens a pointer. */
static bool looks_like_index(const struct nt_step *step)
{
    return step->operation != NT_OPERATION_UNKNOWN && step->operation != NT_OPERATION_OR &&
           step->operation != NT_OPERATION_XOR;
}

static struct remainder known_terms(struct nt_values *values, nt_value_id sum)
{
    const nt_value_id zero = nt_values_constant(values, 0);
    struct remainder remainders[NT_MAX_VALUES];
    for (nt_value_id id = 0; id <= sum; id++) {
        const struct nt_step step = values->items[id].step;
        if (values->items[id].knowledge != NT_NOT_KNOWN) {
            remainders[id] = (struct remainder){id, false};
        } else if (step.operation != NT_OPERATION_ADD && step.operation != NT_OPERATION_SUBTRACT) {
            remainders[id] = (struct remainder){zero, !looks_like_index(&step)};
        } else if (step.right == NT_STEP_USES_CONSTANT) {
            remainders[id] = remainders[step.left];
            /* A negative offset belongs with the lost index, as in a(i - 1). */
            if ((int64_t)step.constant > 0)
                remainders[id].value =
                    nt_values_combine_constant(values, NT_OPERATION_ADD, remainders[id].value, step.constant);
        } else {
            const struct remainder left = remainders[step.left], right = remainders[step.right];
            remainders[id] =
                (struct remainder){nt_values_combine(values, step.operation, left.value, right.value),
                                   left.may_have_lost_pointer || right.may_have_lost_pointer};
        }
    }
    return remainders[sum];
}

/** Aims at element 1, which exists both where arrays start at 0 and where the base is biased for Fortran. */
static enum nt_certainty settle_for_base(struct nt_values *values, nt_value_id address,
                                         const struct nt_operand *operand, struct nt_recipe *recipe)
{
    const struct remainder base = known_terms(values, address);
    const bool is_useless =
        base.may_have_lost_pointer && values->items[base.value].step.operation == NT_OPERATION_CONSTANT;
    const nt_value_id element =
        nt_values_combine_constant(values, NT_OPERATION_ADD, base.value, operand->scale);
    nt_values_write_recipe(values, is_useless ? NT_VALUE_UNKNOWN : element, recipe);
    return base.may_have_lost_pointer ? NT_ADDRESS_BASE_OR_INDEX : NT_ADDRESS_BASE;
}

enum nt_certainty nt_recover_intact(struct nt_recovery *recovery, const struct nt_operand *operand,
                                    struct nt_recipe *recipe)
{
    struct nt_replay *replay = &recovery->replay;
    nt_replay_reset(replay);
    const nt_value_id address = nt_replay_address(replay, operand);
    nt_values_write_recipe(&replay->values, address, recipe);
    return recipe->count ? NT_ADDRESS_EXACT : settle_for_base(&replay->values, address, operand, recipe);
}

/** Undoes the run-up, and runs it again: each direction fills in registers that the other loses. */
static nt_value_id recompute(struct nt_replay *replay, const struct nt_path *run_up)
{
    struct nt_register_values before[NT_MAX_RUN_UP];
    nt_replay_rewind(replay);
    for (size_t i = run_up->count; i-- > 0;) {
        nt_replay_undo(replay, &run_up->instructions[i]);
        before[i] = replay->registers;
    }
    for (size_t i = 1; i < run_up->count; i++) {
        nt_replay_run(replay, &run_up->instructions[i - 1]);
        for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
            if (nt_replay_knowledge(replay, before[i].of[number]) == NT_KNOWN_FROM_REGISTERS)
                replay->registers.of[number] = before[i].of[number];
    }
    return nt_replay_address(replay, &run_up->instructions[run_up->count - 1].accesses[0].before);
}

/** Whether @p other takes the same step as @p link from the result of @p link, as in an unrolled chase. */
static bool continues_chain(struct nt_replay *replay, const struct nt_instruction *link,
                            const struct nt_instruction *other)
{
    const struct nt_access *mine = &link->accesses[0], *theirs = &other->accesses[0];
    if (link->effect.left.kind != NT_STORAGE_MEMORY || other->effect.left.kind != NT_STORAGE_MEMORY ||
        link->effect.result.kind != NT_STORAGE_REGISTER || other->effect.result.kind != NT_STORAGE_REGISTER ||
        mine->size != theirs->size || mine->before.displacement != theirs->before.displacement ||
        mine->before.scale != theirs->before.scale ||
        (mine->before.index != NT_NO_REGISTER && mine->before.base != theirs->before.base))
        return false;
    return replay->values.items[nt_replay_address(replay, &theirs->before)].registers & link->writes;
}

/** The address that the last instruction of @p loop will use next time round. */
static nt_value_id predict(struct nt_replay *replay, const struct nt_path *loop)
{
    if (!loop->count)
        return NT_VALUE_UNKNOWN;
    const struct nt_instruction *link = &loop->instructions[loop->count - 1];
    nt_replay_rewind(replay);
    for (const struct nt_instruction *other = loop->instructions; other < link; other++) {
        /* Further links lead to the same data, so the one link that is known stands in for them. */
        if (continues_chain(replay, link, other))
            replay->registers.of[other->effect.result.number] =
                nt_values_register(&replay->values, link->effect.result.number);
        else
            nt_replay_run(replay, other);
    }
    /* Where the next value of a surviving register cannot be told, its present one is as good. */
    for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
        if (!(link->writes >> number & 1) &&
            nt_replay_knowledge(replay, replay->registers.of[number]) == NT_NOT_KNOWN)
            replay->registers.of[number] = nt_values_register(&replay->values, number);
    return nt_replay_address(replay, &link->accesses[0].before);
}

static nt_value_id better_known(const struct nt_replay *replay, nt_value_id preferred, nt_value_id other)
{
    return nt_replay_knowledge(replay, other) < nt_replay_knowledge(replay, preferred) ? other : preferred;
}

enum nt_certainty nt_recover_overwritten(struct nt_recovery *recovery, const struct nt_swept_code *code,
                                         const struct nt_instruction *instruction, const struct nt_path *loop,
                                         struct nt_recipe *recipe)
{
    struct nt_replay *replay = &recovery->replay;
    nt_replay_reset(replay);
    const bool has_frame =
        nt_frame_rule_find(&code->reader->image, instruction->address).cfa == NT_CFA_FROM_RBP;
    replay->frame_owner = has_frame ? code->function->code.start : 0;
    nt_paths_run_up(code, instruction, &recovery->run_up);

    const nt_value_id recomputed = recompute(replay, &recovery->run_up);
    nt_value_id address = recomputed;
    if (nt_replay_knowledge(replay, address) != NT_KNOWN_FROM_REGISTERS) {
        replay->store_count = 0;
        address = better_known(replay, address, predict(replay, loop));
        /* With the loop's stores in place, this finds `p[k] = p[k]->next`: the new value of the pointer. */
        address = better_known(replay, address, recompute(replay, &recovery->run_up));
    }
    nt_values_write_recipe(&replay->values, address, recipe);
    if (recipe->count)
        return NT_ADDRESS_INFERRED;

    /* The formula is incomplete, or else too long: then the operand's surviving register has to do. */
    if (nt_replay_knowledge(replay, recomputed) == NT_NOT_KNOWN)
        return settle_for_base(&replay->values, recomputed, &instruction->accesses[0].before, recipe);
    nt_replay_reset(replay);
    nt_replay_undo(replay, instruction);
    address = nt_replay_address(replay, &instruction->accesses[0].before);
    return settle_for_base(&replay->values, address, &instruction->accesses[0].before, recipe);
}
