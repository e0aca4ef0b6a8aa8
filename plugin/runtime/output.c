#include "runtime/output.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "format/journal.h"
#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NAME_PREFIX "numatrace-"
enum {
    MOST_NAMES = 100000,
    LOCK_ATTEMPTS = 200,
    LONGEST_PROGRAM_NAME = 40,
    COPY_SIZE = 256 << 10,
    KEY_SIZE = 17,
    TAG_LENGTH = 8
};

/** Formats a path. One that is too long comes out empty, and so fails wherever it is used. */
NT_PRINTF(2, 3) static const char *path_of(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path, PATH_MAX, format, arguments) >= PATH_MAX)
        *path = '\0';
    va_end(arguments);
    return path;
}

static const char *part_path(const struct nt_output *output, const char *suffix, char path[PATH_MAX])
{
    return path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/%s%s", output->directory, output->part, suffix);
}

static const char *journal_path(const struct nt_output *output, char path[PATH_MAX])
{
    return part_path(output, NT_JOURNAL_SUFFIX, path);
}

static const char *local_path(const struct nt_output *output, char path[PATH_MAX])
{
    return path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/%s" NT_JOURNAL_SUFFIX, output->local, output->part);
}

struct name_search {
    const char *suffix;
    char found[NAME_MAX + 1];
};

static bool pass_unless_default_name(void *context, const char *name)
{
    struct name_search *search = context;
    if (nt_text_starts_with(name, NAME_PREFIX) && nt_text_ends_with(name, search->suffix))
        snprintf(search->found, sizeof search->found, "%s", name);
    return !*search->found;
}

/** Looks in @p parent for a default name with this job's @p suffix. */
static bool find_default_name(const char *parent, const char *suffix, char found[PATH_MAX])
{
    struct name_search search = {.suffix = suffix};
    nt_file_list_directory(parent, pass_unless_default_name, &search);
    if (*search.found)
        path_of(found, "%s/%s", parent, search.found);
    return *search.found;
}

/** The ranks of a job may run different programs, so the first to come names the directory for all. */
static void choose_default_name(const struct nt_setup *setup, const char *key, char name[PATH_MAX])
{
    char program[NT_HOST_NAME_SIZE], suffix[1 + KEY_SIZE], lock[PATH_MAX];
    nt_host_file_name(nt_path_base(setup->program), program);
    snprintf(suffix, sizeof suffix, "-%.*s", TAG_LENGTH, key);
    path_of(name, "%s/" NAME_PREFIX "%.*s%s", setup->working_directory, LONGEST_PROGRAM_NAME, program,
            suffix);
    path_of(lock, "%s/.numatrace%s", setup->working_directory, suffix);
    for (int attempt = 0; access(name, F_OK) != 0 && attempt < LOCK_ATTEMPTS; attempt++) {
        if (mkdir(lock, 0700) == 0) {
            if (!find_default_name(setup->working_directory, suffix, name))
                mkdir(name, 0777);
            rmdir(lock);
        } else if (errno == EEXIST) {
            const struct timespec nap = nt_timespec(10 * NT_MILLISECOND);
            nanosleep(&nap, NULL);
            if (!find_default_name(setup->working_directory, suffix, name))
                continue;
        }
        return;
    }
}

static void choose_name(const struct nt_setup *setup, const char *key, char name[PATH_MAX])
{
    const char *wanted = setup->settings.output;
    if (!wanted)
        choose_default_name(setup, key, name);
    else if (*wanted == '/')
        path_of(name, "%s", wanted);
    else
        path_of(name, "%s/%s", setup->working_directory, wanted);
    for (size_t length = strlen(name);
         length > 1 && (name[length - 1] == '/' || nt_text_ends_with(name, "/."));)
        name[--length] = '\0';
}

enum holder {
    NOBODY,
    THIS_JOB,
    ANOTHER_RUN
};

static enum holder holder_of(const char *directory, const char *key)
{
    char path[PATH_MAX], held[KEY_SIZE + 1];
    /* The archive comes first, since this job's own may appear at any moment, but only after its key. */
    const bool has_archive = access(path_of(path, "%s/" NT_ANCHOR_FILE, directory), F_OK) == 0 ||
                             access(path_of(path, "%s/" NT_ARCHIVE_NAME, directory), F_OK) == 0;
    path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/" NT_JOB_FILE, directory);
    const ssize_t length = readlink(path, held, sizeof held - 1);
    if (length < 0)
        return has_archive || errno == EINVAL ||
                       access(path_of(path, "%s/" NT_ANCHOR_FILE, directory), F_OK) == 0
                   ? ANOTHER_RUN
                   : NOBODY;
    held[length] = '\0';
    return strcmp(held, key) == 0 ? THIS_JOB : ANOTHER_RUN;
}

/** Moves the descriptor up, away from the numbers that the program is about to get. */
static int move_aside(int descriptor)
{
    enum {
        HIGH_NUMBER = 900
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const int moved =
        fcntl(descriptor, F_DUPFD_CLOEXEC, (int)NT_MIN(limit.rlim_cur / 8 * 7, (rlim_t)HIGH_NUMBER));
    if (moved < 0)
        return descriptor;
    close(descriptor);
    return moved;
}

static bool open_journal(struct nt_output *output, int flags)
{
    char path[PATH_MAX];
    output->descriptor = open(journal_path(output, path), O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    if (output->descriptor < 0)
        return false;
    if (output->exposed)
        output->descriptor = move_aside(output->descriptor);
    /* A merge that tests the lock holds it for an instant. */
    for (int attempt = 0;
         flock(output->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && attempt < LOCK_ATTEMPTS;
         attempt++)
        nanosleep(&(struct timespec){.tv_nsec = (long)NT_MILLISECOND}, NULL);
    struct stat status = {0};
    fstat(output->descriptor, &status);
    output->device = status.st_dev;
    output->inode = status.st_ino;
    return true;
}

/** Tries `output->directory`. False, with errno EEXIST if another run has it, or with the cause. */
static bool join(struct nt_output *output, const char *key)
{
    char path[PATH_MAX];
    enum holder holder = holder_of(output->directory, key);
    if (holder == NOBODY) {
        if (!nt_file_make_directories(path_of(path, "%s/" NT_JOURNAL_DIRECTORY, output->directory)))
            return false;
        path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/" NT_JOB_FILE, output->directory);
        if (symlink(key, path) != 0 && errno != EEXIST)
            return false;
        holder = holder_of(output->directory, key);
    }
    if (holder == THIS_JOB) {
        if (!open_journal(output, O_CREAT | O_EXCL) && errno != ENOENT)
            return false;
        if (output->descriptor >= 0 && holder_of(output->directory, key) == THIS_JOB)
            return true;
        nt_output_close(output, true);
    }
    errno = EEXIST;
    return false;
}

bool nt_output_open(struct nt_output *output, const struct nt_setup *setup, const char *host, bool exposed,
                    struct nt_error *error)
{
    *output = (struct nt_output){.descriptor = -1, .exposed = exposed};
    char key[KEY_SIZE], name[PATH_MAX], host_name[NT_HOST_NAME_SIZE], boot[NT_BOOT_ID_SIZE];
    snprintf(key, sizeof key, "%016lx", setup->job.key);
    nt_host_file_name(host, host_name);
    nt_boot_id(boot);
    snprintf(output->part, sizeof output->part, "%s.%.*s.%d.%lx", host_name, NT_BOOT_PREFIX_LENGTH, boot,
             setup->pid, nt_now());
    choose_name(setup, key, name);
    errno = ENAMETOOLONG;
    for (int number = 1; *name && number <= MOST_NAMES; number++) {
        output->moved = number > 1;
        path_of(output->directory, output->moved ? "%s-%d" : "%s", name, number);
        if (join(output, key))
            return true;
        if (errno != EEXIST)
            break;
    }
    return nt_fail(
        error, "cannot write a trace to %.700s: %s; set NUMATRACE_OUTPUT to a directory that you can write",
        *name ? output->directory : "the output directory", strerror(errno));
}

static bool is_still_ours(const struct nt_output *output)
{
    struct stat status;
    return !output->exposed || (fstat(output->descriptor, &status) == 0 && status.st_dev == output->device &&
                                status.st_ino == output->inode);
}

static bool write_shared(struct nt_output *output, const void *bytes, size_t size, struct nt_error *error)
{
    if ((is_still_ours(output) || open_journal(output, 0)) &&
        nt_file_write_all(output->descriptor, bytes, size)) {
        if (size == 0)
            futimens(output->descriptor, NULL);
        return true;
    }
    return nt_fail(error,
                   "cannot write to the journal in %.700s: %s; make room there, or set NUMATRACE_MAX_SIZE",
                   output->directory, strerror(errno));
}

/** It is opened each time, which is cheap on a local disk, so that there is no second descriptor to guard. */
static bool write_local(const struct nt_output *output, int flags, const void *bytes, size_t size,
                        struct nt_error *error)
{
    char path[PATH_MAX];
    return nt_file_put(local_path(output, path), O_APPEND | flags, bytes, size) ||
           nt_fail(error, "cannot write a journal in %.700s: %s; see NUMATRACE_JOURNAL_DIR", output->local,
                   strerror(errno));
}

bool nt_output_write(struct nt_output *output, const void *bytes, size_t size, struct nt_error *error)
{
    if (!*output->local)
        return write_shared(output, bytes, size, error);
    if (nt_now() - output->touched_at >= (NT_HEARTBEAT_SECONDS - 1) * NT_SECOND) {
        output->touched_at = nt_now();
        write_shared(output, NULL, 0, NULL);
    }
    return write_local(output, 0, bytes, size, error);
}

/** The directories go with the host's last journal. */
static void remove_local(struct nt_output *output)
{
    char path[PATH_MAX];
    unlink(local_path(output, path));
    rmdir(path_of(path, "%s/" NT_JOURNAL_DIRECTORY, output->local));
    rmdir(output->local);
    *output->local = '\0';
}

bool nt_output_divert(struct nt_output *output, const struct nt_setup *setup, const void *bytes, size_t size,
                      uint32_t strings, struct nt_error *error)
{
    const char *wanted = setup->settings.journal_directory;
    char path[PATH_MAX];
    path_of(output->local, "%s%s%s/" NAME_PREFIX "%016lx", *wanted == '/' ? "" : setup->working_directory,
            *wanted == '/' ? "" : "/", wanted, setup->job.key);
    struct nt_journal_buffer sign = {0};
    const bool diverted =
        ((*output->local &&
          nt_file_make_directories(path_of(path, "%s/" NT_JOURNAL_DIRECTORY, output->local))) ||
         nt_fail(error, "cannot create a directory in %.700s: %s", wanted, strerror(errno))) &&
        write_local(output, O_CREAT | O_EXCL, bytes, size, error);
    if (!diverted && *output->local)
        remove_local(output);
    if (diverted && nt_journal_append_string(&sign, strings + 1, output->local) &&
        NT_JOURNAL_APPEND(&sign, NT_RECORD_ELSEWHERE, strings + 1, &(struct nt_note_record){0}))
        write_shared(output, sign.bytes.items, sign.bytes.count, NULL);
    NT_VEC_FREE(&sign.bytes);
    output->shared_size = size;
    return diverted;
}

bool nt_output_bring_home(struct nt_output *output, struct nt_error *error)
{
    if (!*output->local)
        return true;
    char path[PATH_MAX], *bytes = nt_alloc(COPY_SIZE, 1);
    const int local = open(local_path(output, path), O_RDONLY | O_CLOEXEC);
    bool copied =
        bytes && local >= 0 && truncate(journal_path(output, path), (off_t)output->shared_size) == 0;
    ssize_t got = 1;
    for (off_t at = (off_t)output->shared_size; copied && got > 0; at += got)
        copied =
            (got = pread(local, bytes, COPY_SIZE, at)) >= 0 && write_shared(output, bytes, (size_t)got, NULL);
    copied = copied && fdatasync(output->descriptor) == 0;
    if (copied)
        remove_local(output);
    else
        nt_error_set(error, "cannot move the journal from %.400s (%s); copy what is there into %.400s",
                     output->local, strerror(errno), output->directory);
    if (local >= 0)
        close(local);
    nt_free(bytes);
    return copied;
}

void nt_output_replace_digest(const struct nt_output *output, const void *bytes, size_t size)
{
    char fresh[PATH_MAX], path[PATH_MAX];
    if (!nt_file_put(part_path(output, NT_NEW_DIGEST_SUFFIX, fresh), O_CREAT | O_TRUNC, bytes, size) ||
        rename(fresh, part_path(output, NT_DIGEST_SUFFIX, path)) != 0)
        unlink(fresh);
}

uint64_t nt_output_free_space(const struct nt_output *output)
{
    struct statvfs status;
    return fstatvfs(output->descriptor, &status) == 0 && status.f_blocks > 0
               ? status.f_bavail * status.f_frsize
               : UINT64_MAX;
}

bool nt_output_claim_topology(const struct nt_output *output, const char *host)
{
    char path[PATH_MAX], host_name[NT_HOST_NAME_SIZE];
    nt_host_file_name(host, host_name);
    return symlink(output->part, path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/%s" NT_TOPOLOGY_CLAIM_SUFFIX,
                                         output->directory, host_name)) == 0;
}

bool nt_output_claim_closing(const struct nt_output *output)
{
    char path[PATH_MAX];
    return access(path_of(path, "%s/" NT_ANCHOR_FILE, output->directory), F_OK) != 0 &&
           symlink(output->part,
                   path_of(path, "%s/" NT_JOURNAL_DIRECTORY "/" NT_CLOSING_FILE, output->directory)) == 0;
}

void nt_output_close(struct nt_output *output, bool discard)
{
    char path[PATH_MAX];
    if (output->descriptor < 0)
        return;
    if (discard) {
        unlink(part_path(output, NT_DIGEST_SUFFIX, path));
        unlink(journal_path(output, path));
    }
    if (discard && *output->local)
        remove_local(output);
    if (is_still_ours(output))
        close(output->descriptor);
    output->descriptor = -1;
}
