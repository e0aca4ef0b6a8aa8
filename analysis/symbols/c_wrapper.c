/* Reads a C or C++ function, to tell whether it only allocates a block and hands it on. */
#include "symbols/callees.h"
#include "symbols/source_verdict.h"

#include <string.h>

enum {
    MOST_ALIASES = 16,
    LONGEST_WRAPPER = 1500, /* Tokens. */
};

struct function {
    const struct nt_token *parameters; /* The brackets that open them, and the body. */
    const struct nt_token *body;
    const struct nt_token *end;
    const char *aliases[MOST_ALIASES]; /* The variables that may point into the block, or to its rows. */
    size_t alias_count;
};

static bool find_function(const struct nt_call_site *site, struct function *function)
{
    const struct nt_token *line_end = nt_source_at(site->source, site->position.line, UINT32_MAX);
    bool has_parameters = false;
    for (const struct nt_token *token = nt_source_at(site->source, site->function_line, 0) + 1;
         token <= line_end; token = nt_token_skip(token)) {
        if (nt_token_is(token, "; }")) {
            has_parameters = false;
        } else if (!has_parameters && nt_token_is(token, "(") && !nt_token_is(token - 1, "__attribute__")) {
            has_parameters = true;
            function->parameters = token;
        } else if (has_parameters && nt_token_is(token, "{") &&
                   token[token->match].line >= site->position.line) {
            function->body = token;
            function->end = token + token->match;
            return token->match > 0;
        }
    }
    return false;
}

static bool is_alias(const struct function *function, const struct nt_token *token)
{
    for (size_t i = 0; i < function->alias_count; i++)
        if (token->text == function->aliases[i])
            return !nt_token_is(token - 1, ". ->");
    return false;
}

static void add_alias(struct function *function, const struct nt_token *token)
{
    if (token && !is_alias(function, token) && function->alias_count < MOST_ALIASES)
        function->aliases[function->alias_count++] = token->text;
}

/* The expression that starts at @p first. */
static struct nt_phrase expression_from(const struct function *function, const struct nt_token *first)
{
    const struct nt_token *end = first;
    while (end < function->end && end->match >= 0 && !nt_token_is(end, "; ,"))
        end = nt_token_skip(end);
    return (struct nt_phrase){first, end};
}

/* Whether the value may be the block's address, rather than something that it holds. */
static bool mentions_block(const struct function *function, struct nt_phrase phrase)
{
    for (const struct nt_token *token = phrase.first; token < phrase.end; token++) {
        if (nt_token_is(token, "sizeof") && nt_token_is(token + 1, "( *"))
            token = nt_token_skip(token + 1) - nt_token_is(token + 1, "(");
        else if (is_alias(function, token) &&
                 (!nt_token_is(token + 1, "[ ->") || nt_token_is(token - 1, "&")))
            return true;
    }
    return false;
}

static bool allocates(struct nt_phrase phrase)
{
    for (const struct nt_token *token = phrase.first; token < phrase.end; token++)
        if (nt_token_is(token, "new") ||
            (nt_token_is_word(token) && nt_token_is(token + 1, "( <") && nt_suggests_allocation(token->text)))
            return true;
    return false;
}

/* The index of the parameter @p name if the function can hand something out through it, or NT_OUTLET_NONE. */
static int parameter_outlet(const struct function *function, const char *name)
{
    const struct nt_token *first, *end;
    for (int index = 0; (first = nt_token_item(function->parameters, (size_t)index, &end)); index++) {
        int stars = 0;
        for (const struct nt_token *token = first; token < end; token++) {
            stars += nt_token_is(token, "*") + 2 * nt_token_is(token, "&");
            if (token->text == name && stars >= 2)
                return index;
        }
    }
    return NT_OUTLET_NONE;
}

/* What an assignment writes. */
struct destination {
    const struct nt_token *variable; /* NULL if not understood. */
    bool element;                    /* Of what the variable points to. */
    bool field;
};

static struct destination destination_of(const struct function *function, const struct nt_token *assignment)
{
    struct destination destination = {0};
    const struct nt_token *token = assignment - 1;
    for (; token > function->body; token--) {
        if (nt_token_is(token, "]") && token->match) {
            destination.element = true;
            token += token->match;
        } else if (nt_token_is_word(token) && nt_token_is(token - 1, ". ->")) {
            destination.element = destination.field = true;
            token--;
        } else if (!nt_token_is(token, ") +")) {
            break;
        }
    }
    destination.variable = nt_token_is_word(token) ? token : NULL;
    destination.element |= nt_token_is(token - 1, "*") && nt_token_is(token - 2, "; { } )") &&
                           parameter_outlet(function, token->text) == NT_OUTLET_NONE;
    return destination;
}

static bool is_declared(const struct function *function, const char *name)
{
    for (const struct nt_token *token = function->parameters + 1; token < function->end; token++) {
        const struct nt_token *type = token - 1;
        while (nt_token_is(type, "* & const restrict __restrict __restrict__"))
            type--;
        const bool typed =
            nt_token_is(type, "> ,") || (nt_token_is_word(type) && !nt_token_is(type, "return else"));
        if (token->text == name && typed && !nt_token_is(type - 1, "static") &&
            (!nt_token_is(type, ",") || type + 1 < token))
            return true;
    }
    return false;
}

static bool is_allocated(const struct function *function, const struct nt_token *variable)
{
    for (const struct nt_token *token = function->body + 1; token < function->end; token++)
        if (token->text == variable->text && nt_token_is(token + 1, "=") &&
            allocates(expression_from(function, token + 2)))
            return true;
    return false;
}

static void collect_aliases(struct function *function)
{
    for (size_t known = 0; known < function->alias_count;) {
        known = function->alias_count;
        for (const struct nt_token *token = function->body + 1; token < function->end; token++) {
            if (!nt_token_is(token, "="))
                continue;
            const struct destination destination = destination_of(function, token);
            const struct nt_phrase value = expression_from(function, token + 1);
            if (!destination.field && mentions_block(function, value))
                add_alias(function, destination.variable);
            /* "rows[i] = &data[n]" makes them one array, whichever of the two was asked about. */
            if (!destination.element || destination.field || !destination.variable ||
                !is_alias(function, destination.variable))
                continue;
            if (nt_token_is(value.first, "&"))
                add_alias(function, value.first + 1);
            else if (nt_token_is_word(value.first) && nt_token_is(value.first + 1, "+") &&
                     is_allocated(function, value.first))
                add_alias(function, value.first);
        }
    }
}

static bool is_table(const struct function *function, const char *name)
{
    for (const struct nt_token *token = function->parameters + 1; token < function->end; token++)
        if (token->text == name && nt_token_is(token - 1, "* &") && nt_token_is(token - 2, "*"))
            return true;
    return false;
}

static bool has_loop(const struct function *function)
{
    for (const struct nt_token *token = function->body; token < function->end; token++)
        if (nt_token_is(token, "for while"))
            return true;
    return false;
}

static int find_outlet(const struct function *function, bool *has_header)
{
    int outlet = NT_OUTLET_NONE;
    for (size_t i = 0; i < function->alias_count; i++)
        outlet = NT_MAX(outlet, parameter_outlet(function, function->aliases[i]));
    for (const struct nt_token *token = function->body + 1; token < function->end; token++) {
        const struct nt_phrase value = expression_from(function, token + 1);
        if (!nt_token_is(token, "return") || !mentions_block(function, value))
            continue;
        outlet = NT_MAX(outlet, NT_OUTLET_RESULT);
        for (const struct nt_token *part = value.first; part < value.end; part++)
            *has_header |= nt_token_is(part, "+");
    }
    return outlet;
}

static enum nt_wrapper_verdict judge_assignment(const struct function *function, const struct nt_token *token,
                                                bool has_header)
{
    const struct destination destination = destination_of(function, token);
    const struct nt_phrase value = expression_from(function, token + 1);
    if (!destination.variable || !is_alias(function, destination.variable))
        return allocates(value) || (destination.field && mentions_block(function, value))
                   ? NT_WRAPPER_UNLIKELY
                   : NT_WRAPPER_YES;
    if (!destination.element || has_header || nt_token_is(token - 3, "-"))
        return NT_WRAPPER_YES;
    if (!destination.field && (mentions_block(function, value) || allocates(value)))
        return NT_WRAPPER_YES;
    if (!destination.field && is_alias(function, value.first) && is_table(function, value.first->text))
        return NT_WRAPPER_YES;
    const bool row = nt_token_is(value.first, "NULL nullptr &");
    return has_loop(function) && !row ? NT_WRAPPER_NO : NT_WRAPPER_UNLIKELY;
}

static bool passes_block_on(const struct function *function, const struct nt_token *name)
{
    const struct nt_phrase arguments = {name + 1, name + 1 + name[1].match};
    if (nt_token_is(name, "if while for switch return sizeof") || nt_suggests_allocation(name->text) ||
        nt_belongs_to_allocation(name->text) || strcasestr(name->text, "check") ||
        strcasestr(name->text, "assert") || strcasestr(name->text, "likely"))
        return false;
    return mentions_block(function, arguments);
}

static bool is_method_that_fills(const struct function *function, const struct nt_token *name)
{
    return nt_token_is(name - 1, ". ->") && is_alias(function, name - 2) &&
           !nt_token_is(name, "resize reserve reset release size");
}

static enum nt_wrapper_verdict judge_body(const struct function *function, bool has_header)
{
    enum nt_wrapper_verdict verdict = NT_WRAPPER_YES;
    for (const struct nt_token *token = function->body + 1; token < function->end; token++) {
        if (nt_token_is(token, "= += *="))
            verdict = NT_MAX(verdict, judge_assignment(function, token, has_header));
        else if (nt_token_is_word(token) && nt_token_is(token + 1, "(") &&
                 (passes_block_on(function, token) || is_method_that_fills(function, token)))
            verdict = NT_MAX(verdict, NT_WRAPPER_UNLIKELY);
    }
    return verdict;
}

/* Whether the call is part of a return statement. */
static bool is_returned(const struct nt_call_site *site, const struct function *function)
{
    const uint32_t column = site->position.column ? site->position.column : UINT32_MAX;
    const struct nt_token *token = nt_source_at(site->source, site->position.line, column);
    if (nt_token_is(token, ";") && token > function->body)
        token--;
    while (token > function->body && !nt_token_is(token, "; return"))
        token--;
    return nt_token_is(token, "return");
}

/* Whether it sets up other arrays too, through calls such as "create(b, n)". */
static bool sets_up_others(const struct function *function, const struct nt_token *variable)
{
    const struct nt_token *open = variable;
    while (open > function->body &&
           !(open->match > 0 && nt_token_is_word(open - 1) && open + open->match > variable))
        open--;
    for (const struct nt_token *token = function->body + 1; token < function->end; token++) {
        const bool same_callee =
            open > function->body && token->text == open[-1].text && !nt_token_is(token, "if while");
        if (nt_token_is(token + 1, "(") && (same_callee || nt_allocator_outlet(token->text) >= 0) &&
            !mentions_block(function, (struct nt_phrase){token + 1, token + 1 + token[1].match}))
            return true;
    }
    return false;
}

/* Whether it reads "void *name(size_t ...", and so knows nothing of what its block will hold. */
static bool is_like_malloc(const struct function *function)
{
    const struct nt_token *name = function->parameters - 1;
    while (nt_token_is(name - 1, "::") && *name[-2].text)
        name -= 2;
    if (!*name->text || !nt_token_is(name - 1, "*") || !nt_token_is(name - 2, "void"))
        return false;
    for (const struct nt_token *token = name; token < function->body; token++)
        if (nt_token_is(token, "size_t") ||
            (token < function->parameters && nt_suggests_allocation(token->text)))
            return true;
    return false;
}

enum nt_wrapper_verdict nt_c_wrapper(const struct nt_call_site *site, int *outlet)
{
    struct function function = {0};
    if (!site->function_line || !find_function(site, &function))
        return NT_WRAPPER_UNKNOWN;
    if (function.body->match > LONGEST_WRAPPER ||
        (site->callee != NT_CALLEE_ALLOCATOR && has_loop(&function)))
        return NT_WRAPPER_UNLIKELY;
    const struct nt_phrase variable = nt_c_variable(site);
    if (!variable.first) {
        *outlet = NT_OUTLET_RESULT;
        return is_returned(site, &function) ? judge_body(&function, false) : NT_WRAPPER_UNKNOWN;
    }
    for (const struct nt_token *token = variable.first; token < variable.end; token = nt_token_skip(token))
        if (nt_token_is(token, ". ->"))
            return NT_WRAPPER_NO;
    if (variable.first < function.body || !is_declared(&function, variable.first->text))
        return NT_WRAPPER_NO;
    function.aliases[function.alias_count++] = variable.first->text;
    collect_aliases(&function);
    bool has_header = false;
    *outlet = find_outlet(&function, &has_header);
    const enum nt_wrapper_verdict verdict = judge_body(&function, has_header);
    if (verdict != NT_WRAPPER_NO && *outlet == NT_OUTLET_RESULT && is_like_malloc(&function) &&
        nt_c_returns(site, variable.first->text))
        return NT_WRAPPER_CERTAIN;
    const bool alone = *outlet != NT_OUTLET_NONE && !sets_up_others(&function, variable.first);
    return alone ? verdict : NT_MAX(verdict, NT_WRAPPER_UNLIKELY);
}

bool nt_c_returns(const struct nt_call_site *site, const char *variable)
{
    struct function function = {0};
    if (!site->function_line || !find_function(site, &function))
        return false;
    if (!variable) {
        const struct nt_token *name = nt_c_called_name(site);
        return name && nt_token_is(name - 1, "return new") && is_returned(site, &function);
    }
    for (const struct nt_token *token = function.body + 1; token < function.end; token++) {
        if (!nt_token_is(token, "return"))
            continue;
        const struct nt_token *value = token + 1, *end = expression_from(&function, value).end;
        while (value < end && nt_token_is(value, "( std :: move")) /* Brackets, or a cast. */
            value = value->match > 0 && nt_token_skip(value) < end ? nt_token_skip(value) : value + 1;
        while (end > value && nt_token_is(end - 1, ")"))
            end--;
        if (value + 1 == end && strcmp(value->text, variable) == 0)
            return true;
    }
    return false;
}
