/* Exits with other threads about. They run on while the tool ends its trace, which takes a while. */
#include "work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic long exiting_thread;

static void tell_of_archive(void)
{
    printf("the trace %s\n", access("out/traces.otf2", F_OK) == 0 ? "is over" : "goes on");
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static pthread_t start(void *(*body)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    CHECK(atexit(tell_of_archive) == 0 && pthread_create(&thread, attributes, body, NULL) == 0);
    return thread;
}

static void may_still_join(void)
{
    start(idle, NULL);
}

static void detaches_and_returns(void)
{
    CHECK(pthread_detach(start(idle, NULL)) == 0);
}

static void starts_detached_and_exits(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    start(idle, &attributes);
    exit(0);
}

static void *call_exit(void *unused)
{
    (void)unused;
    exit(0);
}

static void exits_on_another_thread(void)
{
    start(call_exit, NULL);
    idle(NULL);
}

static void *give_up(void *unused)
{
    (void)unused;
    exiting_thread = syscall(SYS_gettid);
    _exit(3);
}

static char state_of(long thread)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strrchr(text, ')')[2];
}

static void exits_second(void)
{
    start(give_up, NULL);
    while (!exiting_thread || state_of(exiting_thread) != 'S')
        usleep(1000);
    usleep(10000);
    _exit(0);
}

static void replaces_stdout(void)
{
    stdout = fopen("/dev/null", "w");
    CHECK(stdout && fclose(stdout) == 0);
    stdout = NULL;
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(may_still_join),
                                             CASE(detaches_and_returns),
                                             CASE(starts_detached_and_exits),
                                             CASE(exits_on_another_thread),
                                             CASE(exits_second),
                                             CASE(replaces_stdout),
                                             {0}};
    return run_case(cases, argc, argv);
}
