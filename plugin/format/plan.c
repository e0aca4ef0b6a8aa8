#include "format/plan.h"

#include "base/file.h"
#include "base/text.h"
#include "format/plan_words.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define POLICIES "block, interleave, interleave NODES, node NUMBER or memory KIND"
#define DIGITS "0123456789"

struct parser {
    struct nt_plan *plan;
    struct nt_plan_words words;
    struct nt_interner targets; /* Id n is that of entry n - 1. */
    struct nt_error *error;
};

const char *nt_plan_memory_kind(const char *name)
{
    static const char *const kinds[] = {"DRAM", "HBM", "CXL", "NVM", "GPU", "SPM", NT_MEMORY_WITHOUT_CPUS};
    for (size_t i = 0; i < NT_COUNT_OF(kinds); i++)
        if (strcasecmp(name, kinds[i]) == 0)
            return kinds[i];
    return NULL;
}

static bool keep_name(struct parser *parser, const char *text, size_t length, const char **name)
{
    const uint32_t id = nt_interner_add(&parser->plan->names, text, length, NULL);
    *name = nt_interner_get(&parser->plan->names, id);
    return id || nt_fail(parser->error, "out of memory");
}

static bool parse_name(struct parser *parser, const char *keyword, const char **name)
{
    const char *word = nt_plan_words_take(&parser->words);
    if (!*word)
        return nt_fail(parser->error, "expected a name after '%s'", keyword);
    return keep_name(parser, word, strlen(word), name);
}

static bool is_number(const char *text, const char *digits, size_t longest)
{
    return *text && !text[strspn(text, digits)] && strlen(text) <= longest;
}

static bool parse_place(struct parser *parser, struct nt_plan_place *place)
{
    const char *word = nt_plan_words_take(&parser->words);
    const char *colon = strrchr(word, ':'), *plus = strrchr(word, '+'), *name_end = word + strlen(word);
    if (plus && strncasecmp(plus, "+0x", 3) == 0 && is_number(plus + 3, DIGITS "abcdefABCDEF", 16)) {
        *place = (struct nt_plan_place){.kind = NT_PLAN_ADDRESS, .number = strtoull(plus + 3, NULL, 16)};
        name_end = plus;
    } else if (colon && is_number(colon + 1, DIGITS, 9)) {
        *place = (struct nt_plan_place){.kind = NT_PLAN_LINE, .number = strtoull(colon + 1, NULL, 10)};
        name_end = colon;
    } else {
        *place = (struct nt_plan_place){.kind = NT_PLAN_FUNCTION};
    }
    /* A function's colons come in pairs, except within a tag such as [abi:cxx11]. */
    const bool stray_colon = colon && (colon == word || colon[-1] != ':' || !colon[1]) && !strchr(colon, ']');
    if (name_end == word || (place->kind == NT_PLAN_LINE && !place->number) ||
        (place->kind == NT_PLAN_FUNCTION && stray_colon))
        return nt_fail(parser->error, "expected FILE:LINE, FUNCTION or MODULE+0xOFFSET, not '%.200s'", word);
    return keep_name(parser, word, (size_t)(name_end - word), &place->name);
}

static bool parse_target(struct parser *parser, struct nt_plan_target *target)
{
    if (nt_plan_words_accept(&parser->words, "static"))
        return parse_name(parser, "static", &target->symbol);
    bool parsed = parse_place(parser, &target->places[target->place_count++]);
    while (parsed) {
        if (!target->variable && nt_plan_words_accept(&parser->words, "variable"))
            parsed = parse_name(parser, "variable", &target->variable);
        else if (!nt_plan_words_accept(&parser->words, "from"))
            break;
        else if (target->place_count == NT_MOST_PLAN_PLACES)
            return nt_fail(parser->error, "an entry names at most %d callers", NT_MOST_PLAN_PLACES - 1);
        else
            parsed = parse_place(parser, &target->places[target->place_count++]);
    }
    return parsed;
}

/** Takes the rest of the line, since a list may have blanks after its commas. */
static bool parse_nodes(struct parser *parser, struct nt_node_set *nodes)
{
    while (*parser->words.next) {
        char *list = nt_text_copy(nt_plan_words_take(&parser->words));
        if (!list)
            return nt_fail(parser->error, "out of memory");
        if (*parser->words.next && nt_text_ends_with(list, ","))
            list[strlen(list) - 1] = '\0';
        const bool parsed = nt_node_set_parse(nodes, list) ||
                            nt_fail(parser->error, "expected nodes from 0 to %d, as in 0-1,4, not '%.200s'",
                                    NT_NODE_LIMIT - 1, list);
        nt_free(list);
        if (!parsed)
            return false;
    }
    return true;
}

static bool parse_policy(struct parser *parser, struct nt_policy *policy)
{
    struct nt_plan_words *words = &parser->words;
    if (nt_plan_words_accept(words, "block")) {
        policy->kind = NT_POLICY_BLOCK;
        return true;
    }
    if (nt_plan_words_accept(words, "interleave")) {
        policy->kind = NT_POLICY_INTERLEAVE;
        return parse_nodes(parser, &policy->nodes);
    }
    if (nt_plan_words_accept(words, "node")) {
        policy->kind = NT_POLICY_NODE;
        return parse_nodes(parser, &policy->nodes) &&
               (nt_node_set_count(&policy->nodes) == 1 ||
                nt_fail(parser->error, "expected one number after 'node'; for several, use 'interleave'"));
    }
    if (nt_plan_words_accept(words, "memory")) {
        policy->kind = NT_POLICY_MEMORY;
        policy->memory = nt_plan_memory_kind(nt_plan_words_take(words));
        return policy->memory ||
               nt_fail(parser->error,
                       "expected DRAM, HBM, CXL, NVM, GPU, SPM or " NT_MEMORY_WITHOUT_CPUS " after 'memory'");
    }
    if (!*words->next)
        return nt_fail(parser->error, "expected a policy after the site: " POLICIES);
    return nt_fail(parser->error, "'%.200s' is no policy; expected a site and then " POLICIES, words->next);
}

static bool check_unique(struct parser *parser, const struct nt_plan_target *target)
{
    char *text = NULL;
    nt_plan_append_target(&text, target);
    bool added = false;
    const uint32_t id = text ? nt_interner_add(&parser->targets, text, strlen(text), &added) : 0;
    nt_free(text);
    if (!id)
        return nt_fail(parser->error, "out of memory");
    return added || nt_fail(parser->error, "line %" PRIu32 " places the same data; remove one of the two",
                            parser->plan->entries.items[id - 1].line);
}

static bool parse_entry(struct parser *parser)
{
    if (parser->plan->entries.count == NT_MOST_PLAN_ENTRIES)
        return nt_fail(parser->error, "a plan has at most %d entries", NT_MOST_PLAN_ENTRIES);
    struct nt_plan_entry entry = {.line = parser->words.line};
    return parse_target(parser, &entry.target) && parse_policy(parser, &entry.policy) &&
           check_unique(parser, &entry.target) &&
           (NT_VEC_APPEND(&parser->plan->entries, entry) || nt_fail(parser->error, "out of memory"));
}

static bool accept_heading(struct parser *parser)
{
    struct nt_plan_words ahead = parser->words;
    if (!nt_plan_words_accept(&ahead, "numatrace") || !nt_plan_words_accept(&ahead, "plan"))
        return false;
    parser->words = ahead;
    return parser->plan->has_heading = true;
}

static bool parse_line(struct parser *parser)
{
    struct nt_plan_words *words = &parser->words;
    if (!nt_plan_words_read_line(words, parser->error))
        return false;
    if (accept_heading(parser)) {
        if (!nt_plan_words_accept(words, "1"))
            return nt_fail(parser->error, "this numatrace reads only '" NT_PLAN_HEADING "'");
    } else if (*words->next && !parse_entry(parser)) {
        return false;
    }
    return !*words->next ||
           nt_fail(parser->error, "unexpected '%.200s' at the end; a comment starts with #", words->next);
}

bool nt_plan_parse(struct nt_plan *plan, const char *text, size_t size, struct nt_error *error)
{
    struct nt_error cause;
    struct parser parser = {.plan = plan, .words = {.rest = text, .end = text + size}, .error = &cause};
    bool parsed = true;
    while (parsed && parser.words.rest < parser.words.end)
        parsed = parse_line(&parser);
    nt_plan_words_free(&parser.words);
    nt_interner_free(&parser.targets);
    if (!parsed)
        return nt_fail(error, "line %" PRIu32 ": %.900s", parser.words.line, cause.message);
    plan->text = nt_text_format("%.*s", (int)size, text);
    return plan->text || nt_fail(error, "out of memory");
}

bool nt_plan_load(struct nt_plan *plan, const char *path, struct nt_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return nt_fail(error, "expected a regular file, since every process reads the plan");
    size_t size;
    char *text = nt_file_read(path, NT_LARGEST_PLAN, &size);
    if (!text && errno == EFBIG)
        return nt_fail(error, "a plan has at most %d MiB", NT_LARGEST_PLAN >> 20);
    if (!text)
        return nt_fail(error, "cannot read the plan: %s", strerror(errno));
    const bool parsed = nt_plan_parse(plan, text, size, error);
    nt_free(text);
    return parsed;
}

void nt_plan_free(struct nt_plan *plan)
{
    nt_free(plan->text);
    NT_VEC_FREE(&plan->entries);
    nt_interner_free(&plan->names);
    *plan = (struct nt_plan){0};
}

void nt_plan_append_target(char **text, const struct nt_plan_target *target)
{
    if (target->symbol) {
        nt_text_append(text, "static ");
        nt_plan_words_append(text, target->symbol);
    }
    for (size_t i = 0; i < target->place_count; i++) {
        const struct nt_plan_place *place = &target->places[i];
        nt_text_append(text, "%s", i > 0 ? " from " : "");
        nt_plan_words_append(text, place->name);
        if (place->kind != NT_PLAN_FUNCTION)
            nt_text_append(text, place->kind == NT_PLAN_LINE ? ":%" PRIu64 : "+0x%" PRIx64, place->number);
        if (i == 0 && target->variable) {
            nt_text_append(text, " variable ");
            nt_plan_words_append(text, target->variable);
        }
    }
}

void nt_plan_append_policy(char **text, const struct nt_policy *policy)
{
    static const char *const keywords[] = {[NT_POLICY_BLOCK] = "block",
                                           [NT_POLICY_INTERLEAVE] = "interleave",
                                           [NT_POLICY_NODE] = "node",
                                           [NT_POLICY_MEMORY] = "memory"};
    nt_text_append(text, "%s", keywords[policy->kind]);
    if (policy->kind == NT_POLICY_MEMORY) {
        nt_text_append(text, " %s", policy->memory);
    } else if (policy->kind != NT_POLICY_BLOCK && nt_node_set_count(&policy->nodes) > 0) {
        nt_text_append(text, " ");
        nt_node_set_append(text, &policy->nodes);
    }
}
