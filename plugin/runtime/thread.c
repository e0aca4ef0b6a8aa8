#include "runtime/thread.h"

#include "decode/unwind.h"
#include "runtime/private_heap.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Even without a limit, nothing else is mapped this close below the main stack. */
#define LARGEST_MAIN_STACK (UINT64_C(64) << 30)

extern void *__libc_stack_end;

struct nt_process_state nt_process;
NT_THREAD_LOCAL struct nt_thread *nt_self;
NT_THREAD_LOCAL int64_t nt_countdown;

struct nt_thread *nt_thread_create(void)
{
    struct nt_thread *thread = nt_private_pages_map(sizeof *thread);
    if (thread)
        nt_ring_init(&thread->ring, thread->ring_bytes, NT_THREAD_RING_SIZE);
    return thread;
}

void nt_thread_destroy(struct nt_thread *thread)
{
    nt_unwinder_destroy(thread->allocations.unwinder);
    nt_private_pages_unmap(thread, sizeof *thread);
}

static void find_stack(struct nt_sampled_thread *identity)
{
    /* For the main thread, pthread_getattr_np() would use stdio, and we may be within malloc. */
    struct rlimit limit;
    pthread_attr_t attributes;
    if (identity->tid == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        identity->stack_high = (uintptr_t)__libc_stack_end;
        identity->stack_low = identity->stack_high - NT_MIN(limit.rlim_cur, LARGEST_MAIN_STACK);
    } else if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
            identity->stack_low = (uintptr_t)low;
            identity->stack_high = identity->stack_low + size;
        }
        pthread_attr_destroy(&attributes);
    }
}

void nt_thread_adopt_caller(void)
{
    struct nt_thread *thread = nt_thread_create();
    if (!thread)
        return;
    thread->identity.tid = (pid_t)syscall(SYS_gettid);
    thread->identity.fs_base = (uintptr_t)pthread_self();
    find_stack(&thread->identity);
    struct nt_event begin = {.kind = NT_EVENT_THREAD_BEGIN, .time = nt_now()};
    nt_thread_write(thread, &begin, sizeof begin, NT_SPARE_NOTHING);
    nt_countdown = 0;
    nt_self = thread;
}

void nt_thread_retire_caller(void)
{
    struct nt_thread *thread = nt_self;
    nt_self = NULL;
    for (size_t i = 0; thread->has_counts && i < NT_COUNTED_TYPES; i++)
        if (thread->counts[i].borrower)
            *thread->counts[i].borrower = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store(&thread->ended, true);
    struct nt_event *end = nt_ring_reserve(&thread->ring, sizeof *end, NT_SPARE_NOTHING);
    if (end) {
        *end = (struct nt_event){.kind = NT_EVENT_THREAD_END, .size = sizeof *end, .time = nt_now()};
        nt_ring_commit(&thread->ring, sizeof *end);
    }
}
