/* Faults on every kind of memory, in a thread and in a child too, for perf to record. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define PAGES 64

char zeroed_table[PAGES * PAGE] __attribute__((aligned(PAGE)));
char filled_table[PAGES * PAGE] __attribute__((aligned(PAGE))) = {1};
char childs_table[PAGES * PAGE] __attribute__((aligned(PAGE)));

__attribute__((noinline)) void touch(volatile char *bytes, int pages)
{
    for (int page = 0; page < pages; page++)
        bytes[page * PAGE] = 1; /* the touch */
}

__attribute__((noinline)) void *use_stack(void *unused)
{
    char frame[PAGE * PAGES * 2];
    touch(frame, 2 * PAGES);
    return unused;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    touch(zeroed_table, PAGES);
    touch(filled_table, PAGES);
    touch(malloc(300 * PAGE), 300);
    touch(malloc(500 * PAGE), 500);
    touch(malloc(20 * PAGE), 20);
    const int file = open("mapped, file", O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, PAGES * PAGE) != 0)
        return 1;
    touch(mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0), PAGES);
    use_stack(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, use_stack, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        touch(childs_table, PAGES);
        _exit(0);
    }
    return wait(NULL) < 0;
}
