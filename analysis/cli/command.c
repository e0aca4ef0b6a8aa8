#include "cli/command.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "render/terminal.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/** The command that a message ends with starts a line of its own, so that it can be copied. */
static char *fit_message(char *message, size_t width)
{
    if (width == 0 || nt_text_width(message) <= width)
        return nt_text_format("%s\n", message);
    static const char before_command[] = "; next: ", label[] = "next: ";
    char *next = strstr(message, before_command);
    if (next)
        *next = '\0';
    char *lines = nt_text_wrap(message, 0, width);
    if (next) {
        char *command = nt_command_wrap(next + strlen(before_command), strlen(label), width);
        nt_text_append(&lines, "\n%s%s", label, command);
        nt_free(command);
    }
    nt_text_append(&lines, "\n");
    return lines;
}

void nt_say(const char *format, ...)
{
    char message[4 * PATH_MAX] = "numatrace: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + strlen(message), sizeof message - strlen(message), format, arguments);
    va_end(arguments);

    char *printable = nt_printable(message),
         *lines = fit_message(printable, nt_terminal_detect(stderr).width);
    /* One write, so that the lines of several ranks do not mingle. */
    nt_file_write_all(STDERR_FILENO, lines, strlen(lines));
    nt_free(lines);
    nt_free(printable);
}

char *nt_shell_word(const char *word)
{
    bool plain = *word != '\0';
    for (const char *letter = word; *letter; letter++)
        plain = plain && (isalnum((unsigned char)*letter) || strchr("%+,-./:=@_", *letter));
    if (plain)
        return nt_text_copy(word);

    static const char quoted_quote[] = "'\\''";
    char *quoted = nt_alloc(strlen(word) + 1, sizeof quoted_quote), *end = quoted;
    *end++ = '\'';
    for (const char *letter = word; *letter; letter++) {
        if (*letter == '\'')
            end = stpcpy(end, quoted_quote);
        else
            *end++ = *letter;
    }
    *end = '\'';
    return quoted;
}
