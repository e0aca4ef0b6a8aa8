#include "runtime/session.h"

#include "base/text.h"
#include "runtime/allocations.h"
#include "runtime/collector.h"
#include "runtime/isolation.h"
#include "runtime/part.h"
#include "runtime/placement_hooks.h"
#include "runtime/private_heap.h"
#include "runtime/sanitizers.h"
#include "runtime/say.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* How long the program waits for the collector. A stalled file system must not stall it for good. */
#define PATIENCE_AT_START (10 * NT_SECOND)
#define PATIENCE_OF_THREAD NT_SECOND
enum {
    AWAITED_THREADS_PER_SECOND = 100,
    AWAITED_THREAD_BURST = 1024
};

static struct {
    pthread_mutex_t lock;
    struct nt_setup setup;
    pthread_t collector;
    pthread_key_t thread_end;
    _Atomic bool ending;
    _Atomic bool journal_asked;
    _Atomic bool mpi_running;
    _Atomic uint32_t threads; /* Watched or expected. */
    struct nt_allowance awaited_threads;
} session = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static NT_THREAD_LOCAL bool excluded;

static enum nt_stage stage(void)
{
    return atomic_load(&nt_process.stage);
}

bool nt_session_is_live(void)
{
    return stage() == NT_STAGE_RECORDING && getpid() == session.setup.pid;
}

bool nt_session_is_preloaded(void)
{
    return session.setup.preloaded;
}

const struct nt_setup *nt_session_setup(void)
{
    return &session.setup;
}

uint32_t nt_session_thread_count(void)
{
    return atomic_load(&session.threads);
}

bool nt_session_mpi_is_running(void)
{
    return atomic_load(&session.mpi_running);
}

static void introduce(struct nt_thread *thread)
{
    struct nt_letter *letter = thread ? nt_letter_create(NT_LETTER_THREAD, NULL, 0) : NULL;
    if (letter)
        letter->thread = thread;
    nt_mailbox_post(letter);
}

/** After pthread_exit() in main, a process lives as long as any thread. So the collector must end too. */
static void count_down_threads(void)
{
    if (atomic_fetch_sub(&session.threads, 1) == 1 && nt_session_is_live()) {
        nt_session_end(NT_ENDING_EXIT, NULL);
        pthread_join(session.collector, NULL);
    }
}

static void on_thread_end(void *unused)
{
    (void)unused;
    excluded = true;
    if (nt_self) {
        nt_thread_retire_caller();
        count_down_threads();
    }
}

static void enrol_caller(void)
{
    atomic_fetch_add(&session.threads, 1);
    pthread_setspecific(session.thread_end, nt_self);
    introduce(nt_self);
}

static void on_fork_in_child(void)
{
    atomic_store(&nt_current_placement_hooks, NULL);
    atomic_store(&nt_process.stage, NT_STAGE_OVER);
    nt_self = NULL;
    nt_private_heap_reset(); /* The wrappers of OpenMP and MPI still allocate, to forward their calls. */
}

static void stand_aside(void)
{
    /* No traced rank will speak, if there is none, or if the one that would is this, on a host not chosen. */
    if (session.setup.job.rank == NT_MAX(session.setup.chosen.first, 0))
        NT_VEC_EACH (warning, &session.setup.warnings)
            nt_say("%s", *warning);
    if (session.setup.chosen.first < 0 && session.setup.job.rank == 0)
        nt_say("NUMATRACE_RANKS=%s names no rank of this job, so nothing is traced",
               session.setup.settings.ranks);
    atomic_store(&nt_process.stage, NT_STAGE_OVER);
}

static bool begin_tracing(struct nt_error *error)
{
    const char *sanitizer = nt_sanitizer_in_conflict();
    if (sanitizer)
        return nt_fail(error, "%s would report our doings as errors; trace a build without it", sanitizer);
    if (!nt_self)
        nt_thread_adopt_caller();
    /* What we allocate on the way is not the program's. */
    struct nt_thread *self = nt_self;
    nt_self = NULL;
    if (!self || !nt_setup_gather(&session.setup) ||
        pthread_key_create(&session.thread_end, on_thread_end) != 0 ||
        pthread_atfork(NULL, NULL, on_fork_in_child) != 0)
        return nt_fail(error, "out of memory");
    if (!nt_chosen_ranks_include(&session.setup.chosen, &session.setup.settings, session.setup.job.rank)) {
        stand_aside();
        return true;
    }
    nt_countdown = 0;
    nt_self = self;
    enrol_caller();
    introduce(nt_allocations_create_shared_ring());
    atomic_store(&nt_process.stage, NT_STAGE_RECORDING);
    excluded = true; /* So that the collector, if its creation comes through our interposer, is too. */
    const bool started = nt_isolation_start_thread(&session.setup, nt_collector_run, &session.setup,
                                                   &session.collector, error);
    excluded = false;
    if (started)
        nt_mailbox_await_round(PATIENCE_AT_START, NULL);
    return started;
}

/** With @p insist, a process that goes by the name of a shell or launcher is traced all the same. */
static bool start(bool insist)
{
    if (stage() == NT_STAGE_EARLY || (insist && stage() == NT_STAGE_DORMANT)) {
        const int program_errno = errno;
        pthread_mutex_lock(&session.lock);
        if (!session.setup.program)
            session.setup.program = nt_setup_find_program();
        struct nt_error error = {"out of memory"};
        if (stage() == NT_STAGE_RECORDING || stage() == NT_STAGE_OVER) {
            /* Another thread was first. */
        } else if (session.setup.program && !insist &&
                   nt_job_is_bystander(nt_path_base(session.setup.program))) {
            atomic_store(&nt_process.stage, NT_STAGE_DORMANT);
        } else if (!session.setup.program || !begin_tracing(&error)) {
            atomic_store(&nt_process.stage, NT_STAGE_OVER);
            nt_say("%s. The program runs untraced", error.message);
        }
        pthread_mutex_unlock(&session.lock);
        errno = program_errno;
    }
    return stage() == NT_STAGE_RECORDING;
}

bool nt_session_start(void)
{
    return start(false);
}

void nt_session_end(enum nt_ending ending, void (*progress)(void))
{
    static struct nt_letter last = {.kind = NT_LETTER_END};
    if (getpid() != session.setup.pid || (stage() != NT_STAGE_RECORDING && !atomic_load(&session.ending)))
        return;
    if (nt_private_heap_is_interrupted()) /* The collector would wait for us. */
        return;
    if (!atomic_exchange(&session.ending, true)) {
        last.numbers[0] = (int32_t)ending;
        nt_mailbox_post(&last);
    }
    /* A second thread that exits meanwhile waits too, or it would cut the journal short. */
    nt_mailbox_await_round(nt_part_patience(&session.setup), progress);
}

__attribute__((constructor)) static void on_load(void)
{
    /* libnuma's constructor leaves errno set, and a program may rely on its being zero at the start. */
    start(false);
    if (session.setup.preloaded)
        errno = 0;
}

bool nt_session_expect_thread(void)
{
    if (excluded || !nt_session_start() || (nt_self && nt_thread_is_starting_mpi(nt_self)))
        return false;
    atomic_fetch_add(&session.threads, 1);
    return true;
}

void nt_session_thread_arrived(void)
{
    nt_event_thread_begin();
    count_down_threads();
}

void nt_session_thread_failed(void)
{
    count_down_threads();
}

void nt_session_exclude_thread(void)
{
    excluded = true;
}

/* events.h */

bool nt_event_tracing(void)
{
    return stage() != NT_STAGE_OVER;
}

void nt_event_warn(const char *format, ...)
{
    const int program_errno = errno;
    struct nt_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    if (start(false)) {
        nt_mailbox_post(nt_letter_create(NT_LETTER_WARNING, warning.message, 0));
        nt_mailbox_ring();
    }
    errno = program_errno;
}

const char *nt_event_library_directory(void)
{
    start(true);
    return session.setup.library_directory;
}

void nt_event_thread_begin(void)
{
    if (nt_self || excluded || stage() != NT_STAGE_RECORDING)
        return;
    const int program_errno = errno;
    nt_thread_adopt_caller();
    excluded = !nt_self;
    if (nt_self) {
        enrol_caller();
        /* A new thread's first touches matter most, so it waits for its samplers, unless very many come. */
        pthread_mutex_lock(&session.lock);
        const uint64_t debt = nt_allowance_spend(&session.awaited_threads, nt_now(),
                                                 AWAITED_THREADS_PER_SECOND, AWAITED_THREAD_BURST);
        pthread_mutex_unlock(&session.lock);
        if (debt < AWAITED_THREAD_BURST)
            nt_mailbox_await_round(PATIENCE_OF_THREAD, NULL);
        else
            nt_mailbox_ring();
    }
    errno = program_errno;
}

/** A process that uses OpenMP or MPI is worth a journal, however briefly it runs. */
static void ask_for_journal(void)
{
    if (atomic_load_explicit(&session.journal_asked, memory_order_relaxed) || !start(true) ||
        atomic_exchange(&session.journal_asked, true))
        return;
    nt_mailbox_post(nt_letter_create(NT_LETTER_JOURNAL, NULL, 0));
    nt_mailbox_await_round(PATIENCE_AT_START, NULL);
}

void nt_event_openmp_started(void)
{
    ask_for_journal();
}

static void tell_placement_of_mpi(bool done)
{
    const struct nt_placement_hooks *hooks = nt_placement_hooks();
    if (hooks)
        hooks->mpi_starts(done);
}

void nt_event_mpi_starting(void)
{
    tell_placement_of_mpi(false);
    ask_for_journal();
    nt_event_thread_begin();
    if (nt_self) {
        atomic_store(&nt_self->starting_mpi_from, nt_now());
        atomic_store(&nt_self->starting_mpi_until, UINT64_MAX);
    }
}

void nt_event_mpi_started(int rank, int ranks, const char *library)
{
    tell_placement_of_mpi(true);
    if (nt_self) {
        atomic_store(&nt_self->starting_mpi_until, nt_now());
        nt_countdown = nt_self->allocations.interval = 0;
    }
    struct nt_letter *letter =
        rank >= 0 && nt_session_is_live() ? nt_letter_create(NT_LETTER_RANK, library, 0) : NULL;
    if (!letter)
        return;
    letter->numbers[0] = rank;
    letter->numbers[1] = ranks;
    atomic_store(&session.mpi_running, true);
    nt_mailbox_post(letter);
    nt_mailbox_await_round(PATIENCE_AT_START, NULL);
}

void nt_event_mpi_finalize(void (*progress)(void))
{
    nt_session_end(NT_ENDING_MPI_FINALIZE, progress);
}

void nt_event_mpi_abort(void)
{
    nt_session_end(NT_ENDING_MPI_ABORT, NULL);
}
