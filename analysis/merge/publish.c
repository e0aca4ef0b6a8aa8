#include "merge/publish.h"

#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PUBLISHING NT_JOURNAL_DIRECTORY "/publishing"
#define DEFINITIONS_FILE NT_ARCHIVE_NAME ".def"

enum {
    MOST_FILES_SYNCED_SINGLY = 256 /* Beyond that, syncing the whole file system is faster. */
};

static const char *const entries[] = {NT_ARCHIVE_NAME, DEFINITIONS_FILE, NT_ANCHOR_FILE};

struct nt_file_path nt_publish_staging(const char *directory)
{
    return nt_path_in(directory, NT_JOURNAL_DIRECTORY "/staging");
}

static bool is_location_file(const char *name)
{
    const char *suffix = name + strspn(name, "0123456789");
    return suffix > name && (strcmp(suffix, ".evt") == 0 || strcmp(suffix, ".def") == 0);
}

bool nt_publish_check_names(const char *directory, struct nt_error *error)
{
    const struct nt_file_path locations = nt_path_in(directory, NT_ARCHIVE_NAME);
    nt_names names = {0};
    bool ours = nt_files_list(locations.text, &names) || errno == ENOENT;
    NT_VEC_EACH (name, &names)
        ours &= is_location_file(*name);
    nt_names_free(&names);
    return ours || nt_fail(error, "%s is in the way of the archive; move it", locations.text);
}

bool nt_publish_is_interrupted(const char *directory)
{
    return nt_files_exist(nt_path_in(directory, PUBLISHING "/" NT_ANCHOR_FILE).text);
}

bool nt_publish_resume(const char *directory, struct nt_error *error)
{
    const struct nt_file_path publishing = nt_path_in(directory, PUBLISHING);
    for (size_t i = 0; i < NT_COUNT_OF(entries); i++) {
        const struct nt_file_path from = nt_path_in(publishing.text, "%s", entries[i]);
        const struct nt_file_path to = nt_path_in(directory, "%s", entries[i]);
        if (!nt_files_exist(from.text))
            continue;
        if (!nt_files_remove(nt_path_in(directory, NT_ANCHOR_FILE).text) || !nt_files_remove(to.text) ||
            rename(from.text, to.text) != 0)
            return nt_fail(error, "cannot write %s: %s", to.text, strerror(errno));
    }
    rmdir(publishing.text);
    return true;
}

bool nt_publish(const char *directory, struct nt_error *error)
{
    const struct nt_file_path publishing = nt_path_in(directory, PUBLISHING);
    if (rename(nt_publish_staging(directory).text, publishing.text) != 0)
        return nt_fail(error, "cannot write %s: %s", publishing.text, strerror(errno));
    return nt_publish_resume(directory, error);
}

/** 0, or an error number. */
static int call_on(const char *path, int (*call)(int fd))
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const int failure = call(fd) == 0 || errno == EINVAL ? 0 : errno; /* Not all can sync a directory. */
    close(fd);
    return failure;
}

static int start_writing(int fd)
{
    sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return 0;
}

static int call_on_each(const char *directory, const nt_names *locations, int (*call)(int fd))
{
    int failure = 0;
    for (size_t i = 0; !failure && i < locations->count; i++)
        failure = call_on(nt_path_in(directory, NT_ARCHIVE_NAME "/%s", locations->items[i]).text, call);
    for (size_t i = 0; !failure && i < NT_COUNT_OF(entries); i++)
        failure = call_on(nt_path_in(directory, "%s", entries[i]).text, call);
    return failure ? failure : call_on(directory, call);
}

bool nt_publish_sync(const char *directory, struct nt_error *error)
{
    nt_names locations = {0};
    int failure = nt_files_list(nt_path_in(directory, NT_ARCHIVE_NAME).text, &locations) ? 0 : errno;
    if (!failure && locations.count > MOST_FILES_SYNCED_SINGLY) {
        failure = call_on(directory, syncfs);
    } else if (!failure) {
        call_on_each(directory, &locations, start_writing); /* So that the files share one commit. */
        failure = call_on_each(directory, &locations, fsync);
    }
    nt_names_free(&locations);
    return !failure ||
           nt_fail(error, "the archive in %s may not be on disk: %s", directory, strerror(failure));
}
