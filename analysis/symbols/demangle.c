#include "symbols/demangle.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <demangle.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TEMPLATE_ARGUMENTS = 24
};

static void erase(char *text, size_t length)
{
    memmove(text, text + length, strlen(text + length) + 1);
}

/* The length of the "<...>" at @p open, or 0 if it does not close. */
static size_t template_arguments_length(const char *open)
{
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += *at == '<';
        if (*at == '>' && --depth == 0)
            return (size_t)(at - open) + 1;
    }
    return 0;
}

static void shorten(char *name)
{
    static const char ellipsis[] = {'<', '.', '.', '.', '>'};
    for (char *at = name; *at;) {
        const size_t arguments = *at == '<' ? template_arguments_length(at) : 0;
        if (nt_text_starts_with(at, "operator<")) {
            at += strlen("operator");
            at += strspn(at, "<=");
        } else if (nt_text_starts_with(at, "[abi:") && strchr(at, ']')) {
            erase(at, strcspn(at, "]") + 1);
        } else if (nt_text_starts_with(at, "::__cxx11::") || nt_text_starts_with(at, "::__1::")) {
            erase(at, 2 + strcspn(at + 2, ":"));
        } else if (arguments > LONGEST_TEMPLATE_ARGUMENTS) {
            erase(at, arguments - sizeof ellipsis);
            memcpy(at, ellipsis, sizeof ellipsis);
            at += sizeof ellipsis;
        } else {
            at++;
        }
    }
}

static char *from_cxx(const char *symbol)
{
    char *demangled = cplus_demangle_v3(symbol, DMGL_ANSI);
    if (!demangled)
        return NULL;
    char *name = nt_text_copy(demangled);
    free(demangled);
    return name;
}

/* "_QMgridFsolveEwork": upper-case letters tell the kind of each part. */
static char *from_flang(const char *symbol)
{
    char *name = nt_alloc(2 * strlen(symbol) + 1, 1), *end = name;
    for (const char *at = symbol + strlen("_Q"); *at; at++) {
        if (!isupper((unsigned char)*at))
            *end++ = *at;
        else if (end > name && end[-1] != ':')
            end = stpcpy(end, "::");
    }
    return name;
}

static bool has_upper_case(const char *text)
{
    while (*text && !isupper((unsigned char)*text))
        text++;
    return *text;
}

static char *from_fortran(const char *symbol, bool fortran)
{
    if (nt_is_fortran_main(symbol))
        return nt_text_copy("MAIN");
    if (strcmp(symbol, "__BLNK__") == 0)
        return nt_text_copy("blank common");
    const char *gnu = strstr(symbol, "_MOD_");
    if (gnu && gnu > symbol + 2 && nt_text_starts_with(symbol, "__"))
        return nt_text_format("%.*s::%s", (int)(gnu - symbol - 2), symbol + 2, gnu + strlen("_MOD_"));
    if (nt_text_starts_with(symbol, "_Q") && symbol[2] && strchr("MFPBC", symbol[2]))
        return from_flang(symbol);
    if (!fortran || *symbol == '_' || !nt_text_ends_with(symbol, "_") || has_upper_case(symbol))
        return NULL;
    char *name = nt_text_format("%.*s", (int)strlen(symbol) - 1, symbol);
    char *intel = strstr(name, "_mp_");
    if (intel) {
        erase(intel, 2);
        intel[0] = intel[1] = ':';
    }
    return name;
}

/* No identifier holds a dot or an at sign. Clang writes a function's static as "function.name". */
static size_t stem_length(const char *symbol)
{
    static const char *const suffixes[] = {"constprop", "isra",      "part",        "cold",    "_omp_",
                                           "omp_",      "lto_priv",  "localalias",  "llvm",    "__uniq",
                                           "_loopfn",   "simdclone", "specialized", "resolver"};
    const size_t whole = strcspn(symbol, "@");
    for (size_t at = 1; at < whole; at++) {
        if (symbol[at] != '.')
            continue;
        if (nt_text_starts_with(symbol, "_Z") || isdigit((unsigned char)symbol[at + 1]))
            return at;
        for (size_t i = 0; i < NT_COUNT_OF(suffixes); i++) {
            const char *word = symbol + at + 1;
            if (nt_text_starts_with(word, suffixes[i]) &&
                (nt_text_ends_with(suffixes[i], "_") || strcspn(word, ".@") == strlen(suffixes[i])))
                return at;
        }
    }
    return whole;
}

char *nt_demangle(const char *symbol, bool fortran)
{
    char *stem = nt_text_format("%.*s", (int)stem_length(symbol), symbol);
    char *name = nt_text_starts_with(stem, "_Z") ? from_cxx(stem) : from_fortran(stem, fortran);
    if (name)
        nt_free(stem);
    else
        name = stem;
    shorten(name);
    return name;
}

bool nt_is_anonymous_outlined(const char *symbol)
{
    return nt_text_starts_with(symbol, ".omp_") || nt_text_starts_with(symbol, ".omp.");
}

bool nt_is_fortran_main(const char *symbol)
{
    const size_t length = strcspn(symbol, ".");
    return (nt_text_starts_with(symbol, "MAIN__") && length == strlen("MAIN__")) ||
           (nt_text_starts_with(symbol, "_QQmain") && length == strlen("_QQmain"));
}

bool nt_is_constructor(const char *symbol)
{
    char *name = nt_demangle(symbol, false), *last = strrchr(name, ':');
    bool constructor = false;
    if (last && last > name + 1) {
        last[-1] = '\0';
        name[strcspn(name, "<")] = '\0';
        const char *class_name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
        constructor = strcmp(class_name, last + 1) == 0;
    }
    nt_free(name);
    return constructor;
}
