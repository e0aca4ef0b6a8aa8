#include "decode/unwind.h"

#include "base/compiler.h"
#include "base/memory.h"
#include "decode/frame_rule.h"

#include <stdbool.h>
#include <string.h>

/** A zeroed entry is valid too: it says that a walk ends at address 0. */
struct cached_rule {
    uint64_t ip;
    struct nt_frame_rule rule;
};

struct nt_unwinder {
    struct nt_process_image image;
    size_t entry_count;
    struct cached_rule entries[];
};

struct frame {
    uint64_t ip;
    uint64_t rsp;
    uint64_t rbp; /**< 0 if unknown, which no stack holds. */
};

struct nt_unwinder *nt_unwinder_create(const struct nt_process_image *image, size_t cache_entries)
{
    const size_t count = NT_MAX(cache_entries, 2);
    struct nt_unwinder *unwinder = nt_alloc(1, sizeof *unwinder + count * sizeof unwinder->entries[0]);
    if (unwinder) {
        unwinder->image = *image;
        unwinder->entry_count = count;
    }
    return unwinder;
}

void nt_unwinder_destroy(struct nt_unwinder *unwinder)
{
    nt_free(unwinder);
}

void nt_unwinder_forget(struct nt_unwinder *unwinder)
{
    memset(unwinder->entries, 0, unwinder->entry_count * sizeof unwinder->entries[0]);
}

/** Each address has two places, so that two frames of one hot stack do not keep evicting each other. */
static struct nt_frame_rule rule_at(struct nt_unwinder *unwinder, uint64_t ip)
{
    const size_t index = (ip * 0x9e3779b97f4a7c15U >> 32) & (unwinder->entry_count - 1);
    struct cached_rule *first = &unwinder->entries[index], *second = &unwinder->entries[index ^ 1];
    if (NT_LIKELY(first->ip == ip))
        return first->rule;
    if (second->ip == ip)
        return second->rule;
    if (first->ip)
        *second = *first;
    *first = (struct cached_rule){ip, nt_frame_rule_find(&unwinder->image, ip)};
    return first->rule;
}

/** 0 if the word lies outside the copy. */
static uint64_t stack_word(const struct nt_stack_copy *stack, uint64_t address)
{
    uint64_t word = 0;
    const uint64_t offset = address - stack->address;
    if (offset < stack->size && stack->size - offset >= sizeof word)
        memcpy(&word, (const char *)stack->bytes + offset, sizeof word);
    return word;
}

static uint64_t frame_address(struct nt_frame_rule rule, const struct frame *frame,
                              const struct nt_stack_copy *stack)
{
    const uint64_t offset = (uint64_t)rule.cfa_offset;
    if (rule.cfa == NT_CFA_FROM_RSP)
        return frame->rsp + offset;
    if (rule.cfa == NT_CFA_UNKNOWN || !frame->rbp)
        return 0;
    return rule.cfa == NT_CFA_FROM_RBP ? frame->rbp + offset : stack_word(stack, frame->rbp + offset);
}

static uint64_t callers_rbp(struct nt_frame_rule rule, const struct frame *frame, uint64_t cfa,
                            const struct nt_stack_copy *stack)
{
    const uint64_t offset = (uint64_t)rule.rbp_offset;
    switch (rule.rbp) {
    case NT_RBP_UNCHANGED:
        return frame->rbp;
    case NT_RBP_SAVED_AT_CFA:
        /* Compilers do not describe an epilogue's pops: a slot below rsp has been popped already. */
        return cfa + offset < frame->rsp ? frame->rbp : stack_word(stack, cfa + offset);
    case NT_RBP_SAVED_AT_RBP:
        return stack_word(stack, frame->rbp + offset);
    default:
        return 0;
    }
}

static bool step_to_caller(struct nt_frame_rule rule, const struct nt_stack_copy *stack, struct frame *frame)
{
    const uint64_t cfa = frame_address(rule, frame, stack);
    const uint64_t return_address = cfa > frame->rsp ? stack_word(stack, cfa - 8) : 0;
    if (!return_address)
        return false;
    *frame =
        (struct frame){.ip = return_address - 1, .rsp = cfa, .rbp = callers_rbp(rule, frame, cfa, stack)};
    return true;
}

size_t nt_unwinder_walk(struct nt_unwinder *unwinder, const struct nt_registers *registers,
                        const struct nt_stack_copy *stack, uint64_t *ips, size_t capacity)
{
    struct frame frame = {registers->ip, registers->general[NT_RSP], registers->general[NT_RBP]};
    size_t count = 0;
    while (count < capacity) {
        ips[count++] = frame.ip;
        if (count == capacity || !step_to_caller(rule_at(unwinder, frame.ip), stack, &frame))
            break;
    }
    return count;
}
