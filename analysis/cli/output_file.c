#include "cli/output_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "merge/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char *_Atomic current_draft; /* The file that is not yet whole, or NULL. */

static ssize_t write_compressed(void *file, const char *bytes, size_t size)
{
    return (ssize_t)gzfwrite(bytes, 1, size, file);
}

static int close_compressed(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

/** Takes over @p fd, also if it fails. */
static FILE *open_stream(int fd, bool compressed)
{
    static const cookie_io_functions_t through_gzip = {.write = write_compressed, .close = close_compressed};
    gzFile file = compressed ? gzdopen(fd, "w1") : NULL; /* The fastest level, as exports are large. */
    FILE *out = !compressed ? fdopen(fd, "w") : NULL;
    if (file && !(out = fopencookie(file, "w", through_gzip)))
        gzclose(file);
    else if (!out)
        close(fd);
    return out;
}

/** The names of open descriptors lead to files that are not ours to replace. */
static bool can_be_replaced(const char *path)
{
    struct stat status;
    return !nt_text_starts_with(path, "/dev/std") && !nt_text_starts_with(path, "/dev/fd/") &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

/** Creates @p draft with the permissions of the file that it will replace, unless they forbid writing. */
static int create_draft(const char *draft, const char *target)
{
    struct stat earlier;
    const bool replaces = stat(target, &earlier) == 0;
    if (replaces && access(target, W_OK) != 0)
        return -1;
    const mode_t mode = replaces ? earlier.st_mode & ACCESSPERMS : DEFFILEMODE;
    const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && replaces)
        fchmod(fd, mode); /* Undoes the umask. */
    return fd;
}

static void remove_draft_and_end(int number)
{
    const char *draft = current_draft;
    if (draft)
        unlink(draft);
    signal(number, SIG_DFL);
    raise(number);
}

/** Signals that are ignored, as under nohup, stay so. */
static void catch_interruptions(void)
{
    static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < NT_COUNT_OF(interruptions); i++)
        if (signal(interruptions[i], remove_draft_and_end) == SIG_IGN)
            signal(interruptions[i], SIG_IGN);
}

static bool write_file(const char *path, bool compressed, void (*write)(const void *context, FILE *out),
                       const void *context, struct nt_error *error)
{
    signal(SIGXFSZ, SIG_IGN); /* A write past the limit then fails like one to a full disk. */
    char *linked = realpath(path, NULL);
    const char *target = linked ? linked : path;
    char *draft = can_be_replaced(path) ? nt_text_format("%s.%llx", target, nt_files_unique_word()) : NULL;
    current_draft = draft;
    catch_interruptions();
    const int fd = draft ? create_draft(draft, target)
                         : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    FILE *out = fd >= 0 ? open_stream(fd, compressed) : NULL;
    bool written = false;
    if (out) {
        write(context, out);
        const bool flushed = fflush(out) == 0 && !ferror(out);
        written = fclose(out) == 0 && flushed && (!draft || rename(draft, target) == 0);
    }
    if (!written)
        nt_error_set(error, "cannot write %.700s: %s", path, strerror(errno));
    if (!written && draft)
        unlink(draft);
    current_draft = NULL;
    nt_free(draft);
    free(linked);
    return written;
}

bool nt_output_file_write(const char *path, void (*write)(const void *context, FILE *out),
                          const void *context, struct nt_error *error)
{
    return write_file(path, nt_text_ends_with(path, ".gz"), write, context, error);
}

static void put_text(const void *text, FILE *out)
{
    fputs(text, out);
}

bool nt_output_file_write_text(const char *path, const char *text, struct nt_error *error)
{
    return write_file(path, false, put_text, text, error);
}
