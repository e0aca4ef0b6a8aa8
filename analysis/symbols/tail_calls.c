#include "symbols/tail_calls.h"

#include "symbols/callees.h"
#include "symbols/elf_file.h"

#include <string.h>

enum {
    LARGEST_DECODED = 64 << 10,
    CALL_OPCODE = 0xe8,
    CALL_LENGTH = 5,
};

/* The function that a direct call which holds @p address leads to, or 0. It spares decoding the caller. */
static uint64_t called_function(struct nt_binary *binary, uint64_t address)
{
    for (uint64_t back = CALL_LENGTH; back-- > 0;) {
        size_t size;
        const uint8_t *bytes = nt_elf_bytes(binary->elf, address - back, &size);
        int32_t distance;
        if (size < CALL_LENGTH || *bytes != CALL_OPCODE)
            continue;
        memcpy(&distance, bytes + 1, sizeof distance);
        const uint64_t target = address - back + CALL_LENGTH + (uint64_t)distance;
        if (nt_code_starts_function(binary, target) && !nt_code_stub_target(binary, target))
            return target;
    }
    return 0;
}

struct exits {
    unsigned count;
    uint64_t jump; /* The last one. */
    uint64_t target;
};

size_t nt_find_tail_calls(struct nt_binary *binary, uint64_t address, nt_callee_test *wanted,
                          const void *context, uint64_t jumps[NT_MOST_TAIL_CALLS])
{
    uint64_t next = binary->system ? 0 : called_function(binary, address);
    if (!next || wanted(nt_code_callee(binary, &(struct nt_instruction){.target = next}), context))
        return 0;
    struct nt_function function;
    for (size_t depth = 0;
         depth < NT_MOST_TAIL_CALLS && nt_function_decode(&function, binary, next, LARGEST_DECODED);
         depth++) {
        struct exits found = {0}, others = {0};
        NT_VEC_EACH (jump, &function.instructions) {
            if (!nt_function_leaves(&function, jump))
                continue;
            const struct nt_callee callee = nt_code_callee(binary, jump);
            if (strstr(callee.name, ".cold") || (!*callee.name && jump->control == NT_CONTROL_BRANCH))
                continue;
            struct exits *exits = wanted(callee, context) ? &found : &others;
            if (exits == &found || callee.address)
                *exits = (struct exits){exits->count + 1, jump->address, callee.address};
        }
        nt_function_free(&function);
        jumps[depth] = found.count ? found.jump : others.jump;
        if (found.count || others.count != 1)
            return found.count == 1 ? depth + 1 : 0;
        next = others.target;
    }
    return 0;
}

/* The function of the next frame inwards. */
struct inner_function {
    uint64_t start;   /* If it is in the same module. */
    const char *name; /* If it has a symbol. */
    bool allocator;   /* There is no such frame, or it is a library's. */
};

static bool is_inner_function(struct nt_callee callee, const void *context)
{
    const struct inner_function *inner = context;
    return (inner->start && callee.address == inner->start) ||
           (inner->name && strcmp(callee.name, inner->name) == 0) ||
           (inner->allocator && nt_allocator_outlet(callee.name) != NT_OUTLET_NONE);
}

static struct inner_function function_of(struct nt_namer *namer, const struct nt_frame *frame,
                                         uint32_t module)
{
    if (!frame)
        return (struct inner_function){.allocator = true};
    struct nt_binary *binary = nt_namer_binary(namer, frame->module);
    const struct nt_symbol *symbol =
        nt_symbol_table_find(nt_binary_symbols(binary, NT_SYMBOL_CODE), frame->offset);
    struct inner_function inner = {.name = symbol ? symbol->name : NULL, .allocator = binary->system};
    uint64_t end;
    if (frame->module == module)
        nt_code_bounds(binary, frame->offset, &inner.start, &end);
    return inner;
}

static uint32_t restored_stack(struct nt_namer *namer, uint32_t innermost)
{
    struct nt_catalog *catalog = namer->catalog;
    NT_VEC(struct nt_frame) stack = {0};
    size_t changed = 0; /* The frames up to the last one restored need new rows. */
    uint32_t outer = innermost;
    const struct nt_frame *inner = NULL;
    for (uint32_t row = innermost; row; row = inner->caller) {
        const struct nt_frame *frame = &catalog->frames.items[row];
        const struct inner_function callee = function_of(namer, inner, frame->module);
        uint64_t jumps[NT_MOST_TAIL_CALLS];
        size_t count = nt_find_tail_calls(nt_namer_binary(namer, frame->module), frame->offset,
                                          is_inner_function, &callee, jumps);
        while (count--) {
            *NT_VEC_PUSH(&stack) = (struct nt_frame){.module = frame->module, .offset = jumps[count]};
            changed = stack.count;
            outer = row;
        }
        *NT_VEC_PUSH(&stack) = *frame;
        inner = frame;
    }
    outer = nt_namer_add_stack(namer, stack.items, changed, outer);
    NT_VEC_FREE(&stack);
    return outer;
}

void nt_restore_tail_calls(struct nt_namer *namer)
{
    NT_VEC_EACH (object, &namer->catalog->objects)
        if (object->kind == NT_OBJECT_HEAP)
            object->frame = restored_stack(namer, object->frame);
}
