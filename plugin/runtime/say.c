#include "runtime/say.h"

#include "base/error.h"
#include "base/file.h"
#include "runtime/isolation.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void nt_say(const char *format, ...)
{
    struct nt_error line = {"numatrace: "};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message + strlen(line.message), sizeof line.message - strlen(line.message) - 1, format,
              arguments);
    va_end(arguments);
    size_t length = 0;
    for (; line.message[length]; length++)
        if ((unsigned char)line.message[length] < ' ' || line.message[length] == '\x7f')
            line.message[length] = '?';
    line.message[length] = '\n';
    if (nt_isolation_has_stderr())
        nt_file_write_all(STDERR_FILENO, line.message, length + 1);
}
