/* Things that programs do, and that a tool in their process could disturb. Each case prints what it sees. */
#include "work.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <numaif.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static int errno_at_start;
static char **words;
static volatile sig_atomic_t caught[NSIG];
static char data[1 << 20];

static void work(void)
{
    sweep(data, sizeof data, 0.15);
}

static void count_signal(int number)
{
    caught[number]++;
}

static void print_descriptors(void)
{
    DIR *list = opendir("/proc/self/fd");
    CHECK(list);
    for (const struct dirent *entry; (entry = readdir(list));)
        printf("%s ", entry->d_name);
    closedir(list);
}

static void looks_at_itself(void)
{
    errno = EDOM;
    for (size_t size = 16; size < (64 << 20); size *= 2) {
        void *volatile block = malloc(size);
        free(block);
    }
    work();
    printf("errno %d, then %d; dlerror %d\n", errno_at_start, errno, dlerror() != NULL);
    print_descriptors();
    cpu_set_t cpus;
    sigset_t blocked;
    int policy = -1;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
    get_mempolicy(&policy, NULL, 0, NULL, 0);
    printf("\n%d CPUs, policy %d, children %d\n", CPU_COUNT(&cpus), policy,
           waitpid(-1, NULL, WNOHANG | __WALL));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d%d ", sigismember(&blocked, number), action.sa_handler != SIG_DFL);
    }
}

static void report_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        if (caught[number])
            printf("caught %d\n", number);
}

static void handles_every_signal(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL) == 0);
    work();
    report_signals();
}

static void blocks_every_signal(void)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    work();
    CHECK(kill(getpid(), SIGUSR1) == 0);
    for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;)
        printf("pending %d\n", number);
}

static void changes_its_user(void)
{
    work();
    printf("%d\n", setuid(getuid()));
}

static void sleeps_and_polls(void)
{
    int interrupted = 0;
    for (int round = 0; round < 100; round++) {
        sweep(data, sizeof data, 0.002);
        interrupted += nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL) != 0;
        interrupted += poll(NULL, 0, 1) != 0;
        interrupted += select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 200}) != 0;
    }
    printf("%d interrupted\n", interrupted);
}

static void closes_everything(void)
{
    work();
    for (int descriptor = STDERR_FILENO; descriptor < 2000; descriptor++)
        close(descriptor);
    const int file = open("own file", O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int descriptor = file + 1; descriptor < 1000; descriptor++)
        dup2(file, descriptor);
    CHECK(chdir("/") == 0);
    work();
    nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    struct stat status;
    CHECK(fstat(file, &status) == 0);
    printf("descriptor %d has %ld bytes\n", file, (long)status.st_size);
}

/** As a sandbox does. poll() then refuses even the descriptors that are open. */
static void forbids_descriptors(void)
{
    work();
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    const clock_t before = clock();
    usleep(600000);
    const clock_t used = clock() - before;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    printf("the process was %s while it slept\n", used < CLOCKS_PER_SEC / 10 ? "idle" : "busy");
}

static void has_children(void)
{
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, NULL);
    work();
    report_signals();
    fflush(stdout);
    for (int round = 0; round < 20; round++) {
        const pid_t child = fork();
        if (child == 0) {
            void *volatile block = malloc(1 << 20);
            free(block);
            if (round % 2)
                exit(3);
            execlp("true", "true", (char *)NULL);
        }
        int status;
        CHECK(wait(&status) == child && WEXITSTATUS(status) == (round % 2 ? 3 : 0));
    }
    char line[64] = "";
    FILE *pipe = popen("ls /proc/self/fd | wc -l", "r"); // NOLINT(cert-env33-c)
    CHECK(pipe && fgets(line, sizeof line, pipe) && pclose(pipe) == 0);
    printf("%s%d, %d\n", line, WEXITSTATUS(system("exit 5")), (int)wait(NULL)); // NOLINT(cert-env33-c)
}

static void fails_to_exec(void)
{
    printf("%d %d\n", execlp("no such program", "x", (char *)NULL), execl("/", "x", (char *)NULL));
    work();
}

static void works_then_execs(void)
{
    work();
    execle("/bin/sh", "sh", "-c", "echo $0 $WORD", "zero", (char *)NULL, (char *[]){"WORD=one", NULL});
}

static void only_execs(void)
{
    execv(words[0], (char *[]){words[0], "fails_to_exec", NULL});
}

static void exits_at_once(void)
{
    work();
    printf("never flushed");
    _exit(0);
}

static void exits_quickly(void)
{
    CHECK(at_quick_exit(work) == 0);
    quick_exit(0);
}

static void becomes_a_daemon(void)
{
    work();
    CHECK(daemon(1, 1) == 0);
    printf("in the background\n");
}

static void *outlive_main(void *unused)
{
    work();
    printf("the last thread ends\n");
    return unused;
}

static void ends_main_first(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static int work_and_answer(void *unused)
{
    (void)unused;
    work();
    return -7;
}

static void uses_c11_threads(void)
{
    thrd_t thread;
    int answer = 0;
    CHECK(thrd_create(&thread, work_and_answer, NULL) == thrd_success);
    CHECK(thrd_join(thread, &answer) == thrd_success && answer == -7);
}

static void *wait_for_cancellation(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void cancels_threads(void)
{
    for (int round = 0; round < 50; round++) {
        pthread_t thread;
        void *result = NULL;
        CHECK(pthread_create(&thread, NULL, wait_for_cancellation, NULL) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
              result == PTHREAD_CANCELED);
    }
    work();
}

static int wait_for_allocator(struct dl_phdr_info *module, size_t size, void *barrier)
{
    (void)module, (void)size;
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return 1;
}

static void *list_modules(void *barrier)
{
    dl_iterate_phdr(wait_for_allocator, barrier);
    return NULL;
}

static void allocates_while_the_loader_is_locked(void)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    pthread_t thread;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, list_modules, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    void *volatile block = malloc(1 << 20);
    pthread_barrier_wait(&barrier);
    free(block);
    pthread_join(thread, NULL);
#endif
    work();
}

static void loads_in_a_loop(void)
{
    for (int round = 0; round < 300; round++) {
        void *library = dlopen("libm.so.6", RTLD_NOW);
        CHECK(library);
        volatile double sum = 0;
        double (*sine)(double) = (double (*)(double))dlsym(library, "sin");
        for (int i = 0; i < 20000; i++)
            sum += sine(i);
        CHECK(dlclose(library) == 0);
    }
    work();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(looks_at_itself),
                                             CASE(handles_every_signal),
                                             CASE(blocks_every_signal),
                                             CASE(changes_its_user),
                                             CASE(sleeps_and_polls),
                                             CASE(closes_everything),
                                             CASE(forbids_descriptors),
                                             CASE(has_children),
                                             CASE(fails_to_exec),
                                             CASE(works_then_execs),
                                             CASE(only_execs),
                                             CASE(exits_at_once),
                                             CASE(ends_main_first),
                                             CASE(cancels_threads),
                                             CASE(loads_in_a_loop),
                                             CASE(uses_c11_threads),
                                             CASE(exits_quickly),
                                             CASE(becomes_a_daemon),
                                             CASE(allocates_while_the_loader_is_locked),
                                             {0}};
    errno_at_start = errno;
    words = argv;
    return run_case(cases, argc, argv);
}
