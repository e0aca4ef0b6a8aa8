#include "machine/progress.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define QUIET_START NT_SECOND
#define INTERVAL (200 * NT_MILLISECOND)

static int terminal = -1; /* A descriptor of its own, since isolated work loses stderr. */
static uint64_t first_at, next_at;

void nt_progress_enable(void)
{
    const char *kind = getenv("TERM");
    if (terminal < 0 && isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0)
        terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    first_at = next_at = nt_now() + QUIET_START;
}

void nt_progress_show(const char *activity, size_t done, size_t total)
{
    if (terminal < 0 || nt_now() < next_at)
        return;
    next_at = nt_now() + INTERVAL;
    dprintf(terminal, ERASE_LINE "numatrace: %s, %zu of %zu", activity, done, total);
}

void nt_progress_clear(void)
{
    if (terminal >= 0 && nt_now() >= first_at)
        dprintf(terminal, ERASE_LINE);
}
