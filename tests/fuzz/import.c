/* For libFuzzer. Any bytes, taken as a perf recording, give an error or journals that are sound to their end.
 */
#include "import/import.h"

#include "base/file.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "merge/playback.h"
#include "require.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define JOURNALS "imported" /* Below the working directory. */

static void read_back(const char *name)
{
    const int fd = open(nt_path_in(JOURNALS, "%s", name).text, O_RDONLY);
    struct nt_playback playback;
    nt_playback_init(&playback, fd, (uint64_t)lseek(fd, 0, SEEK_END));
    while (nt_playback_next(&playback))
        continue;
    require(playback.reader.state == NT_JOURNAL_ENDED, playback.reader.problem.message);
    require(playback.delayed == 0, "samples are out of order");
    nt_playback_deinit(&playback);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const int fd = memfd_create("perf.data", 0);
    require(nt_files_remove(JOURNALS) && nt_file_make_directories(JOURNALS) &&
                nt_file_write_all(fd, bytes, size),
            "cannot prepare the files");
    nt_names notes = {0}, names = {0};
    struct nt_error error = {""};
    if (nt_import(fd, JOURNALS, NULL, &notes, &error))
        require(nt_files_list(JOURNALS, &names) && names.count > 0, "there are no journals");
    else
        require(error.message[0], "a refusal has no message");
    NT_VEC_EACH (name, &names)
        if (nt_text_ends_with(*name, NT_JOURNAL_SUFFIX))
            read_back(*name);
    nt_names_free(&names);
    nt_names_free(&notes);
    close(fd);
    return 0;
}
