#include "merge/workers.h"

#include "machine/cpus.h"
#include "machine/isolation.h"
#include "machine/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 16 /* More would only wait for the file system. */
};

/** Shared with the workers. Success is read here, since the caller may have inherited an ignored SIGCHLD. */
struct board {
    atomic_size_t taken;
    atomic_size_t done;
    atomic_bool failed;
    struct nt_error error;
};

struct task {
    size_t items;
    bool (*work)(const void *context, size_t item, struct nt_error *error);
    const void *context;
    struct board *board;
};

static void work_through(const struct task *task)
{
    struct board *board = task->board;
    for (size_t item; !board->failed && (item = board->taken++) < task->items;) {
        struct nt_error error;
        if (task->work(task->context, item, &error))
            board->done++;
        else if (!atomic_exchange(&board->failed, true))
            board->error = error;
        if (task->items > 1)
            nt_progress_show("converting journals", board->done, task->items);
    }
}

static pid_t start_worker(const struct task *task)
{
    const pid_t worker = nt_isolated_fork();
    if (worker != 0)
        return worker;
    signal(SIGXFSZ, SIG_IGN);
    work_through(task);
    _exit(0);
}

/** Gives the signal that ended a worker, or 0. */
static int run_workers(const struct task *task)
{
    const size_t wanted = nt_usable_cpus(NT_MIN(task->items, (size_t)MOST_WORKERS));
    pid_t workers[MOST_WORKERS];
    size_t started = 0;
    while (started < wanted && (workers[started] = start_worker(task)) > 0)
        started++;
    if (started == 0)
        work_through(task);
    int fatal_signal = 0;
    for (size_t i = 0; i < started; i++) {
        const int ending = nt_isolated_wait(workers[i]);
        fatal_signal = ending ? ending : fatal_signal;
    }
    return fatal_signal;
}

bool nt_workers_run(size_t items, bool (*work)(const void *context, size_t item, struct nt_error *error),
                    const void *context, struct nt_error *error)
{
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return nt_fail(error, "cannot start the merge: %s", strerror(errno));
    const int fatal_signal = run_workers(&(struct task){items, work, context, board});
    const bool done = board->done == items;
    if (board->failed)
        nt_error_set(error, "%s", board->error.message);
    else if (!done)
        nt_error_set(error, "the merge ended early (%s); the disk or the memory may be full",
                     fatal_signal ? strsignal(fatal_signal) : "no cause given");
    munmap(board, sizeof *board);
    return done;
}
