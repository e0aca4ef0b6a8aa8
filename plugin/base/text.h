/** Strings. Results are the caller's, to release with nt_free(); they are NULL when memory runs out. */
#ifndef NT_BASE_TEXT_H
#define NT_BASE_TEXT_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

char *nt_text_copy(const char *text);
NT_PRINTF(1, 2) char *nt_text_format(const char *format, ...);
/** Extends @p *text, which may be NULL. When memory runs out, it stays as it is. */
NT_PRINTF(2, 3) void nt_text_append(char **text, const char *format, ...);

/** A copy in which each byte that is not part of valid UTF-8 reads `\xNN`. */
char *nt_text_to_utf8(const char *text);

bool nt_text_starts_with(const char *text, const char *prefix);
bool nt_text_ends_with(const char *text, const char *suffix);

/** Unlike strtoull(), takes no sign and leaves errno alone. Gives what follows; NULL for none or too many. */
const char *nt_text_read_digits(const char *text, uint64_t *value);

/** Reads the next range of a kernel's list such as "0-3,8", which may be NULL. False at its end. */
bool nt_text_next_range(const char **text, unsigned long *first, unsigned long *last);

/** The part of @p path after its last slash. Points into @p path. */
const char *nt_path_base(const char *path);

#endif
