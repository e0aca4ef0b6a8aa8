#include "import/destination.h"

#include "base/file.h"
#include "base/text.h"
#include "format/run_directory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_NAMES = 100000
};

static bool has_archive(const char *directory)
{
    return nt_files_exist(nt_path_in(directory, NT_ANCHOR_FILE).text) ||
           nt_files_exist(nt_path_in(directory, NT_ARCHIVE_NAME).text);
}

/** False, with errno EEXIST if another run has the directory, or with the cause. */
static bool try_claim(struct nt_destination *destination)
{
    const char *directory = destination->directory.text;
    destination->journals = nt_path_in(directory, NT_JOURNAL_DIRECTORY);
    destination->created = !nt_files_exist(directory);
    if (has_archive(directory)) {
        errno = EEXIST;
        return false;
    }
    /* The job key turns traced processes away. */
    return nt_file_make_directories(directory) && mkdir(destination->journals.text, 0777) == 0 &&
           symlink("import", nt_path_in(destination->journals.text, NT_JOB_FILE).text) == 0;
}

bool nt_destination_claim(struct nt_destination *destination, const char *wanted, struct nt_error *error)
{
    char *name = nt_text_copy(wanted);
    for (size_t length = strlen(name);
         length > 1 && (name[length - 1] == '/' || nt_text_ends_with(name, "/."));)
        name[--length] = '\0';
    /* "." has no name beside it. */
    char *real = strcmp(nt_path_base(name), ".") == 0 || strcmp(nt_path_base(name), "..") == 0
                     ? realpath(name, NULL)
                     : NULL;
    bool claimed = false;
    errno = EEXIST;
    for (int number = 1; !claimed && errno == EEXIST && number <= MOST_NAMES; number++) {
        destination->moved = number > 1;
        snprintf(destination->directory.text, sizeof destination->directory.text,
                 destination->moved ? "%s-%d" : "%s", real ? real : name, number);
        claimed = try_claim(destination);
    }
    if (!claimed)
        nt_error_set(error, "cannot write a trace to %.700s: %s; give -o a directory that you can write",
                     destination->directory.text, strerror(errno));
    free(real);
    nt_free(name);
    return claimed;
}

void nt_destination_abandon(const struct nt_destination *destination)
{
    nt_files_remove(destination->journals.text);
    if (destination->created)
        rmdir(destination->directory.text);
}
