#include "base/text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *nt_text_copy(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = nt_alloc(size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *nt_text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    const size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = nt_alloc(size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void nt_text_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    const size_t used = *text ? strlen(*text) : 0, size = (size_t)length + 1;
    char *longer = length < 0 ? NULL : nt_resize(*text, used + size, 1);
    if (!longer)
        return;
    va_start(arguments, format);
    vsnprintf(longer + used, size, format, arguments);
    va_end(arguments);
    *text = longer;
}

/** The length of the character at @p bytes; 0 for overlong forms, surrogates and other invalid bytes. */
static size_t utf8_length(const unsigned char *bytes)
{
    const unsigned lead = bytes[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < lowest || bytes[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

char *nt_text_to_utf8(const char *text)
{
    enum {
        ESCAPE_LENGTH = 4
    };
    char *result = nt_alloc(strlen(text) + 1, ESCAPE_LENGTH);
    if (!result)
        return NULL;
    char *out = result;
    for (const unsigned char *in = (const unsigned char *)text; *in;) {
        const size_t length = utf8_length(in);
        if (length == 0) {
            out += snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", *in++);
        } else {
            out = mempcpy(out, in, length);
            in += length;
        }
    }
    return result;
}

bool nt_text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool nt_text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *nt_text_read_digits(const char *text, uint64_t *value)
{
    const char *end = text;
    for (*value = 0; *end >= '0' && *end <= '9'; end++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *end - '0', value))
            return NULL;
    return end == text ? NULL : end;
}

bool nt_text_next_range(const char **text, unsigned long *first, unsigned long *last)
{
    enum {
        HIGHEST_NUMBER = 1 << 20
    };
    if (!*text || **text < '0' || **text > '9')
        return false;
    char *end;
    *first = *last = strtoul(*text, &end, 10);
    if (*end == '-')
        *last = strtoul(end + 1, &end, 10);
    *text = end + (*end == ',');
    return *last < HIGHEST_NUMBER;
}

const char *nt_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
