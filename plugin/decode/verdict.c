#include "decode/verdict.h"

#include "base/hash.h"
#include "base/page.h"

enum flag {
    CARRY = 1 << 0,
    ALWAYS_SET = 1 << 1,
    PARITY = 1 << 2,
    ZERO = 1 << 6,
    SIGN = 1 << 7,
    DIRECTION = 1 << 10,
    OVERFLOW = 1 << 11,
};

struct trial {
    const struct nt_suspect_list *list;
    const struct nt_registers *registers;
    const struct nt_process_image *image;
};

static bool condition_may_hold(unsigned condition, const struct nt_registers *registers)
{
    const uint64_t flags = registers->flags;
    if (condition == NT_CONDITION_COUNTING)
        return registers->general[NT_RCX] != 0;
    if (condition == NT_CONDITION_UPWARDS)
        return !(flags & DIRECTION);
    if (condition == NT_CONDITION_NONE || !(flags & ALWAYS_SET)) /* Without it, no flags were sampled. */
        return true;
    const bool less = !(flags & SIGN) != !(flags & OVERFLOW);
    const bool outcomes[] = {
        flags & OVERFLOW, flags & CARRY,  flags & ZERO, flags & (CARRY | ZERO),
        flags & SIGN,     flags & PARITY, less,         less || (flags & ZERO),
    };
    return outcomes[condition / 2] != (condition & 1);
}

/** Inference can end at a list's NULL, or be left with an offset where it hoped for a pointer. */
static bool is_plausible(uint64_t address, enum nt_certainty certainty)
{
    const uint64_t lowest = UINT64_C(1) << (certainty == NT_ADDRESS_BASE_OR_INDEX ? 32 : 16);
    return certainty == NT_ADDRESS_EXACT || (address >= lowest && address < UINT64_C(1) << 47);
}

static struct nt_blame accuse(const struct trial *trial, const struct nt_suspect *suspect)
{
    struct nt_blame blame = {
        .ip = suspect->ip,
        .size = suspect->size,
        .load = suspect->load,
        .store = suspect->store,
        .atomic = suspect->atomic,
        .then_store = suspect->then_store,
        .dependent = suspect->dependent,
    };
    uint64_t address;
    if (suspect->step_count &&
        nt_recipe_follow(trial->list->steps.items + suspect->first_step, suspect->step_count,
                         trial->registers, trial->image, &address) &&
        is_plausible(address, suspect->certainty)) {
        blame.address = address;
        blame.addressed = true;
        blame.inferred = suspect->certainty != NT_ADDRESS_EXACT;
        blame.base_only = suspect->certainty >= NT_ADDRESS_BASE;
    }
    return blame;
}

/**
 * A copy's first access is at rdi, its second at rsi. If it stopped just as one of them entered a page, that
 * side faulted. Otherwise nothing tells which side is the slow one, so each gets half of the samples.
 */
static bool takes_second_access(const struct nt_registers *registers)
{
    const uint64_t *general = registers->general;
    const bool source_enters_page = general[NT_RSI] % NT_PAGE_SIZE == 0;
    if (source_enters_page != (general[NT_RDI] % NT_PAGE_SIZE == 0))
        return source_enters_page;
    return nt_hash_add(general[NT_RSI], general[NT_RCX]) & 1;
}

static bool agree(const struct nt_blame *left, const struct nt_blame *right)
{
    return left->addressed == right->addressed && left->address == right->address &&
           left->load == right->load && left->store == right->store;
}

/** The verdict that the suspects still standing have in common, if they have one. */
static struct nt_blame common_verdict(const struct trial *trial, const struct nt_suspect *const *standing,
                                      size_t count)
{
    const struct nt_blame unknown = {.ip = trial->registers->ip};
    struct nt_blame verdict = count ? accuse(trial, standing[0]) : unknown;
    for (size_t i = 1; i < count; i++) {
        const struct nt_blame other = accuse(trial, standing[i]);
        if (!agree(&verdict, &other) || !other.addressed)
            return unknown;
        verdict.inferred = true; /* The data is the same, but the instruction may be the other. */
    }
    return verdict;
}

struct nt_blame nt_verdict(const struct nt_suspect_list *list, size_t first, size_t count,
                           const struct nt_registers *registers, const struct nt_process_image *image)
{
    const struct trial trial = {list, registers, image};
    const struct nt_suspect *standing[NT_MAX_SUSPECTS];
    size_t standing_count = 0;
    bool may_be_entering = false;
    for (size_t i = first; i < first + count; i++) {
        const struct nt_suspect *suspect = &list->suspects.items[i];
        const enum nt_suspect_role role = suspect->role;
        if (role == NT_SUSPECT_SECOND_ACCESS || !condition_may_hold(suspect->condition, registers))
            continue;
        if (i + 1 < first + count && suspect[1].role == NT_SUSPECT_SECOND_ACCESS &&
            takes_second_access(registers))
            suspect++;
        if (role == NT_SUSPECT_RUNNING)
            return accuse(&trial, suspect);
        /* A way into a loop that cannot stall on memory yields to the loop, which runs far more often. */
        if (role == NT_SUSPECT_BEFORE_LOOP && !suspect->load && !suspect->store)
            may_be_entering = true;
        else
            standing[standing_count++] = suspect;
    }
    struct nt_blame verdict = common_verdict(&trial, standing, standing_count);
    verdict.inferred |= verdict.addressed && may_be_entering;
    return verdict;
}
