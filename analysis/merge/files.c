#include "merge/files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    WALK_DESCRIPTORS = 8
};

struct nt_file_path nt_path_in(const char *directory, const char *format, ...)
{
    struct nt_file_path path;
    const size_t used = (size_t)snprintf(path.text, sizeof path.text, "%s/", directory);
    va_list arguments;
    va_start(arguments, format);
    if (used < sizeof path.text)
        vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
    va_end(arguments);
    return path;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool nt_files_list(const char *directory, nt_names *names)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            NT_VEC_APPEND(names, nt_text_copy(entry->d_name));
    const int failure = errno;
    closedir(listing);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    errno = failure;
    return failure == 0;
}

void nt_names_free(nt_names *names)
{
    NT_VEC_EACH (name, names)
        nt_free(*name);
    NT_VEC_FREE(names);
}

bool nt_files_exist(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool nt_files_write(const char *path, const void *bytes, size_t size)
{
    return nt_file_put(path, O_CREAT | O_TRUNC, bytes, size);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path) != 0 && errno != ENOENT;
}

bool nt_files_remove(const char *path)
{
    return nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

unsigned long long nt_files_unique_word(void)
{
    return nt_hash_add(nt_hash_add(nt_clock_read(CLOCK_REALTIME), nt_now()), (uint64_t)getpid());
}
