/** Text for people: as wide as their terminal, and safe to show whatever names it holds. */
#ifndef NT_RENDER_TERMINAL_H
#define NT_RENDER_TERMINAL_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdio.h>

struct nt_terminal {
    FILE *out;
    size_t width; /**< 0 if lines may have any length. */
    bool colour;
};

enum nt_style {
    NT_STYLE_PLAIN,
    NT_STYLE_HEADING,
    NT_STYLE_ALERT
};

/** A file or pipe has no width and no colour. Honours COLUMNS, NO_COLOR and TERM=dumb. */
struct nt_terminal nt_terminal_detect(FILE *out);

/** @p text must be printable. */
void nt_terminal_put(const struct nt_terminal *terminal, enum nt_style style, const char *text);

/** Prints a paragraph, made printable and wrapped. With a @p label, which may be empty, it is indented. */
NT_PRINTF(4, 5)
void nt_terminal_paragraph(const struct nt_terminal *terminal, enum nt_style style, const char *label,
                           const char *format, ...);

/** Prints a shell's @p command after @p label, made printable and wrapped. */
void nt_terminal_command(const struct nt_terminal *terminal, const char *label, const char *command);

/**
 * Printable @p text with its lines broken at blanks, so that they fit in @p width columns. It starts at
 * column @p indent, as each further line then does. A path that fits no line stays whole, so that it can be
 * copied. Release it with nt_free().
 */
char *nt_text_wrap(const char *text, size_t indent, size_t width);

/** The same for a shell's @p command, whose lines go on after a backslash, so that it can still be copied. */
char *nt_command_wrap(const char *command, size_t indent, size_t width);

/** A copy in which all that could steer a terminal reads `\xNN`. Release it with nt_free(). */
char *nt_printable(const char *text);

/** The columns that printable @p text takes. */
size_t nt_text_width(const char *text);

/** A copy of printable @p text, with a part of its middle left out if it is wider than @p width. Release it
 * with nt_free(). */
char *nt_text_shorten(const char *text, size_t width);

#endif
