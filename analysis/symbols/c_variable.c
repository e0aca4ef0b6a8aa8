/* Finds what a call's block is assigned to in C and C++. Compilers differ in which token of the call they
 * point at (its name, either bracket, the end of a `new`), so the search works outwards from any of them. */
#include "symbols/callees.h"
#include "symbols/source_verdict.h"

#include <string.h>

static const struct nt_phrase nothing;

/* The "<" for a ">" that closes template arguments, or NULL. */
static const struct nt_token *template_start(const struct nt_token *close)
{
    int depth = 0;
    for (const struct nt_token *token = close; *token->text && !nt_token_is(token, "; { } ="); token--) {
        depth += nt_token_is(token, ">") - nt_token_is(token, "<");
        if (depth == 0)
            return token;
        if (token->match > 0)
            break;
        token += token->match;
    }
    return NULL;
}

/* The name before the bracket @p open, as in "f(" or "f<T>("; or NULL. */
static const struct nt_token *name_before(const struct nt_token *open)
{
    const struct nt_token *last = open - 1;
    if (nt_token_is(last, ">") && (last = template_start(last)))
        last--;
    return last && nt_token_is_word(last) && !nt_token_is(last, "return if while for switch else") ? last
                                                                                                   : NULL;
}

/* The bracket that opens the arguments of the call at @p anchor, or NULL. */
static const struct nt_token *arguments_of(const struct nt_token *anchor)
{
    if (nt_token_is(anchor, "( ) { }"))
        return anchor->match ? anchor + NT_MIN(anchor->match, 0) : NULL;
    if (!nt_token_is_word(anchor) || nt_token_is(anchor, "new"))
        return NULL;
    const struct nt_token *token = anchor + 1;
    for (int depth = 0; *token->text && !nt_token_is(token, ";"); token = nt_token_skip(token)) {
        if (depth == 0 && !nt_token_is(token, "< :: . ->") && !nt_token_is(token - 1, ":: . ->"))
            break;
        depth += nt_token_is(token, "<") - nt_token_is(token, ">");
    }
    return nt_token_is(token, "( {") && token->match ? token : NULL;
}

/* The variable, with its members and subscripts, that ends before @p end. */
static struct nt_phrase variable_before(const struct nt_token *end)
{
    const struct nt_token *token = end - 1;
    for (;; token -= 2) {
        while (nt_token_is(token, "]") && token->match)
            token += token->match - 1;
        if (nt_token_is(token, ")") && token->match && nt_token_is(token + token->match + 1, "*")) {
            if (token + 1 == end || nt_token_is(token + 1, "[")) { /* "(*a)[n]" */
                end = token--;
            } else {
                return (struct nt_phrase){token + token->match, end};
            }
        }
        if (!nt_token_is_word(token))
            return nothing;
        if (!nt_token_is(token - 1, ". -> ::") || nt_token_is(token - 2, "this { ,"))
            return (struct nt_phrase){token, end};
    }
}

/* The variable in an argument such as "(void **)&s->x" or "reinterpret_cast<void **>(&a)". */
static struct nt_phrase variable_in_argument(const struct nt_token *open, size_t index)
{
    const struct nt_token *end;
    if (!nt_token_item(open, index, &end))
        return nothing;
    while (nt_token_is(end - 1, ")") && end[-1].match) {
        const struct nt_token *name = name_before(end - 1 + end[-1].match);
        if (name && !strstr(name->text, "_cast"))
            return nothing;
        end--;
    }
    const struct nt_phrase variable = variable_before(end);
    return variable.first && !nt_token_is(variable.first - 1, "+ - ? :") ? variable : nothing;
}

/* Whether "name(" declares a variable or initialises a member, rather than calls a function. */
static bool is_declarator(const struct nt_token *name)
{
    const struct nt_token *before = name - 1;
    while (nt_token_is(before, ",")) { /* Decided by the first of the list. */
        for (before--; *before->text && before->match <= 0 && !nt_token_is(before, ", ; :"); before--) {
            if (nt_token_is_word(before) && (nt_token_is_word(before - 1) || nt_token_is(before - 1, ">")))
                return !nt_token_is(before - 1, "new return else");
            before += before->match;
        }
    }
    if (nt_token_is(before, ":"))
        return nt_token_is(before - 1, "noexcept") || (nt_token_is(before - 1, ")") && before[-1].match &&
                                                       !nt_token_is(before + before[-1].match - 3, "?"));
    return before == name - 1 && !nt_token_is(before, "new return else do throw struct class explicit") &&
           (nt_token_is_word(before) || (nt_token_is(before, ">") && template_start(before)));
}

/* The variable that takes what the brackets at @p open hold or make, without an "=". */
static struct nt_phrase variable_of_brackets(const struct nt_token *open)
{
    const struct nt_token *name = name_before(open);
    if (name && name + 1 == open && is_declarator(name))
        return (struct nt_phrase){name, open};
    return name && nt_token_is(name, "reset") && nt_token_is(name - 1, ". ->") ? variable_before(name - 1)
                                                                               : nothing;
}

/* Whether a block that is put within the brackets at @p open is also their value. */
static bool passes_through(const struct nt_token *open)
{
    const struct nt_token *name = name_before(open);
    return nt_token_is(open, "(") && (!name || name + 1 != open || strstr(name->text, "assume_aligned"));
}

static struct nt_phrase assigned_variable(const struct nt_token *anchor)
{
    if (nt_token_is_word(anchor) && nt_token_is(anchor + 1, "="))
        anchor++;
    const struct nt_token *token = anchor + NT_MIN(anchor->match, 0);
    for (token -= token->match > 0; *token->text && !nt_token_is(token, "; , } return"); token--) {
        if (nt_token_is(token, "= +="))
            return variable_before(token);
        if (token->match > 0 && !passes_through(token))
            return variable_of_brackets(token);
        const struct nt_token *start = nt_token_is(token, ">") ? template_start(token) : NULL;
        token = start ? start : token + NT_MIN(token->match, 0);
    }
    return nothing;
}

static struct nt_phrase subscripted_variable(const struct nt_token *anchor)
{
    if (nt_token_is(anchor, "[ ]"))
        return variable_before(anchor + NT_MIN(anchor->match, 0));
    return nt_token_is(anchor + 1, "[") ? variable_before(anchor + 1) : nothing;
}

static bool is_macro(const struct nt_token *name)
{
    return !strpbrk(name->text, "abcdefghijklmnopqrstuvwxyz");
}

/* Compilers point at the macro in "CHECK(posix_memalign(&p, 64, n))". Gives that sole allocator, or NULL. */
static const struct nt_token *allocator_in_macro(const struct nt_token *anchor)
{
    const struct nt_token *open = arguments_of(anchor), *name = open ? name_before(open) : NULL,
                          *found = NULL;
    if (!name || !is_macro(name) || nt_allocator_outlet(name->text) != NT_OUTLET_NONE)
        return NULL;
    for (const struct nt_token *token = open + 1; token < open + open->match; token++) {
        if (!nt_token_is(token + 1, "(") || nt_allocator_outlet(token->text) == NT_OUTLET_NONE)
            continue;
        if (found)
            return NULL;
        found = token;
    }
    return found;
}

static struct nt_phrase variable_at(const struct nt_call_site *site, const struct nt_token *anchor)
{
    if (site->callee == NT_CALLEE_SUBSCRIPT)
        return subscripted_variable(anchor);
    const struct nt_token *open = arguments_of(anchor), *name = open ? name_before(open) : NULL;
    const int known = name ? nt_allocator_outlet(name->text) : NT_OUTLET_NONE;
    const bool method = name && nt_token_is(name - 1, ". ->");
    int outlet = known != NT_OUTLET_NONE ? known : site->outlet;
    if (known == NT_OUTLET_NONE && outlet >= 0 && site->counts_registers && method)
        outlet--;
    if (site->callee == NT_CALLEE_OTHER && !(name && nt_suggests_allocation(name->text)))
        return nothing;
    if (method && site->callee == NT_CALLEE_CONTAINER && !nt_token_is(name, "allocate"))
        return variable_before(name - 1);
    if (outlet >= 0 && name && !is_declarator(name)) {
        /* The arguments of a macro are not the callee's. */
        return is_macro(name) ? nothing : variable_in_argument(open, (size_t)outlet);
    }
    const struct nt_phrase declared = open ? variable_of_brackets(open) : nothing;
    return declared.first ? declared : assigned_variable(anchor);
}

/* Without a column, the line must leave no choice. */
static struct nt_phrase only_variable_of_line(const struct nt_call_site *site)
{
    struct nt_phrase found = nothing;
    const uint32_t line = site->position.line;
    for (const struct nt_token *token = nt_source_at(site->source, line, 0) + 1; token->line == line;
         token++) {
        const bool call = nt_token_is_word(token) && nt_token_is(token + 1, "(");
        const struct nt_phrase variable =
            call || nt_token_is(token, "new") ? variable_at(site, token) : nothing;
        if (variable.first && found.first && variable.first != found.first)
            return nothing;
        if (variable.first)
            found = variable;
    }
    return found;
}

struct nt_phrase nt_c_variable(const struct nt_call_site *site)
{
    if (site->position.column == 0)
        return only_variable_of_line(site);
    const struct nt_token *anchor = nt_source_at(site->source, site->position.line, site->position.column);
    if (anchor->line != site->position.line)
        return nothing;
    const struct nt_token *allocator =
        site->callee == NT_CALLEE_ALLOCATOR ? allocator_in_macro(anchor) : NULL;
    const struct nt_phrase within = allocator ? variable_at(site, allocator) : nothing;
    return within.first ? within : variable_at(site, anchor);
}

/* Without a column, only a call that begins its line counts. */
static const struct nt_token *arguments_at(const struct nt_call_site *site)
{
    const struct nt_token *anchor =
        nt_source_at(site->source, site->position.line, site->position.column) + !site->position.column;
    const struct nt_token *open = anchor->line == site->position.line ? arguments_of(anchor) : NULL;
    if (!open || site->position.column)
        return open;
    const struct nt_token *after = nt_token_skip(open);
    return nt_token_is(after, ";") && after[1].line > site->position.line ? open : NULL;
}

const struct nt_token *nt_c_called_name(const struct nt_call_site *site)
{
    const struct nt_token *open = arguments_at(site);
    return open ? name_before(open) : NULL;
}

struct nt_phrase nt_c_argument(const struct nt_call_site *site, size_t index)
{
    const struct nt_token *open = arguments_at(site);
    return open ? variable_in_argument(open, index) : nothing;
}

struct nt_phrase nt_c_receiver(const struct nt_call_site *site)
{
    const struct nt_token *name = nt_c_called_name(site);
    return name && nt_token_is(name - 1, ". ->") ? variable_before(name - 1) : nothing;
}

struct nt_phrase nt_c_declared(const struct nt_call_site *site)
{
    const struct nt_token *name = nt_source_at(site->source, site->position.line, site->position.column);
    const bool declared = site->position.column && name->line == site->position.line &&
                          nt_token_is_word(name) && nt_token_is(name + 1, "; ,") && is_declarator(name);
    return declared ? (struct nt_phrase){name, name + 1} : nothing;
}
