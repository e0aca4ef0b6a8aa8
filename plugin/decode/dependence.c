#include "decode/dependence.h"

enum {
    STORE_DISTANCE = 12,
    MAX_VARIABLES = 64 - NT_REGISTER_COUNT,
    ROUNDS = 3, /* A loaded value may be carried through an iteration or two before its use. */
};

/** Sets of registers and, in the bits above them, of the variables in memory that the loop writes. */
struct taint {
    uint64_t varying;
    uint64_t loaded;
    size_t variable_count;
    struct nt_operand variables[MAX_VARIABLES];
};

static uint64_t variable_bit(const struct taint *taint, const struct nt_operand *operand)
{
    for (size_t i = 0; i < taint->variable_count; i++)
        if (nt_operand_equal(&taint->variables[i], operand))
            return UINT64_C(1) << (NT_REGISTER_COUNT + i);
    return 0;
}

/** Whatever the loop writes may vary. A variable is what it writes at an address that does not. */
static void find_varying(struct taint *taint, const struct nt_path *loop)
{
    for (size_t i = 0; i < loop->count; i++)
        taint->varying |= loop->instructions[i].writes;
    for (size_t i = 0; i < loop->count && taint->variable_count < MAX_VARIABLES; i++) {
        const struct nt_access *access = &loop->instructions[i].accesses[0];
        if (access->store && !(nt_operand_registers(&access->before) & taint->varying) &&
            !variable_bit(taint, &access->before)) {
            taint->variables[taint->variable_count++] = access->before;
            taint->varying |= variable_bit(taint, &access->before);
        }
    }
}

static uint64_t with_bits(uint64_t set, uint64_t bits, bool present)
{
    return present ? set | bits : set & ~bits;
}

static void propagate(struct taint *taint, const struct nt_instruction *instruction)
{
    const struct nt_access *access = &instruction->accesses[0];
    const uint64_t variable = instruction->access_count ? variable_bit(taint, &access->before) : 0;
    uint64_t sources = instruction->reads | (access->load ? variable : 0);
    if (instruction->effect.left.kind == NT_STORAGE_ADDRESS)
        sources |= nt_operand_registers(&instruction->effect.address);
    const bool loads_data = access->load && (nt_operand_registers(&access->before) & taint->varying);
    const bool is_loaded = loads_data || (sources & taint->loaded);
    const bool varies = is_loaded || (sources & taint->varying) || instruction->flow == NT_FLOW_CALL;

    const uint64_t results = instruction->writes | (access->store ? variable : 0);
    taint->loaded = with_bits(taint->loaded, results, is_loaded);
    taint->varying = with_bits(taint->varying, results, varies);
}

bool nt_loop_feeds_address(const struct nt_path *loop)
{
    if (!loop->count)
        return false;
    const struct nt_operand *address = &loop->instructions[loop->count - 1].accesses[0].before;
    if (address->index == NT_UNSAMPLED_REGISTER)
        return true;
    struct taint taint = {0};
    find_varying(&taint, loop);
    for (size_t step = 0; step < ROUNDS * loop->count - 1; step++)
        propagate(&taint, &loop->instructions[step % loop->count]);
    return nt_operand_registers(address) & taint.loaded;
}

bool nt_store_follows(struct nt_code_reader *reader, const struct nt_instruction *load)
{
    struct nt_operand operand = load->accesses[0].before;
    struct nt_instruction instruction = *load;
    for (unsigned distance = 0; distance < STORE_DISTANCE; distance++) {
        const struct nt_effect *effect = &instruction.effect;
        if (instruction.writes & nt_operand_registers(&operand)) {
            /* Compilers often step the pointer or the index between the load and the store. */
            if (effect->operation != NT_OPERATION_ADD || effect->right.kind != NT_STORAGE_CONSTANT ||
                effect->left.kind != NT_STORAGE_REGISTER || effect->left.number != effect->result.number)
                return false;
            operand.displacement -=
                effect->right.constant * ((operand.base == effect->left.number ? 1U : 0U) +
                                          (operand.index == effect->left.number ? operand.scale : 0U));
        }
        if ((instruction.flow != NT_FLOW_NEXT && instruction.flow != NT_FLOW_BRANCH) ||
            !nt_code_reader_decode(reader, instruction.next, &instruction))
            return false;
        if (instruction.accesses[0].store && nt_operand_equal(&instruction.accesses[0].before, &operand))
            return true;
    }
    return false;
}
