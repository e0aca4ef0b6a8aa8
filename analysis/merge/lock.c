#include "merge/lock.h"

#include "base/clock.h"
#include "base/memory.h"
#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its target is the holder's boot id. */
#define LOCK_LINK "lock"

struct nt_lock {
    int directory;
    sem_t released;
    pthread_t heart;
    bool beating;
};

static void *beat(void *argument)
{
    struct nt_lock *lock = argument;
    for (;;) {
        const struct timespec next =
            nt_timespec(nt_clock_read(CLOCK_REALTIME) + NT_HEARTBEAT_SECONDS * NT_SECOND);
        if (sem_timedwait(&lock->released, &next) == 0)
            return NULL;
        utimensat(lock->directory, LOCK_LINK, NULL, AT_SYMLINK_NOFOLLOW);
    }
}

static bool holder_is_dead(int directory, const char *boot, bool have_flock)
{
    char holder[NT_BOOT_ID_SIZE] = "";
    struct stat status;
    if (readlinkat(directory, LOCK_LINK, holder, sizeof holder - 1) < 0 && errno != EINVAL)
        return false;
    return (have_flock && strcmp(holder, boot) == 0) ||
           (fstatat(directory, LOCK_LINK, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            time(NULL) - status.st_mtime > NT_SILENCE_SECONDS);
}

/** 0, or an error number. */
static int claim(int directory)
{
    const bool have_flock = flock(directory, LOCK_EX | LOCK_NB) == 0;
    if (!have_flock && errno == EWOULDBLOCK)
        return EEXIST;
    char boot[NT_BOOT_ID_SIZE];
    const bool know_boot = nt_boot_id(boot);
    if (holder_is_dead(directory, boot, have_flock && know_boot) && unlinkat(directory, LOCK_LINK, 0) != 0)
        return errno;
    return symlinkat(boot, directory, LOCK_LINK) == 0 ? 0 : errno;
}

bool nt_lock_try(const char *journals, struct nt_lock **lock, struct nt_error *error)
{
    *lock = NULL;
    const int directory = open(journals, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int refusal = directory < 0 ? errno : claim(directory);
    if (refusal != 0) {
        if (directory >= 0)
            close(directory);
        return refusal == EEXIST || refusal == ENOENT || refusal == ESTALE ||
               nt_fail(error, "cannot write in %s: %s; mend that, or merge a copy of the run's directory",
                       journals, strerror(refusal));
    }
    struct nt_lock *held = *lock = nt_alloc(1, sizeof *held);
    held->directory = directory;
    sem_init(&held->released, 0, 0);
    held->beating = pthread_create(&held->heart, NULL, beat, held) == 0;
    return true;
}

void nt_lock_release(struct nt_lock *lock)
{
    sem_post(&lock->released);
    if (lock->beating)
        pthread_join(lock->heart, NULL);
    sem_destroy(&lock->released);
    unlinkat(lock->directory, LOCK_LINK, 0);
    close(lock->directory);
    nt_free(lock);
}
