#include "merge/turn.h"

#include "merge/summary.h"

/** Whether the launcher gave @p other the rank of @p part, whose record is @p process. */
static bool shares_rank(const struct nt_part *part, const struct nt_process_record *process,
                        const struct nt_part *other, struct nt_process_record *other_process)
{
    return nt_parts_share_host(part, other) && nt_part_read_process(other, other_process) &&
           other_process->rank == process->rank;
}

static bool initialised_mpi(const struct nt_part *final)
{
    struct nt_summary summary;
    nt_summary_init(&summary);
    const bool initialised = nt_summary_load(&summary, nt_part_conversion(final, true).text, NULL) &&
                             summary.facts.initialised_mpi;
    nt_summary_deinit(&summary);
    return initialised;
}

/** Once a rank has left MPI, nobody waits for its other processes: its parent waits for it, and a child that
 * is still there may stay for ever. */
static enum nt_turn judge_live_part(const struct nt_part *own, const struct nt_part *live,
                                    const nt_parts *parts)
{
    struct nt_process_record process, other;
    if (!nt_part_read_process(live, &process))
        return NT_TURN_WAIT;
    NT_VEC_EACH (part, parts)
        if (part->final && shares_rank(live, &process, part, &other) && initialised_mpi(part))
            return other.start < process.start ? NT_TURN_UNIFY : NT_TURN_LEAVE;
    return shares_rank(live, &process, own, &other) ? NT_TURN_LEAVE : NT_TURN_WAIT;
}

static enum nt_turn judge_thoroughly(const struct nt_part *own, const nt_parts *parts)
{
    struct nt_process_record process, other;
    const bool known = nt_part_read_process(own, &process);
    enum nt_turn turn = NT_TURN_UNIFY;
    NT_VEC_EACH (part, parts) {
        const bool matters =
            !part->final && (turn == NT_TURN_UNIFY || (known && shares_rank(own, &process, part, &other)));
        if (!matters || !nt_part_is_live(part))
            continue;
        const enum nt_turn verdict = judge_live_part(own, part, parts);
        if (verdict == NT_TURN_LEAVE)
            return verdict;
        if (verdict == NT_TURN_WAIT)
            turn = verdict;
    }
    return turn;
}

static enum nt_turn judge_quickly(const nt_parts *parts)
{
    NT_VEC_EACH (part, parts)
        if (nt_part_is_live(part))
            return NT_TURN_WAIT;
    return NT_TURN_UNIFY;
}

enum nt_turn nt_turn_judge(const struct nt_part *own, bool thorough, size_t *parts)
{
    nt_parts all = {0};
    nt_parts_list(own->journals, &all, NULL);
    *parts = all.count;
    const enum nt_turn turn = thorough ? judge_thoroughly(own, &all) : judge_quickly(&all);
    nt_parts_free(&all);
    return turn;
}
