#include "render/terminal.h"

#include "base/memory.h"
#include "base/text.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 30,
    LABEL_WIDTH = 10,
    LONGEST_PARAGRAPH = 8192
};

static size_t width_of_terminal(int fd)
{
    const char *variable = getenv("COLUMNS");
    const long columns = variable ? strtol(variable, NULL, 10) : 0;
    if (columns > 0)
        return (size_t)columns;
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

struct nt_terminal nt_terminal_detect(FILE *out)
{
    if (!isatty(fileno(out)))
        return (struct nt_terminal){.out = out};
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    const size_t width = width_of_terminal(fileno(out));
    return (struct nt_terminal){out, NT_MAX(width, LEAST_WIDTH),
                                !(no_colour && *no_colour) && kind && strcmp(kind, "dumb") != 0};
}

void nt_terminal_put(const struct nt_terminal *terminal, enum nt_style style, const char *text)
{
    if (terminal->colour && style != NT_STYLE_PLAIN && *text)
        fprintf(terminal->out, "\033[%sm%s\033[0m", style == NT_STYLE_HEADING ? "1" : "1;31", text);
    else
        fputs(text, terminal->out);
}

/** Reads one character of valid UTF-8, and gives its length. */
static size_t decode(const char *text, wchar_t *character)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *character = length == 1 ? bytes[0] : bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++)
        *character = *character << 6 | (bytes[i] & 0x3f);
    return length;
}

/** Control codes, and the marks that break a line or reorder it. */
static bool steers_terminal(wchar_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

char *nt_printable(const char *text)
{
    char *valid = nt_text_to_utf8(text);
    char *printable = nt_alloc(strlen(valid) + 1, strlen("\\xNN")), *end = printable;
    for (const char *at = valid; *at;) {
        wchar_t character;
        for (size_t left = decode(at, &character); left > 0; left--, at++) {
            if (steers_terminal(character))
                end += sprintf(end, "\\x%02x", (unsigned char)*at);
            else
                *end++ = *at;
        }
    }
    nt_free(valid);
    return printable;
}

/** Names are UTF-8 whatever the user's locale is. */
static size_t width_of_character(wchar_t character)
{
    static locale_t utf8;
    if (character < 0x80)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t previous = uselocale(utf8);
    const int width = wcwidth(character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

/** The bytes at the start of @p text that fit in @p room columns; @p width gets what they take. */
static size_t fitting_length(const char *text, size_t room, size_t *width)
{
    size_t length = 0;
    for (*width = 0; text[length];) {
        wchar_t character;
        const size_t size = decode(text + length, &character), columns = width_of_character(character);
        if (*width + columns > room)
            break;
        *width += columns;
        length += size;
    }
    return length;
}

size_t nt_text_width(const char *text)
{
    size_t width;
    fitting_length(text, (size_t)-1, &width);
    return width;
}

char *nt_text_shorten(const char *text, size_t width)
{
    static const char gap[] = "..";
    size_t rest = nt_text_width(text), head_width;
    if (rest <= width)
        return nt_text_copy(text);
    const size_t room = width - NT_MIN(width, strlen(gap));
    const size_t head = fitting_length(text, room / 3, &head_width);
    const char *tail = text;
    while (rest > room - head_width) {
        wchar_t character;
        tail += decode(tail, &character);
        rest -= width_of_character(character);
    }
    return nt_text_format("%.*s%s%s", (int)head, text, gap, tail);
}

/** The bytes of @p text that go on one line: whole words, unless the first is too long. */
static size_t line_length(const char *text, size_t room)
{
    size_t width;
    const size_t fitting = fitting_length(text, room, &width);
    const char *space = text[fitting] ? memrchr(text, ' ', fitting + 1) : NULL;
    return space && space > text ? (size_t)(space - text) : fitting;
}

char *nt_text_wrap(const char *text, size_t indent, size_t width)
{
    char *wrapped = nt_text_copy("");
    for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
        size_t length = line_length(rest, width - NT_MIN(indent, width));
        const size_t first_word = strcspn(rest, " ");
        if (length == 0 || (first_word > length && memchr(rest, '/', first_word)))
            length = first_word;
        if (rest > text)
            nt_text_append(&wrapped, "\n%*s", (int)indent, "");
        nt_text_append(&wrapped, "%.*s", (int)length, rest);
        rest += length;
    }
    return wrapped;
}

/** Up to the first blank that no single quotes hold. */
static size_t shell_word_length(const char *text)
{
    size_t length = 0;
    for (bool quoted = false; text[length] && (quoted || text[length] != ' '); length++) {
        if (!quoted && text[length] == '\\' && text[length + 1])
            length++;
        else if (text[length] == '\'')
            quoted = !quoted;
    }
    return length;
}

char *nt_command_wrap(const char *command, size_t indent, size_t width)
{
    static const char continuation[] = " \\";
    char *wrapped = nt_text_copy("");
    size_t column = indent;
    for (const char *rest = command; *rest; rest += strspn(rest, " ")) {
        char *word = nt_text_format("%.*s", (int)shell_word_length(rest), rest);
        rest += strlen(word);
        const bool first = !*wrapped;
        if (!first && column + 1 + nt_text_width(word) + (*rest ? strlen(continuation) : 0) > width) {
            nt_text_append(&wrapped, "%s\n%*s", continuation, (int)indent, "");
            column = indent;
        } else if (!first) {
            nt_text_append(&wrapped, " ");
            column++;
        }
        nt_text_append(&wrapped, "%s", word);
        column += nt_text_width(word);
        nt_free(word);
    }
    return wrapped;
}

void nt_terminal_command(const struct nt_terminal *terminal, const char *label, const char *command)
{
    char *printable = nt_printable(command);
    char *lines = nt_command_wrap(printable, LABEL_WIDTH, terminal->width ? terminal->width : SIZE_MAX);
    nt_terminal_put(terminal, NT_STYLE_HEADING, label);
    fprintf(terminal->out, "%*s%s\n", (int)(LABEL_WIDTH - NT_MIN(LABEL_WIDTH, strlen(label))), "", lines);
    nt_free(lines);
    nt_free(printable);
}

void nt_terminal_paragraph(const struct nt_terminal *terminal, enum nt_style style, const char *label,
                           const char *format, ...)
{
    char raw[LONGEST_PARAGRAPH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char *text = nt_printable(raw);
    const size_t indent = label ? LABEL_WIDTH : 0;
    const char *margin = label ? label : "";
    for (const char *rest = text; *rest; rest += strspn(rest, " "), margin = "") {
        const size_t length = terminal->width ? line_length(rest, terminal->width - indent) : strlen(rest);
        char *line = nt_text_format("%.*s", (int)length, rest);
        nt_terminal_put(terminal, NT_STYLE_HEADING, margin);
        fprintf(terminal->out, "%*s", (int)(indent - NT_MIN(indent, strlen(margin))), "");
        nt_terminal_put(terminal, style, line);
        fputc('\n', terminal->out);
        nt_free(line);
        rest += length;
    }
    nt_free(text);
}
