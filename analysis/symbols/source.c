#include "symbols/source.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/patterns.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_SOURCE = 16 << 20,
    FIXED_FORM_MARGIN = 6,
};

struct scanner {
    struct nt_source *source;
    char *at;
    const char *line_start;
    uint32_t line;
    NT_VEC(size_t) open_brackets;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static void advance(struct scanner *scanner, size_t length)
{
    for (; length--; scanner->at++) {
        if (*scanner->at == '\n') {
            scanner->line++;
            scanner->line_start = scanner->at + 1;
        }
    }
}

static void pair_bracket(struct scanner *scanner, char bracket)
{
    struct nt_token *tokens = scanner->source->tokens.items;
    const size_t index = scanner->source->tokens.count - 1;
    if (strchr("([{", bracket)) {
        *NT_VEC_PUSH(&scanner->open_brackets) = index;
    } else if (strchr(")]}", bracket) && scanner->open_brackets.count) {
        const size_t open = scanner->open_brackets.items[--scanner->open_brackets.count];
        tokens[open].match = (int32_t)(index - open);
        tokens[index].match = -tokens[open].match;
    }
}

static size_t token_length(const char *at, bool fortran)
{
    size_t length = 1;
    if (is_word_byte(*at)) {
        while (is_word_byte(at[length]) || (isdigit((unsigned char)*at) && !fortran && at[length] == '\''))
            length++;
    } else if (*at == '"' || *at == '\'') {
        while (at[length] && at[length] != *at && at[length] != '\n')
            length += !fortran && at[length] == '\\' && at[length + 1] ? 2 : 1;
        length += at[length] == *at;
    } else if ((at[1] == '=' && strchr("=!<>+-*/|&^", *at)) || (at[1] == *at && strchr(":&|", *at)) ||
               (at[1] == '>' && *at == (fortran ? '=' : '-'))) {
        length = 2;
    }
    return length;
}

static void take_token(struct scanner *scanner)
{
    struct nt_source *source = scanner->source;
    const size_t length = token_length(scanner->at, source->fortran);
    for (size_t i = 0; source->fortran && i < length; i++)
        scanner->at[i] = (char)tolower((unsigned char)scanner->at[i]);
    *NT_VEC_PUSH(&source->tokens) = (struct nt_token){
        nt_interner_get(&source->words, nt_interner_add(&source->words, scanner->at, length, NULL)),
        scanner->line, (uint32_t)(scanner->at - scanner->line_start) + 1, 0};
    pair_bracket(scanner, *scanner->at);
    advance(scanner, length);
}

/* To the end of the line, which a backslash puts off. */
static size_t directive_length(const char *at)
{
    size_t length = strcspn(at, "\n");
    while (at[length] && (at[length - 1] == '\\' || (at[length - 1] == '\r' && at[length - 2] == '\\')))
        length += 1 + strcspn(at + length + 1, "\n");
    return length;
}

/* Takes a token, or skips a blank or a comment. */
static void step_c(struct scanner *scanner)
{
    const char *at = scanner->at;
    if (isspace((unsigned char)*at) || *at == '\\') {
        advance(scanner, 1);
    } else if (at[0] == '/' && at[1] == '/') {
        advance(scanner, directive_length(at));
    } else if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        advance(scanner, end ? (size_t)(end + 2 - at) : strlen(at));
    } else {
        take_token(scanner);
    }
}

static void scan_directive(struct scanner *scanner)
{
    struct scanner own = {scanner->source->directives, scanner->at, scanner->line_start, scanner->line, {0}};
    const char *end = own.at + directive_length(own.at);
    while (own.at < end)
        step_c(&own);
    advance(scanner, (size_t)(own.at - scanner->at));
    NT_VEC_FREE(&own.open_brackets);
}

static void scan_c(struct scanner *scanner)
{
    struct nt_source *directives = scanner->source->directives = nt_alloc(1, sizeof *directives);
    NT_VEC_PUSH(&directives->tokens)->text = "";
    while (*scanner->at) {
        if (*scanner->at == '#')
            scan_directive(scanner);
        else
            step_c(scanner);
    }
    *NT_VEC_PUSH(&directives->tokens) = (struct nt_token){.text = "", .line = UINT32_MAX};
}

static void end_statement(struct scanner *scanner)
{
    *NT_VEC_PUSH(&scanner->source->tokens) = (struct nt_token){.text = ";", .line = scanner->line};
    scanner->open_brackets.count = 0;
}

/* Gives whether the line ends with an ampersand. */
static bool scan_fortran_line(struct scanner *scanner)
{
    bool continued = false;
    while (!strchr("\n!", *scanner->at)) {
        if (!isspace((unsigned char)*scanner->at))
            continued = *scanner->at == '&';
        if (isspace((unsigned char)*scanner->at) || *scanner->at == '&')
            advance(scanner, 1);
        else
            take_token(scanner);
    }
    return continued;
}

static void scan_fortran(struct scanner *scanner, bool fixed_form)
{
    bool continued = false;
    for (const char *line; *(line = scanner->at);) {
        const size_t indent = strspn(line, " \t\r");
        const bool marked = fixed_form && strspn(line, " ") == FIXED_FORM_MARGIN - 1 &&
                            !strchr("0\t\r\n", line[FIXED_FORM_MARGIN - 1]);
        if (marked || !(strchr("\n!#", line[indent]) || (fixed_form && strchr("cC*", *line)))) {
            if (marked)
                advance(scanner, FIXED_FORM_MARGIN);
            else if (!continued)
                end_statement(scanner);
            continued = scan_fortran_line(scanner);
        }
        const size_t rest = strcspn(scanner->at, "\n");
        advance(scanner, rest + (scanner->at[rest] != '\0'));
    }
    scanner->line++;
    end_statement(scanner);
}

static struct nt_source *read_source(const char *path)
{
    struct stat status;
    char *text =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? nt_file_read(path, LARGEST_SOURCE, NULL) : NULL;
    if (!text)
        return NULL;
    const bool fixed_form = NT_MATCHES(path, "*.[fF]", "*.[fF]77", "*.for", "*.FOR", "*.ftn");
    struct nt_source *source = nt_alloc(1, sizeof *source);
    source->modified = status.st_mtim;
    source->fortran = fixed_form || NT_MATCHES(path, "*.[fF][0-9][0-9]", "*.fpp", "*.fypp");
    struct scanner scanner = {.source = source, .at = text, .line_start = text, .line = 1};
    NT_VEC_PUSH(&source->tokens)->text = "";
    if (source->fortran)
        scan_fortran(&scanner, fixed_form);
    else
        scan_c(&scanner);
    *NT_VEC_PUSH(&source->tokens) = (struct nt_token){.text = "", .line = UINT32_MAX};
    NT_VEC_FREE(&scanner.open_brackets);
    nt_free(text);
    return source;
}

static bool is_later(struct timespec a, struct timespec b)
{
    /* Archives and some file systems keep whole seconds. */
    return a.tv_sec > b.tv_sec || (a.tv_sec == b.tv_sec && b.tv_nsec && a.tv_nsec > b.tv_nsec);
}

static const struct nt_source *source_of(struct nt_sources *sources, const char *path)
{
    bool added;
    const uint32_t id = nt_interner_add(&sources->paths, path, strlen(path), &added);
    if (added)
        *NT_VEC_PUSH(&sources->files) = read_source(path);
    return sources->files.items[id - 1];
}

const struct nt_source *nt_sources_try(struct nt_sources *sources, const struct nt_binary *binary,
                                       const char *path)
{
    const struct nt_source *source = source_of(sources, path);
    return source && !is_later(source->modified, binary->modified) ? source : NULL;
}

const struct nt_source *nt_sources_get(struct nt_sources *sources, const struct nt_binary *binary,
                                       const char *path)
{
    if (!path)
        return NULL;
    const struct nt_source *source = source_of(sources, path);
    if (source && !is_later(source->modified, binary->modified))
        return source;
    if (!sources->noted)
        nt_catalog_note(binary->catalog, "some variables may have no names: the source file %s %s", path,
                        source ? "is newer than the program" : "cannot be read");
    sources->noted = true;
    return NULL;
}

static void free_source(struct nt_source *source)
{
    if (!source)
        return;
    NT_VEC_FREE(&source->tokens);
    nt_interner_free(&source->words);
    nt_free(source);
}

void nt_sources_free(struct nt_sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        struct nt_source *source = sources->files.items[i];
        free_source(source ? source->directives : NULL);
        free_source(source);
    }
    NT_VEC_FREE(&sources->files);
    nt_interner_free(&sources->paths);
}

const struct nt_token *nt_source_at(const struct nt_source *source, uint32_t line, uint32_t column)
{
    size_t low = 0, high = source->tokens.count - 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        const struct nt_token *token = &source->tokens.items[middle];
        if (token->line < line || (token->line == line && token->column <= column))
            low = middle;
        else
            high = middle;
    }
    return &source->tokens.items[low];
}

bool nt_token_is(const struct nt_token *token, const char *choices)
{
    const size_t length = strlen(token->text);
    for (const char *choice = choices; *choice; choice += strspn(choice, " ")) {
        const size_t choice_length = strcspn(choice, " ");
        if (choice_length == length && memcmp(choice, token->text, length) == 0)
            return true;
        choice += choice_length;
    }
    return false;
}

bool nt_token_is_word(const struct nt_token *token)
{
    return is_word_byte(*token->text) && !isdigit((unsigned char)*token->text);
}

const struct nt_token *nt_token_item(const struct nt_token *open, size_t index, const struct nt_token **end)
{
    const struct nt_token *close = open + open->match;
    for (const struct nt_token *first = open + 1; first < close; first = *end + 1) {
        for (*end = first; *end < close && !nt_token_is(*end, ",");)
            *end = nt_token_skip(*end);
        if (index-- == 0)
            return first;
    }
    return NULL;
}

char *nt_tokens_join(const struct nt_token *first, const struct nt_token *end)
{
    size_t size = 1;
    for (const struct nt_token *token = first; token < end; token++)
        size += strlen(token->text);
    char *text = nt_alloc(size, 1), *at = text;
    for (const struct nt_token *token = first; token < end; token++)
        at = stpcpy(at, token->text);
    return text;
}
