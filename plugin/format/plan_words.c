#include "format/plan_words.h"

#include "base/text.h"
#include "format/plan.h"

#include <string.h>
#include <strings.h>

/** The length of the blank at @p at, or 0. Text that was copied from elsewhere brings the longer ones. */
static size_t blank_length(const char *at, const char *end)
{
    static const char *const blanks[] = {
        " ", "\t", "\f", "\xc2\xa0" /* no-break space */, "\xef\xbb\xbf" /* byte order mark */
    };
    for (size_t i = 0; i < NT_COUNT_OF(blanks); i++) {
        const size_t length = strlen(blanks[i]);
        if (length <= (size_t)(end - at) && memcmp(at, blanks[i], length) == 0)
            return length;
    }
    return 0;
}

static bool is_control(char byte)
{
    return (unsigned char)byte < ' ' || byte == '\x7f';
}

/** Copies the word at @p *at to @p *out, and moves both on. Within quotes, two quotes stand for one. */
static bool copy_word(const char **at, const char *end, char **out, struct nt_error *error)
{
    const char *const start = *out;
    bool quoted = false;
    for (; *at < end && (quoted || (**at != '#' && !blank_length(*at, end))); ++*at) {
        if (is_control(**at))
            return nt_fail(error, "it has the control character 0x%02x; a plan is plain text", **at);
        if (**at != '"')
            *(*out)++ = **at;
        else if (quoted && *at + 1 < end && (*at)[1] == '"')
            *(*out)++ = *++*at;
        else
            quoted = !quoted;
    }
    if (quoted || *out == start)
        return nt_fail(error, quoted ? "a quote is not closed" : "there is nothing between the quotes");
    *(*out)++ = '\0';
    return true;
}

bool nt_plan_words_read_line(struct nt_plan_words *words, struct nt_error *error)
{
    const char *at = words->rest, *end = at;
    while (end < words->end && *end != '\n' && *end != '\r')
        end++;
    words->rest = end + (end < words->end) + (end + 1 < words->end && end[0] == '\r' && end[1] == '\n');
    words->line++;
    if (end - at > NT_LONGEST_PLAN_LINE)
        return nt_fail(error, "it is longer than %d bytes", NT_LONGEST_PLAN_LINE);
    if (memchr(at, '\0', (size_t)(end - at)))
        return nt_fail(error, "it has a NUL byte; save the plan as UTF-8 text, not as UTF-16");
    if (!words->words && !(words->words = nt_alloc(NT_LONGEST_PLAN_LINE + 2, 1)))
        return nt_fail(error, "out of memory");
    char *out = words->words;
    while (at < end && *at != '#') {
        const size_t blank = blank_length(at, end);
        at += blank;
        if (!blank && !copy_word(&at, end, &out, error))
            return false;
    }
    *out = '\0';
    words->next = words->words;
    return true;
}

const char *nt_plan_words_take(struct nt_plan_words *words)
{
    const char *word = words->next;
    words->next += *word ? strlen(word) + 1 : 0;
    return word;
}

bool nt_plan_words_accept(struct nt_plan_words *words, const char *keyword)
{
    return strcasecmp(words->next, keyword) == 0 && nt_plan_words_take(words);
}

void nt_plan_words_free(struct nt_plan_words *words)
{
    nt_free(words->words);
}

void nt_plan_words_append(char **text, const char *word)
{
    const char *const end = word + strlen(word), *quote = "";
    for (const char *at = word; at < end; at++)
        if (*at == '#' || *at == '"' || blank_length(at, end))
            quote = "\"";
    nt_text_append(text, "%s", quote);
    for (const char *at = word; at < end; at++)
        nt_text_append(text, *at == '"' ? "%c\"" : "%c", is_control(*at) ? '?' : *at);
    nt_text_append(text, "%s", quote);
}
