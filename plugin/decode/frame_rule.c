#include "decode/frame_rule.h"

#include "decode/eh_frame.h"

#include <string.h>

enum dwarf_register {
    DWARF_RBP = 6,
    DWARF_RSP = 7,
    DWARF_RETURN_ADDRESS = 16,
    DWARF_OTHER = 0xff,
};

enum opcode {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

enum expression_opcode {
    OP_DEREF = 0x06,
    OP_AND = 0x1a,
    OP_PLUS = 0x22,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
};

enum {
    MAX_REMEMBERED = 8
};

/** One row of the table that the instructions describe, cut down to the columns that a walk needs. */
struct row {
    struct nt_frame_rule rule;
    bool returns_normally; /**< The return address lies just below the CFA. */
};

struct interpreter {
    struct nt_dwarf_cursor cursor;
    const struct nt_frame_entry *entry;
    uint64_t ip;
    uint64_t location;
    struct row row;
    struct row initial;
    struct row remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static void set_cfa_register(struct interpreter *state, uint64_t number)
{
    state->row.rule.cfa = number == DWARF_RSP   ? NT_CFA_FROM_RSP
                          : number == DWARF_RBP ? NT_CFA_FROM_RBP
                                                : NT_CFA_UNKNOWN;
}

static void set_cfa_offset(struct interpreter *state, uint64_t offset)
{
    state->row.rule.cfa_offset = (int32_t)offset;
    if ((uint64_t)state->row.rule.cfa_offset != offset)
        state->cursor.failed = true;
}

static void set_column(struct interpreter *state, uint64_t number, enum nt_rbp_rule rule, uint64_t offset)
{
    if (number == DWARF_RETURN_ADDRESS) {
        state->row.returns_normally = rule == NT_RBP_SAVED_AT_CFA && (int64_t)offset == -8;
    } else if (number == DWARF_RBP) {
        state->row.rule.rbp_offset = (int16_t)offset;
        state->row.rule.rbp = (uint8_t)((uint64_t)(int16_t)offset == offset ? rule : NT_RBP_UNKNOWN);
    }
}

static void restore_column(struct interpreter *state, uint64_t number)
{
    if (number == DWARF_RETURN_ADDRESS)
        state->row.returns_normally = state->initial.returns_normally;
    else
        set_column(state, number, state->initial.rule.rbp, (uint64_t)state->initial.rule.rbp_offset);
}

/** The expressions that compilers and linkers write all start with a register plus an offset. */
struct expression {
    unsigned base; /**< enum dwarf_register */
    uint64_t offset;
    uint64_t tail_size;
    uint8_t tail[9];
};

static struct expression read_expression(struct nt_dwarf_cursor *cursor)
{
    struct expression expression = {.base = DWARF_OTHER};
    const uint64_t size = nt_dwarf_cursor_uleb(cursor), end = cursor->rest.start + size;
    const unsigned first = size ? nt_dwarf_cursor_byte(cursor) : 0;
    if (first == OP_BREG0 + DWARF_RBP || first == OP_BREG0 + DWARF_RSP) {
        expression.base = first - OP_BREG0;
        expression.offset = nt_dwarf_cursor_sleb(cursor);
        expression.tail_size = end - cursor->rest.start;
        for (size_t i = 0; i < sizeof expression.tail && i < expression.tail_size; i++)
            expression.tail[i] = nt_dwarf_cursor_byte(cursor);
    }
    nt_dwarf_cursor_skip(cursor, end - cursor->rest.start);
    return expression;
}

/** A PLT's rule adds 8 once the 16-byte stub has pushed its index: `((rip & 15) >= threshold) << 3`. */
static bool is_plt_rule(const struct expression *expression, unsigned *threshold)
{
    const uint8_t literal = expression->tail[4];
    const uint8_t pattern[] = {
        OP_BREG0 + DWARF_RETURN_ADDRESS,
        0,
        OP_LIT0 + 15,
        OP_AND,
        literal,
        OP_GE,
        OP_LIT0 + 3,
        OP_SHL,
        OP_PLUS,
    };
    *threshold = (unsigned)literal - OP_LIT0;
    return expression->base == DWARF_RSP && expression->tail_size == sizeof pattern && *threshold < 16 &&
           memcmp(expression->tail, pattern, sizeof pattern) == 0;
}

static void set_cfa_expression(struct interpreter *state)
{
    const struct expression expression = read_expression(&state->cursor);
    unsigned threshold;
    if (is_plt_rule(&expression, &threshold)) {
        state->row.rule.cfa = NT_CFA_FROM_RSP;
        set_cfa_offset(state, expression.offset + (state->ip % 16 >= threshold ? 8 : 0));
    } else if (expression.base == DWARF_RBP && expression.tail_size == 1 && expression.tail[0] == OP_DEREF) {
        state->row.rule.cfa = NT_CFA_SAVED_AT_RBP;
        set_cfa_offset(state, expression.offset);
    } else {
        state->row.rule.cfa = NT_CFA_UNKNOWN;
    }
}

/** The instructions whose first operand is a register's column. */
static void run_column_instruction(struct interpreter *state, unsigned opcode, uint64_t number)
{
    struct nt_dwarf_cursor *cursor = &state->cursor;
    const uint64_t alignment = state->entry->data_alignment;
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
        set_column(state, number, NT_RBP_SAVED_AT_CFA, nt_dwarf_cursor_uleb(cursor) * alignment);
        break;
    case CFA_OFFSET_EXTENDED_SF:
        set_column(state, number, NT_RBP_SAVED_AT_CFA, nt_dwarf_cursor_sleb(cursor) * alignment);
        break;
    case CFA_RESTORE_EXTENDED:
        restore_column(state, number);
        break;
    case CFA_SAME_VALUE:
        set_column(state, number, NT_RBP_UNCHANGED, 0);
        break;
    case CFA_UNDEFINED:
        set_column(state, number, NT_RBP_UNKNOWN, 0);
        break;
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_column(state, number, NT_RBP_UNKNOWN, nt_dwarf_cursor_uleb(cursor));
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION: {
        const struct expression place = read_expression(cursor);
        const bool at_rbp = opcode == CFA_EXPRESSION && place.base == DWARF_RBP && place.tail_size == 0;
        set_column(state, number, at_rbp ? NT_RBP_SAVED_AT_RBP : NT_RBP_UNKNOWN, place.offset);
        break;
    }
    default:
        cursor->failed = true;
    }
}

static void run_extended_instruction(struct interpreter *state, unsigned opcode)
{
    struct nt_dwarf_cursor *cursor = &state->cursor;
    const struct nt_frame_entry *entry = state->entry;
    switch (opcode) {
    case CFA_NOP:
        break;
    case CFA_GNU_ARGS_SIZE:
        nt_dwarf_cursor_uleb(cursor);
        break;
    case CFA_SET_LOC:
        state->location = nt_dwarf_cursor_pointer(cursor, entry->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->location +=
            nt_dwarf_cursor_fixed(cursor, 1U << (opcode - CFA_ADVANCE_LOC1)) * entry->code_alignment;
        break;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count == MAX_REMEMBERED)
            cursor->failed = true;
        else
            state->remembered[state->remembered_count++] = state->row;
        break;
    case CFA_RESTORE_STATE:
        if (state->remembered_count == 0)
            cursor->failed = true;
        else
            state->row = state->remembered[--state->remembered_count];
        break;
    case CFA_DEF_CFA:
        set_cfa_register(state, nt_dwarf_cursor_uleb(cursor));
        set_cfa_offset(state, nt_dwarf_cursor_uleb(cursor));
        break;
    case CFA_DEF_CFA_SF:
        set_cfa_register(state, nt_dwarf_cursor_uleb(cursor));
        set_cfa_offset(state, nt_dwarf_cursor_sleb(cursor) * entry->data_alignment);
        break;
    case CFA_DEF_CFA_REGISTER:
        set_cfa_register(state, nt_dwarf_cursor_uleb(cursor));
        break;
    case CFA_DEF_CFA_OFFSET:
        set_cfa_offset(state, nt_dwarf_cursor_uleb(cursor));
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        set_cfa_offset(state, nt_dwarf_cursor_sleb(cursor) * entry->data_alignment);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        set_cfa_expression(state);
        break;
    default:
        run_column_instruction(state, opcode, nt_dwarf_cursor_uleb(cursor));
    }
}

/** Runs @p program as far as the row that covers the address sought. */
static bool run(struct interpreter *state, const struct nt_process_image *image,
                struct nt_address_range program)
{
    nt_dwarf_cursor_init(&state->cursor, image, program.start, program.end - program.start);
    while (state->location <= state->ip && nt_dwarf_cursor_has_more(&state->cursor)) {
        const unsigned byte = nt_dwarf_cursor_byte(&state->cursor), operand = byte & CFA_OPERAND_MASK;
        switch (byte - operand) {
        case CFA_ADVANCE_LOC:
            state->location += operand * state->entry->code_alignment;
            break;
        case CFA_OFFSET:
            run_column_instruction(state, CFA_OFFSET_EXTENDED, operand);
            break;
        case CFA_RESTORE:
            restore_column(state, operand);
            break;
        default:
            run_extended_instruction(state, byte);
        }
    }
    return !state->cursor.failed;
}

struct nt_frame_rule nt_frame_rule_find(const struct nt_process_image *image, uint64_t ip)
{
    const struct nt_frame_rule unknown = {.cfa = NT_CFA_UNKNOWN};
    struct nt_frame_entry entry;
    if (!nt_eh_frame_find(image, ip, &entry) || entry.is_signal_frame)
        return unknown;
    struct interpreter state = {.entry = &entry, .ip = ip, .location = entry.code.start};
    if (!run(&state, image, entry.common_program))
        return unknown;
    state.initial = state.row;
    if (!run(&state, image, entry.program) || !state.row.returns_normally)
        return unknown;

    /* GCC leaves the rule for rbp standing at the `ret` of a function that realigned its stack. */
    if (state.row.rule.cfa == NT_CFA_FROM_RSP && state.row.rule.rbp == NT_RBP_SAVED_AT_RBP)
        state.row.rule.rbp = NT_RBP_UNCHANGED;
    return state.row.rule;
}
