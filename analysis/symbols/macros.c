#include "symbols/macros.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_HEADERS = 64
};

struct search {
    struct nt_sources *sources;
    const struct nt_binary *binary;
    const char *const *directories; /* Those that the compiler has noted; the first is where it ran. */
    size_t directory_count;
    struct nt_interner paths; /* The files to look into, in order. */
};

static bool starts_directive(const struct nt_token *token)
{
    return nt_token_is(token, "#") &&
           nt_token_is(token + 1, "define undef include if ifdef ifndef elif else endif pragma error");
}

/* Whether @p token stands as in "p =" and "(p) =", or else as in "&p," and "&(p)". */
static bool receives(const struct nt_token *token, bool by_address)
{
    const bool bracketed = nt_token_is(token - 1, "(") && token[-1].match == 2;
    const struct nt_token *before = token - 1 - bracketed, *after = token + 1 + bracketed;
    return by_address ? nt_token_is(before, "&") && nt_token_is(after, ", )")
                      : !nt_token_is(before, ". -> #") && nt_token_is(after, "=");
}

/* @p open starts the parameters. */
static int receiver_in(const struct nt_token *open, bool by_address)
{
    int found = -1;
    const struct nt_token *parameter, *end;
    for (int index = 0; (parameter = nt_token_item(open, (size_t)index, &end)); index++) {
        for (const struct nt_token *token = nt_token_skip(open); *token->text && !starts_directive(token);
             token++) {
            if (token->text != parameter->text || !receives(token, by_address))
                continue;
            if (found >= 0 && found != index)
                return -1;
            found = index;
        }
    }
    return found;
}

/* Takes @p path over. */
static bool add_file(struct search *search, char *path)
{
    const bool readable = nt_sources_try(search->sources, search->binary, path);
    if (readable)
        nt_interner_add_text(&search->paths, path);
    nt_free(path);
    return readable;
}

static void add_header(struct search *search, const char *includer, const char *quoted)
{
    const int length = (int)strcspn(quoted + 1, "\""), beside = (int)(nt_path_base(includer) - includer);
    bool found = search->paths.keys.count >= MOST_HEADERS ||
                 add_file(search, nt_text_format("%.*s%.*s", beside, includer, length, quoted + 1));
    for (size_t i = 0; !found && i < search->directory_count; i++) {
        const char *directory = search->directories[i],
                   *base = *directory == '/' ? "" : search->directories[0];
        found = add_file(
            search, nt_text_format("%s%s%s/%.*s", base, *base ? "/" : "", directory, length, quoted + 1));
    }
}

static void list_directories(struct search *search, const struct nt_scope *scope)
{
    Dwarf_Die die = scope->die, unit;
    Dwarf_Files *files;
    if (!scope->has_die || !dwarf_diecu(&die, &unit, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0 ||
        dwarf_getsrcdirs(files, &search->directories, &search->directory_count) != 0 ||
        (search->directory_count && !search->directories[0]))
        search->directory_count = 0;
}

int nt_macro_receiver(struct nt_sources *sources, const struct nt_binary *binary,
                      const struct nt_macro_use *use)
{
    struct search search = {.sources = sources, .binary = binary};
    list_directories(&search, use->scope);
    add_file(&search, nt_text_copy(use->scope->position.file));
    int receiver = -1;
    for (uint32_t id = 1; receiver < 0 && id <= search.paths.keys.count; id++) {
        const char *path = nt_interner_get(&search.paths, id);
        const struct nt_source *directives = nt_sources_try(sources, binary, path)->directives;
        if (!directives)
            continue;
        for (const struct nt_token *token = directives->tokens.items + 1; receiver < 0 && *token->text;
             token++) {
            if (!starts_directive(token))
                continue;
            if (nt_token_is(token + 1, "include") && *token[2].text == '"')
                add_header(&search, path, token[2].text);
            else if (nt_token_is(token + 1, "define") && strcmp(token[2].text, use->name) == 0 &&
                     nt_token_is(token + 3, "("))
                receiver = receiver_in(token + 3, use->by_address);
        }
    }
    nt_interner_free(&search.paths);
    return receiver;
}
