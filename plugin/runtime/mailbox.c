#include "runtime/mailbox.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BELL_SIGNAL = 32
};
static const uint64_t bell_mask = UINT64_C(1) << (BELL_SIGNAL - 1);

static struct {
    _Atomic(struct nt_letter *) newest;
    _Atomic uint32_t requested;
    _Atomic uint32_t served; /* A futex. */
    uint32_t serving;
    _Atomic bool rung;
    _Atomic bool closed;
    pid_t process;
    _Atomic pid_t collector;
} mailbox;

struct nt_letter *nt_letter_create(enum nt_letter_kind kind, const char *text, size_t record_size)
{
    const size_t text_size = text ? strlen(text) + 1 : 1;
    struct nt_letter *letter = nt_alloc(1, sizeof *letter + record_size + text_size);
    if (!letter)
        return NULL;
    char *copy = (char *)(letter + 1) + record_size;
    memcpy(copy, text ? text : "", text_size);
    *letter =
        (struct nt_letter){.kind = kind, .record = letter + 1, .record_size = record_size, .text = copy};
    return letter;
}

void nt_mailbox_post(struct nt_letter *letter)
{
    if (!letter)
        return;
    letter->next = atomic_load(&mailbox.newest);
    while (!atomic_compare_exchange_weak(&mailbox.newest, &letter->next, letter))
        continue;
}

void nt_mailbox_ring(void)
{
    if (atomic_load(&mailbox.rung))
        return;
    const pid_t collector = atomic_load(&mailbox.collector);
    if (!collector || atomic_exchange(&mailbox.rung, true))
        return;
    const int program_errno = errno;
    syscall(SYS_tgkill, mailbox.process, collector, BELL_SIGNAL);
    errno = program_errno;
}

bool nt_mailbox_await_round(uint64_t patience, void (*progress)(void))
{
    const int program_errno = errno;
    const uint32_t ticket = atomic_fetch_add(&mailbox.requested, 1) + 1;
    nt_mailbox_ring();
    const uint64_t deadline = nt_now() + patience;
    bool done = false;
    for (uint64_t now = 0; now < deadline; now = nt_now()) {
        const uint32_t served = atomic_load(&mailbox.served);
        done = (int32_t)(served - ticket) >= 0 || atomic_load(&mailbox.closed);
        if (done)
            break;
        const struct timespec nap = nt_timespec(progress ? NT_MILLISECOND : NT_MIN(patience, NT_SECOND));
        syscall(SYS_futex, &mailbox.served, FUTEX_WAIT_PRIVATE, served, &nap, NULL, 0);
        if (progress)
            progress();
    }
    errno = program_errno;
    return done;
}

int nt_mailbox_open(bool descriptors)
{
    /* glibc's own calls would leave this signal out of the mask. */
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &bell_mask, NULL, sizeof bell_mask);
    mailbox.process = getpid();
    atomic_store(&mailbox.collector, (pid_t)syscall(SYS_gettid));
    return descriptors ? (int)syscall(SYS_signalfd4, -1, &bell_mask, sizeof bell_mask, SFD_CLOEXEC) : -1;
}

void nt_mailbox_sleep(struct pollfd *polled, size_t count, uint64_t timeout)
{
    struct timespec nap = nt_timespec(timeout);
    if (polled[0].fd >= 0) {
        /* It fails at once if the program has lowered RLIMIT_NOFILE. Then only the bell wakes us. */
        if (ppoll(polled, count, &nap, NULL) >= 0 || errno == EINTR) {
            if (!polled[0].revents)
                return;
            nap = nt_timespec(0);
        }
    }
    syscall(SYS_rt_sigtimedwait, &bell_mask, NULL, &nap, sizeof bell_mask);
}

void nt_mailbox_begin_round(void)
{
    /* In this order: whoever asks after the ticket is read finds the bell free to ring. */
    atomic_store(&mailbox.rung, false);
    mailbox.serving = atomic_load(&mailbox.requested);
}

struct nt_letter *nt_mailbox_take(void)
{
    struct nt_letter *oldest = NULL;
    for (struct nt_letter *letter = atomic_exchange(&mailbox.newest, NULL), *older; letter; letter = older) {
        older = letter->next;
        letter->next = oldest;
        oldest = letter;
    }
    return oldest;
}

static void serve(uint32_t ticket)
{
    if (atomic_exchange(&mailbox.served, ticket) != ticket)
        syscall(SYS_futex, &mailbox.served, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void nt_mailbox_end_round(void)
{
    serve(mailbox.serving);
}

void nt_mailbox_close(void)
{
    atomic_store(&mailbox.collector, 0);
    atomic_store(&mailbox.closed, true);
    serve(atomic_load(&mailbox.served) + 1);
}
