#include "base/file.h"

#include "base/vec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

bool nt_file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            done += (size_t)written;
    }
    return true;
}

char *nt_file_read(const char *path, size_t limit, size_t *size)
{
    enum {
        LEAST_READ = 4000
    };
    /* O_NONBLOCK: a FIFO in place of the file must not hang us. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    NT_VEC(char) text = {0};
    int failure = 0;
    for (ssize_t got = 1; got != 0 && !failure;) {
        if (!NT_VEC_RESERVE(&text, text.count + LEAST_READ)) {
            failure = ENOMEM;
            break;
        }
        got = read(fd, text.items + text.count, text.capacity - text.count - 1);
        if (got < 0 && errno != EINTR)
            failure = errno;
        if (got > 0 && (text.count += (size_t)got) > limit)
            failure = EFBIG;
    }
    close(fd);
    if (failure) {
        NT_VEC_FREE(&text);
        errno = failure;
        return NULL;
    }
    text.items[text.count] = '\0';
    if (size)
        *size = text.count;
    return text.items;
}

bool nt_file_put(const char *path, int flags, const void *bytes, size_t size)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return false;
    const bool written = nt_file_write_all(fd, bytes, size);
    return close(fd) == 0 && written;
}

bool nt_file_read_number(const char *path, long *number)
{
    char *text = nt_file_read(path, 32, NULL), *end = text;
    if (text)
        *number = strtol(text, &end, 10);
    const bool found = end != text;
    nt_free(text);
    return found;
}

bool nt_file_list_directory(const char *path, bool (*visit)(void *context, const char *name), void *context)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    _Alignas(struct dirent64) char entries[16384];
    bool going = true;
    for (long size; going && (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; going && at < entries + size;) {
            unsigned short length;
            memcpy(&length, at + offsetof(struct dirent64, d_reclen), sizeof length);
            going = visit(context, at + offsetof(struct dirent64, d_name));
            at += length;
        }
    }
    close(directory);
    return going;
}

static bool make_directory(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return true;
    const int failure = errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    errno = failure == EEXIST ? ENOTDIR : failure;
    return false;
}

bool nt_file_make_directories(const char *path)
{
    if (make_directory(path))
        return true;
    if (errno != ENOENT || !*path)
        return false;
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!make_directory(prefix))
            return false;
        *slash = '/';
    }
    return make_directory(path);
}
