/* Reads ALLOCATE statements, and the procedures that hold them. */
#include "base/text.h"
#include "symbols/callees.h"
#include "symbols/source_verdict.h"

#include <string.h>

static const struct nt_token *end_of_statement(const struct nt_token *token)
{
    while (*token->text && !nt_token_is(token, ";"))
        token++;
    return token;
}

/* Skips a label, and the condition of a one-line IF. */
static const struct nt_token *action_of(const struct nt_token *first)
{
    if (*first->text >= '0' && *first->text <= '9')
        first++;
    return nt_token_is(first, "if") && first[1].match > 0 ? nt_token_skip(first + 1) : first;
}

/* The end of a variable such as "a(i)%b(:)". */
static const struct nt_token *end_of_variable(const struct nt_token *token)
{
    while (nt_token_is_word(token)) {
        for (token++; token->match > 0;)
            token = nt_token_skip(token);
        if (!nt_token_is(token, "%"))
            break;
        token++;
    }
    return token;
}

static void add_allocated(const struct nt_token *open, struct nt_fortran_allocation *allocation)
{
    const struct nt_token *first, *end;
    for (size_t i = 0; (first = nt_token_item(open, i, &end)); i++) {
        if (nt_token_is(end_of_variable(first), "::")) /* A type. */
            first = end_of_variable(first) + 1;
        if (end_of_variable(first) != end)
            continue;
        while (end > first && end[-1].match < 0) /* The bounds. */
            end += end[-1].match - 1;
        *NT_VEC_PUSH(&allocation->variables) = (struct nt_phrase){first, end};
    }
}

/* An assignment to a whole variable, from an expression too plain to need a temporary array. */
static bool reallocates(const struct nt_token *assignment)
{
    const struct nt_token *token = assignment;
    while (*token->text && !nt_token_is(token, "; ( [ ."))
        token++;
    return nt_token_is(assignment, "=") && nt_token_is_word(assignment - 1) && nt_token_is(token, ";");
}

/* A declaration, as of an automatic array. Nothing tells the order of several, so only a sole one counts. */
static void add_declared(const struct nt_token *token, struct nt_fortran_allocation *allocation)
{
    while (*token->text && !nt_token_is(token, ":: ;"))
        token = nt_token_skip(token);
    if (nt_token_is(token, "::") && nt_token_is_word(token + 1) &&
        nt_token_is(end_of_variable(token + 1), ";"))
        *NT_VEC_PUSH(&allocation->variables) = (struct nt_phrase){token + 1, token + 2};
}

/* In "call a%init(n)", that is "init". */
static const struct nt_token *called_name(const struct nt_token *call)
{
    const struct nt_token *close = end_of_variable(call + 1) - 1;
    return close + NT_MIN(close->match, 0) - (close->match < 0);
}

/* The variable that is argument @p index of a CALL. In "call a%init(n)", the first is "a". */
static struct nt_phrase argument_of(const struct nt_token *call, size_t index)
{
    const struct nt_token *name = called_name(call);
    const bool bound = nt_token_is(name - 1, "%");
    struct nt_phrase variable = {0};
    if (bound && index == 0)
        return (struct nt_phrase){call + 1, name - 1};
    if (name[1].match > 0)
        variable.first = nt_token_item(name + 1, index - bound, &variable.end);
    return variable.first && end_of_variable(variable.first) == variable.end ? variable
                                                                             : (struct nt_phrase){0};
}

static void add_statement(const struct nt_call_site *site, const struct nt_token *action,
                          struct nt_fortran_allocation *allocation)
{
    const struct nt_token *after = end_of_variable(action);
    if (nt_token_is(action, "allocate") && action[1].match > 0 && nt_token_is(after, ";")) {
        add_allocated(action + 1, allocation);
    } else if (nt_token_is(action, "call") && site->outlet >= 0 && site->callee == NT_CALLEE_ALLOCATOR) {
        const struct nt_phrase variable = argument_of(action, (size_t)site->outlet);
        if (variable.first)
            *NT_VEC_PUSH(&allocation->variables) = variable;
    } else if (site->callee == NT_CALLEE_ALLOCATOR && (nt_token_is(after, "=>") || reallocates(after))) {
        *NT_VEC_PUSH(&allocation->variables) = (struct nt_phrase){action, after};
    } else if (nt_token_is(action, "real double integer complex logical character type")) {
        add_declared(action, allocation);
    }
}

void nt_fortran_variables(const struct nt_call_site *site, struct nt_fortran_allocation *allocation)
{
    const struct nt_token *token = nt_source_at(site->source, site->position.line, UINT32_MAX);
    if (token->line != site->position.line)
        return;
    while (token->column)
        token--;
    allocation->first_line = token->line;
    do {
        add_statement(site, action_of(token + 1), allocation);
        token = end_of_statement(token + 1);
    } while (token->column);
    allocation->last_line = token[-1].line;
}

struct nt_phrase nt_fortran_owner(const struct nt_call_site *site)
{
    const struct nt_token *token = nt_source_at(site->source, site->position.line, UINT32_MAX);
    while (token->column)
        token--;
    const struct nt_token *action = *token->text ? action_of(token + 1) : token,
                          *after = end_of_variable(action);
    if (!*action->text || end_of_statement(action)->column) /* Several statements share the line. */
        return (struct nt_phrase){0};
    if (site->outlet >= 0 && nt_token_is(action, "call"))
        return argument_of(action, (size_t)site->outlet);
    const bool assigned = site->outlet == NT_OUTLET_RESULT && after > action && nt_token_is(after, "= =>") &&
                          nt_token_is(end_of_variable(after + 1), ";");
    return assigned ? (struct nt_phrase){action, after} : (struct nt_phrase){0};
}

/* The name in the SUBROUTINE or FUNCTION statement that ends on @p line, or NULL. */
static const struct nt_token *procedure_at(const struct nt_source *source, uint32_t line)
{
    const struct nt_token *token = nt_source_at(source, line, UINT32_MAX);
    while (token->column)
        token--;
    for (token++; *token->text && !nt_token_is(token, ";"); token = nt_token_skip(token))
        if (nt_token_is(token, "subroutine function") && nt_token_is_word(token + 1) && token[2].match > 0)
            return token + 1;
    return NULL;
}

static int outlet_for(const struct nt_token *procedure, const char *variable)
{
    const struct nt_token *first, *end, *result = procedure;
    for (int index = 0; (first = nt_token_item(procedure + 1, (size_t)index, &end)); index++)
        if (strcmp(first->text, variable) == 0)
            return index;
    for (const struct nt_token *token = procedure; *token->text && !nt_token_is(token, ";"); token++)
        if (nt_token_is(token, "result") && token[1].match > 0)
            result = token + 2;
    return strcmp(result->text, variable) == 0 ? NT_OUTLET_RESULT : NT_OUTLET_NONE;
}

int nt_fortran_outlet(const struct nt_call_site *site, const char *variable)
{
    const struct nt_token *procedure = procedure_at(site->source, site->function_line);
    return procedure ? outlet_for(procedure, variable) : NT_OUTLET_NONE;
}

static bool ends_procedure(const struct nt_token *action)
{
    return !*action->text || nt_token_is(action, "contains endsubroutine endfunction endprogram") ||
           (nt_token_is(action, "end") && nt_token_is(action + 1, "; subroutine function program"));
}

/* A generic name counts if it begins the specific one, as "make" does "make_3d". */
static bool is_call_of(const struct nt_token *action, const char *callee)
{
    return nt_token_is(action, "call") && nt_token_is_word(action + 1) &&
           nt_text_starts_with(callee, called_name(action)->text);
}

bool nt_fortran_line_is_certain(const struct nt_call_site *site)
{
    const struct nt_token *token = nt_source_at(site->source, site->position.line, UINT32_MAX);
    if (token->line != site->position.line)
        return false;
    while (token->column)
        token--;
    bool calls = false;
    do {
        calls |= nt_token_is(action_of(token + 1), "call");
        token = end_of_statement(token + 1);
    } while (token->column);
    return calls && *token->text && !ends_procedure(action_of(token + 1));
}

void nt_fortran_list_calls(const struct nt_call_site *site, const char *callee,
                           struct nt_fortran_calls *calls)
{
    const struct nt_token *end =
        end_of_statement(nt_source_at(site->source, site->function_line, UINT32_MAX));
    for (; *end->text && !ends_procedure(action_of(end + 1)); end = end_of_statement(end + 1)) {
        const struct nt_token *action = action_of(end + 1);
        if (!is_call_of(action, callee))
            continue;
        const char *name = called_name(action)->text;
        calls->name = calls->name && strlen(calls->name) < strlen(name) ? calls->name : name;
        *NT_VEC_PUSH(&calls->lines) = end_of_statement(action)[-1].line;
    }
}

/* Whether the statement allocates something else, or may write to @p variable. */
static bool does_more(const struct nt_token *action, const char *variable)
{
    if (action->text == variable)
        return !nt_token_is(action + 1, "=>");
    bool more = false;
    if (nt_token_is(action, "allocate") && action[1].match > 0) {
        struct nt_fortran_allocation allocation = {0};
        add_allocated(action + 1, &allocation);
        NT_VEC_EACH (other, &allocation.variables)
            more |= other->first->text != variable || other->end != other->first + 1;
        NT_VEC_FREE(&allocation.variables);
    } else if (nt_token_is(action, "call read forall where")) {
        for (const struct nt_token *token = action, *end = end_of_statement(action); token < end; token++)
            more |= token->text == variable && !nt_token_is(token - 2, "size sizeof shape allocated");
    }
    return more;
}

static enum nt_wrapper_verdict judge(const struct nt_call_site *site, struct nt_phrase variable, int *outlet)
{
    const struct nt_token *procedure = procedure_at(site->source, site->function_line);
    if (!procedure || variable.end != variable.first + 1 || nt_token_is(variable.end, "="))
        return NT_WRAPPER_NO;
    *outlet = outlet_for(procedure, variable.first->text);
    if (*outlet == NT_OUTLET_NONE)
        return NT_WRAPPER_NO;
    for (const struct nt_token *end = end_of_statement(procedure); *end->text;
         end = end_of_statement(end + 1)) {
        const struct nt_token *action = action_of(end + 1);
        if (ends_procedure(action))
            break;
        const bool own = variable.first > end && variable.first < end_of_statement(action);
        if (!own && does_more(action, variable.first->text))
            return NT_WRAPPER_NO;
        if (!own && nt_token_is(action, "call") && site->outlet >= 0 &&
            action[1].text == variable.first[-2].text)
            return NT_WRAPPER_NO;
    }
    return NT_WRAPPER_YES;
}

enum nt_wrapper_verdict nt_fortran_wrapper(const struct nt_call_site *site, int *outlet)
{
    struct nt_fortran_allocation allocation = {0};
    nt_fortran_variables(site, &allocation);
    enum nt_wrapper_verdict verdict = NT_WRAPPER_NO;
    if (!site->function_line)
        verdict = NT_WRAPPER_UNKNOWN;
    else if (allocation.variables.count == 1)
        verdict = judge(site, allocation.variables.items[0], outlet);
    NT_VEC_FREE(&allocation.variables);
    return verdict;
}
