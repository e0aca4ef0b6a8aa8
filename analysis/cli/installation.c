#include "cli/installation.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The build defines the directory: lib, unless it was asked for another. */
#define NT_LIBRARY_FILE NT_LIBRARY_DIRECTORY "/" NT_LIBRARY_NAME

/** LD_PRELOAD has no quoting: the loader divides it at the first two, and expands what follows the third. */
#define PRELOAD_SYNTAX " :$"

char *nt_installation_prefix(struct nt_error *error)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix)) {
        nt_error_set(error, "cannot find where numatrace is installed: /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    for (int level = 0; level < 2 && strchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    char *library = nt_text_format("%s/" NT_LIBRARY_FILE, prefix);
    const bool found = access(library, R_OK) == 0;
    if (!found)
        nt_error_set(error,
                     "cannot read %s: %s; keep bin/ and " NT_LIBRARY_DIRECTORY
                     "/ of the installation side by side",
                     library, strerror(errno));
    nt_free(library);
    return found ? nt_text_copy(prefix) : NULL;
}

/** Code is loaded through @p path, so nobody else may be able to change what it holds. */
static bool make_private_directory(const char *path)
{
    struct stat status;
    return (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) && lstat(path, &status) == 0 &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool make_link(const char *target, const char *link)
{
    if (symlink(target, link) == 0)
        return true;
    char existing[PATH_MAX] = "";
    return readlink(link, existing, sizeof existing - 1) > 0 && strcmp(existing, target) == 0;
}

/** The library's path through a link to @p prefix that is kept under @p parent; or NULL. */
static char *path_through_link(const char *prefix, const char *parent)
{
    if (!parent || *parent != '/' || strpbrk(parent, PRELOAD_SYNTAX))
        return NULL;
    char *directory = nt_text_format("%s/numatrace-%u", parent, geteuid());
    char *link = nt_text_format("%s/%016" PRIx64, directory, nt_hash_bytes(prefix, strlen(prefix)));
    const bool made = make_private_directory(directory) && make_link(prefix, link);
    char *path = made ? nt_text_format("%s/" NT_LIBRARY_FILE, link) : NULL;
    nt_free(link);
    nt_free(directory);
    return path;
}

char *nt_installation_preload_path(struct nt_error *error)
{
    char *prefix = nt_installation_prefix(error);
    if (!prefix)
        return NULL;
    char *path = strpbrk(prefix, PRELOAD_SYNTAX) ? NULL : nt_text_format("%s/" NT_LIBRARY_FILE, prefix);
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; !path && i < NT_COUNT_OF(parents); i++)
        path = path_through_link(prefix, parents[i]);
    if (!path)
        nt_error_set(error,
                     "LD_PRELOAD cannot hold the space, colon or dollar sign in %s, and no link to it can be "
                     "made in a temporary directory; move the installation, or set TMPDIR",
                     prefix);
    nt_free(prefix);
    return path;
}

const struct nt_mpi_family nt_mpi_families[] = {
    {"Open MPI", "openmpi", "ompi_mpi_comm_world", {"Open MPI", "OpenRTE"}},
    {"MPICH", "mpich", "MPIR_Dup_fn", {"HYDRA", "Intel(R) MPI"}},
};

bool nt_installation_has_module(const char *prefix, const struct nt_mpi_family *family)
{
    char *path = nt_text_format("%s/" NT_LIBRARY_DIRECTORY "/numatrace/mpi-%s.so", prefix, family->module);
    const bool found = access(path, R_OK) == 0;
    nt_free(path);
    return found;
}
