#include "cli/capture.h"

#include "base/text.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIME_LIMIT_SECONDS = 60,
    READ_SIZE = 4096
};

static char *read_to_end(int fd)
{
    NT_VEC(char) text = {0};
    for (;;) {
        NT_VEC_RESERVE(&text, text.count + READ_SIZE);
        const ssize_t got = TEMP_FAILURE_RETRY(read(fd, text.items + text.count, READ_SIZE));
        if (got <= 0)
            break;
        text.count += (size_t)got;
    }
    NT_VEC_PUSH(&text);
    return text.items;
}

char *nt_capture(const char *const *words, void (*prepare)(const void *context), const void *context)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return nt_text_format("cannot start %s: %s", words[0], strerror(errno));
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        if (prepare)
            prepare(context);
        alarm(TIME_LIMIT_SECONDS);
        execv(words[0], (char *const *)words);
    }
    if (child <= 0)
        dprintf(ends[1], "cannot start %s: %s", words[0], strerror(errno));
    if (child == 0)
        _exit(1);
    close(ends[1]);
    char *output = read_to_end(ends[0]);
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return output;
}
