#include "symbols/allocation_site.h"

#include "base/text.h"
#include "symbols/callees.h"
#include "symbols/code_verdict.h"
#include "symbols/control_flow.h"
#include "symbols/debug_types.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/macros.h"
#include "symbols/patterns.h"

#include <string.h>

/* Bytes of code. They bound the time that a function with hundreds of allocations takes. */
enum {
    LARGEST_WRAPPER = 4 << 10,
    LARGEST_FOLLOWED = 16 << 10,
    LARGEST_DECODED = 512 << 10,
};

#define LABEL_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/:"
enum {
    LONGEST_LABEL = 64
};

void nt_site_cache_free(struct nt_site_cache *cache)
{
    nt_sources_free(&cache->sources);
    nt_function_free(&cache->function);
    NT_VEC_FREE(&cache->allocating);
}

/* The site's call within the cache's function, if that has at most @p limit bytes; or NULL. */
static const struct nt_instruction *find_call(const struct nt_allocation_site *site, size_t limit)
{
    struct nt_function *function = &site->cache->function;
    if (site->cache->function_binary != site->binary || !nt_function_at(function, site->address)) {
        nt_function_free(function);
        site->cache->function_binary = site->binary;
        site->cache->allocating.count = 0;
        if (!nt_function_decode(function, site->binary, site->address, limit))
            return NULL;
        nt_function_link(function, site->binary);
    }
    const struct nt_instruction *call = nt_function_at(function, site->address);
    const bool calls = call && (call->control == NT_CONTROL_CALL || nt_function_leaves(function, call));
    return calls && function->end - function->start <= limit ? call : NULL;
}

const struct nt_instruction *nt_site_call(const struct nt_allocation_site *site)
{
    return find_call(site, LARGEST_DECODED);
}

int nt_site_call_outlet(const struct nt_allocation_site *site)
{
    const struct nt_instruction *call = find_call(site, LARGEST_FOLLOWED);
    return call ? nt_allocator_outlet(call->callee.name) : NT_OUTLET_NONE;
}

/* Gives the call, or NULL and no effects. */
static const struct nt_instruction *follow(const struct nt_allocation_site *site, size_t limit,
                                           struct nt_flow_question question, nt_effects *effects)
{
    question.binary = site->binary;
    question.function = &site->cache->function;
    question.call = find_call(site, limit);
    question.outlet = site->call_outlet;
    if (question.call)
        nt_block_flow(&question, effects);
    return question.call;
}

static struct nt_scope *scope_of(const struct nt_allocation_site *site)
{
    return &site->scopes->items[site->depth];
}

struct nt_call_site nt_site_in_source(const struct nt_allocation_site *site)
{
    struct nt_scope *scope = scope_of(site);
    struct nt_call_site call = {.position = scope->position,
                                .callee = site->inner.kind,
                                .outlet = site->inner.outlet,
                                .counts_registers = site->inner.counts_registers};
    if (!scope->position.line)
        return call;
    call.source = nt_sources_get(&site->cache->sources, site->binary, scope->position.file);
    if (call.source && scope->has_die) {
        const struct nt_position start =
            nt_debug_info_declaration(nt_binary_debug_info(site->binary), &scope->die);
        if (start.file && strcmp(start.file, scope->position.file) == 0 && start.line <= scope->position.line)
            call.function_line = start.line;
    }
    return call;
}

int nt_site_outlet_by_code(const struct nt_allocation_site *site)
{
    const struct nt_scope *whole = &site->scopes->items[site->scopes->count - 1];
    if (whole->name && nt_is_constructor(whole->name))
        return NT_OUTLET_NONE;
    nt_effects effects = {0};
    follow(site, LARGEST_WRAPPER, (struct nt_flow_question){0}, &effects);
    const int outlet = nt_code_wrapper_outlet(&effects, whole->fortran);
    NT_VEC_FREE(&effects);
    return outlet;
}

static int outlet_of_inlined_code(const struct nt_allocation_site *site)
{
    Dwarf_Die *die = &scope_of(site)->die;
    const int outlet = nt_debug_signature_outlet(die);
    nt_effects effects = {0};
    const bool wraps = outlet != NT_OUTLET_NONE &&
                       follow(site, LARGEST_FOLLOWED, (struct nt_flow_question){.within = die}, &effects) &&
                       nt_code_only_allocates(&effects);
    NT_VEC_FREE(&effects);
    return wraps ? outlet : NT_OUTLET_NONE;
}

bool nt_site_is_wrapper(const struct nt_allocation_site *site, struct nt_inner_call *as_callee)
{
    const struct nt_call_site call = nt_site_in_source(site);
    enum nt_wrapper_verdict verdict = NT_WRAPPER_UNKNOWN;
    int written = NT_OUTLET_NONE;
    if (call.source)
        verdict = call.source->fortran ? nt_fortran_wrapper(&call, &written) : nt_c_wrapper(&call, &written);
    *as_callee = (struct nt_inner_call){NT_CALLEE_ALLOCATOR, written, false};
    const bool inlined = site->depth + 1 < site->scopes->count;
    /* Machine code shows neither where inlined code ends, nor the way of a block through a container. */
    const bool source_decides = inlined || site->inner.kind != NT_CALLEE_ALLOCATOR || scope_of(site)->fortran;
    if (verdict == NT_WRAPPER_CERTAIN)
        return true;
    if (verdict == NT_WRAPPER_NO || (verdict == NT_WRAPPER_YES && source_decides))
        return verdict == NT_WRAPPER_YES;
    if (site->inner.kind != NT_CALLEE_ALLOCATOR)
        return false;
    /* Whatever is inlined into a wrapper does no more than that wrapper. */
    int outlet = nt_site_outlet_by_code(site);
    if (inlined && outlet != NT_OUTLET_NONE)
        outlet = nt_debug_signature_outlet(&scope_of(site)->die);
    else if (inlined && verdict == NT_WRAPPER_UNKNOWN)
        outlet = outlet_of_inlined_code(site);
    if (written == NT_OUTLET_NONE)
        *as_callee = (struct nt_inner_call){NT_CALLEE_ALLOCATOR, outlet, !inlined};
    return outlet != NT_OUTLET_NONE;
}

static void list_allocating_calls(const struct nt_allocation_site *site)
{
    struct nt_site_cache *cache = site->cache;
    nt_scopes scopes = {0};
    for (uint32_t i = 0; i < cache->function.instructions.count; i++) {
        const struct nt_instruction *call = &cache->function.instructions.items[i];
        if (call->control != NT_CONTROL_CALL || nt_allocator_outlet(call->callee.name) == NT_OUTLET_NONE)
            continue;
        nt_debug_info_scopes(nt_binary_debug_info(site->binary), call->address, &scopes);
        if (scopes.count)
            *NT_VEC_PUSH(&cache->allocating) =
                (struct nt_allocating_call){i, scopes.items[0].position.line, scopes.items[0].die.addr};
    }
    NT_VEC_FREE(&scopes);
}

/* All arrays of an ALLOCATE have one position, but their calls run in the order of the list. */
static int ordinal_in_statement(const struct nt_allocation_site *site,
                                const struct nt_fortran_allocation *allocation)
{
    if (allocation->variables.count <= 1)
        return (int)allocation->variables.count - 1;
    const struct nt_instruction *call = site->depth == 0 ? nt_site_call(site) : NULL;
    if (!call)
        return -1;
    const struct nt_function *function = &site->cache->function;
    bool *marked = nt_alloc(function->instructions.count, sizeof *marked);
    if (!site->cache->allocating.count)
        list_allocating_calls(site);
    NT_VEC_EACH (other, &site->cache->allocating)
        marked[other->instruction] = other->scope == scope_of(site)->die.addr &&
                                     other->line >= allocation->first_line &&
                                     other->line <= allocation->last_line;
    const uint32_t index = (uint32_t)(call - function->instructions.items);
    const int ordinal =
        marked[index] ? nt_function_ordinal(function, marked, index, allocation->variables.count) : -1;
    nt_free(marked);
    return ordinal;
}

static struct nt_phrase variable_of_macro(const struct nt_allocation_site *site,
                                          const struct nt_call_site *call)
{
    const struct nt_token *name = call->callee == NT_CALLEE_ALLOCATOR ? nt_c_called_name(call) : NULL;
    if (!name)
        return (struct nt_phrase){0};
    const struct nt_macro_use use = {name->text, scope_of(site), call->outlet >= 0};
    const int receiver = nt_macro_receiver(&site->cache->sources, site->binary, &use);
    return receiver < 0 ? (struct nt_phrase){0} : nt_c_argument(call, (size_t)receiver);
}

static char *variable_by_source(const struct nt_allocation_site *site)
{
    const struct nt_call_site call = nt_site_in_source(site);
    struct nt_phrase variable = {0};
    if (call.source && call.source->fortran) {
        struct nt_fortran_allocation allocation = {0};
        nt_fortran_variables(&call, &allocation);
        const int ordinal = ordinal_in_statement(site, &allocation);
        if (ordinal >= 0)
            variable = allocation.variables.items[ordinal];
        NT_VEC_FREE(&allocation.variables);
    } else if (call.source) {
        variable = nt_c_variable(&call);
        variable = variable.first ? variable : variable_of_macro(site, &call);
    }
    return variable.first ? nt_tokens_join(variable.first, variable.end) : NULL;
}

static char *static_at(struct nt_binary *binary, struct nt_pointer home)
{
    if (!nt_pointer_is_known(home))
        return NULL;
    const struct nt_symbol *symbol =
        nt_symbol_table_find(nt_binary_symbols(binary, NT_SYMBOL_DATA), (uint64_t)home.offset);
    return symbol && symbol->value == (uint64_t)home.offset ? nt_demangle(symbol->name, binary->fortran)
                                                            : NULL;
}

/* Some codes label their arrays for error messages, as in create(x, n, "atom:x"). Only that form is taken,
 * since a plain word may as well name the function or the file. */
static char *label_of(const struct nt_binary *binary, const nt_effects *effects)
{
    NT_VEC_EACH (effect, effects) {
        size_t size = 0;
        const char *text =
            effect->kind == NT_EFFECT_CONSTANT
                ? (const char *)nt_elf_bytes(binary->elf, (uint64_t)effect->value.offset, &size)
                : NULL;
        if (text && memchr(text, '\0', NT_MIN(size, LONGEST_LABEL)) && !text[strspn(text, LABEL_BYTES)] &&
            NT_MATCHES(text, "*[!:]:[!0-9:]*"))
            return nt_text_format("\"%s\"", text);
    }
    return NULL;
}

/* A variable's location begins once the result has been moved out of the way of the next call. */
static void find_holders(const struct nt_function *function, const struct nt_instruction *call,
                         struct nt_block_home *home)
{
    home->holders[home->holder_count++] = (struct nt_operand){.kind = NT_OPERAND_REGISTER, .base = NT_RAX};
    for (const struct nt_instruction *next = call; next->successors[0] != NT_NO_INSTRUCTION;) {
        next = &function->instructions.items[next->successors[0]];
        const struct nt_operand *to = &next->operands[0], *from = to + 1;
        if (next->control == NT_CONTROL_CALL ||
            (to->kind == NT_OPERAND_REGISTER && to->written && to->base == NT_RAX))
            return;
        if (next->mnemonic == ZYDIS_MNEMONIC_MOV && to->base < NT_REGISTER_COUNT &&
            to->index == NT_NO_REGISTER && from->kind == NT_OPERAND_REGISTER && from->base == NT_RAX) {
            home->holders[home->holder_count++] = *to;
            home->address = next->address + next->length;
            return;
        }
    }
}

static char *variable_by_code(const struct nt_allocation_site *site)
{
    struct nt_scope *scope = scope_of(site), *whole = &site->scopes->items[site->scopes->count - 1];

    nt_effects effects = {0};
    const struct nt_instruction *call =
        follow(site, LARGEST_FOLLOWED, (struct nt_flow_question){.alone = true}, &effects);
    char *name = static_at(site->binary, nt_code_first_home(&effects, NT_SPACE_STATIC));
    if (!name && call && scope->has_die) {
        struct nt_block_home home = {.address = call->address + call->length,
                                     .stack_offset = nt_code_first_home(&effects, NT_SPACE_STACK).offset,
                                     .descriptor = scope->fortran};
        if (site->call_outlet == NT_OUTLET_RESULT)
            find_holders(&site->cache->function, call, &home);
        const char *local = nt_debug_local_at(&scope->die, &whole->die, &home);
        name = local ? nt_text_copy(local) : NULL;
    }
    if (!name && call)
        name = label_of(site->binary, &effects);
    NT_VEC_FREE(&effects);
    return name;
}

char *nt_site_variable(const struct nt_allocation_site *site)
{
    char *name = variable_by_source(site);
    return name || site->inner.kind != NT_CALLEE_ALLOCATOR ? name : variable_by_code(site);
}
