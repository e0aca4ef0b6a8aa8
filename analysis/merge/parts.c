#include "merge/parts.h"

#include "base/interner.h"
#include "base/text.h"
#include "format/journal_reader.h"
#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static size_t stem_length(const char *name, const char *suffix)
{
    return nt_text_ends_with(name, suffix) ? strlen(name) - strlen(suffix) : 0;
}

bool nt_parts_list(const char *journals, nt_parts *parts, struct nt_error *error)
{
    nt_names names = {0};
    const bool listed = nt_files_list(journals, &names) || errno == ENOENT || errno == ENOTDIR ||
                        nt_fail(error, "cannot list %s: %s", journals, strerror(errno));
    struct nt_interner finals = {0};
    NT_VEC_EACH (name, &names) {
        const size_t final = stem_length(*name, NT_FINAL_SUFFIX);
        if (final > 0)
            nt_interner_add(&finals, *name, final, NULL);
    }
    NT_VEC_EACH (name, &names) {
        const size_t length = stem_length(*name, NT_JOURNAL_SUFFIX);
        if (length > 0)
            *NT_VEC_PUSH(parts) = (struct nt_part){.journals = journals,
                                                   .name = nt_text_format("%.*s", (int)length, *name),
                                                   .final = nt_interner_find(&finals, *name, length) != 0};
    }
    nt_interner_free(&finals);
    nt_names_free(&names);
    return listed;
}

void nt_parts_free(nt_parts *parts)
{
    NT_VEC_EACH (part, parts)
        nt_free(part->name);
    NT_VEC_FREE(parts);
}

bool nt_part_measure(struct nt_part *part, struct nt_error *error)
{
    const struct nt_file_path path = nt_part_journal(part);
    struct stat status;
    if (stat(path.text, &status) != 0)
        return nt_fail(error, "cannot read %s: %s", path.text, strerror(errno));
    part->bytes = (uint64_t)status.st_size;
    return S_ISREG(status.st_mode) || nt_fail(error, "%s is not a regular file; remove it", path.text);
}

struct nt_file_path nt_part_journal(const struct nt_part *part)
{
    return nt_path_in(part->journals, "%s%s", part->name,
                      part->digest ? NT_DIGEST_SUFFIX : NT_JOURNAL_SUFFIX);
}

static size_t host_length(const struct nt_part *part)
{
    return strcspn(part->name, ".");
}

struct nt_file_path nt_part_host_file(const struct nt_part *part, const char *suffix)
{
    return nt_path_in(part->journals, "%.*s%s", (int)host_length(part), part->name, suffix);
}

struct nt_file_path nt_part_conversion(const struct nt_part *part, bool final)
{
    return final ? nt_path_in(part->journals, "%s" NT_FINAL_SUFFIX, part->name)
                 : nt_path_in(part->journals, "%s.%" PRIu64 NT_PARTIAL_SUFFIX, part->name, part->bytes);
}

struct nt_file_path nt_part_merged_mark(const struct nt_part *part)
{
    return nt_path_in(nt_part_conversion(part, true).text, "merged");
}

static int open_journal(const struct nt_part *part)
{
    return open(nt_part_journal(part).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool is_from_this_boot(const struct nt_part *part)
{
    char boot[NT_BOOT_ID_SIZE];
    const char *rest = part->name + host_length(part);
    return nt_boot_id(boot) && *rest && strncmp(rest + 1, boot, NT_BOOT_PREFIX_LENGTH) == 0;
}

/** A guess from its last bytes, as reading it all would take too long. */
static bool seems_to_end_in(int fd, off_t size, enum nt_record_tag tag, off_t record_size)
{
    struct nt_record_header last;
    return size >= record_size && pread(fd, &last, sizeof last, size - record_size) == sizeof last &&
           last.tag == tag && last.size == record_size;
}

static bool has_heartbeat(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && time(NULL) - status.st_mtime <= NT_SILENCE_SECONDS &&
           !seems_to_end_in(fd, status.st_size, NT_RECORD_END, sizeof(struct nt_end_record));
}

bool nt_part_is_live(const struct nt_part *part)
{
    const int fd = part->final ? -1 : open_journal(part);
    if (fd < 0)
        return false;
    /* A lock may not be seen from another host, and some file systems have none. */
    const int refusal = flock(fd, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
    const bool live =
        refusal == EWOULDBLOCK || ((refusal != 0 || !is_from_this_boot(part)) && has_heartbeat(fd));
    close(fd);
    return live;
}

bool nt_part_read_process(const struct nt_part *part, struct nt_process_record *process)
{
    const int fd = open_journal(part);
    if (fd < 0)
        return false;
    struct nt_journal_reader reader;
    struct nt_record record;
    bool found = false;
    nt_journal_reader_init(&reader, fd, INT64_MAX);
    while (!found && nt_journal_reader_next(&reader, &record))
        found = record.header.tag == NT_RECORD_PROCESS;
    if (found)
        *process = record.process;
    nt_journal_reader_deinit(&reader);
    close(fd);
    return found;
}

bool nt_part_is_stub(const struct nt_part *part)
{
    const int fd = open_journal(part);
    if (fd < 0)
        return false;
    const bool stub =
        seems_to_end_in(fd, (off_t)part->bytes, NT_RECORD_ELSEWHERE, sizeof(struct nt_note_record));
    close(fd);
    return stub;
}

bool nt_parts_share_host(const struct nt_part *part, const struct nt_part *other)
{
    return strncmp(part->name, other->name, host_length(part) + 1) == 0;
}

/** @p name less its last two words is the part's. */
static size_t converting_part_length(const char *name)
{
    const char *dot = memrchr(name, '.', stem_length(name, NT_CONVERTING_SUFFIX));
    return dot ? (size_t)(dot - name) : 0;
}

void nt_parts_prune(const char *journals, const nt_parts *parts)
{
    /* Listed first: a conversion that appears from now on is left alone. */
    nt_names names = {0};
    nt_files_list(journals, &names);
    struct nt_interner wanted = {0}; /* Conversions, and the names of live parts. */
    NT_VEC_EACH (part, parts) {
        nt_interner_add_text(&wanted, nt_path_base(nt_part_conversion(part, part->final).text));
        if (nt_part_is_live(part))
            nt_interner_add_text(&wanted, part->name);
    }
    NT_VEC_EACH (name, &names) {
        const size_t final = stem_length(*name, NT_FINAL_SUFFIX);
        const size_t converting = converting_part_length(*name);
        bool stale = false;
        if (final > 0)
            stale = !nt_files_exist(nt_path_in(journals, "%.*s" NT_JOURNAL_SUFFIX, (int) final, *name).text);
        else if (converting > 0)
            stale = !nt_interner_find(&wanted, *name, converting);
        else if (nt_text_ends_with(*name, NT_PARTIAL_SUFFIX))
            stale = !nt_interner_find(&wanted, *name, strlen(*name));
        if (stale)
            nt_files_remove(nt_path_in(journals, "%s", *name).text);
    }
    nt_interner_free(&wanted);
    nt_names_free(&names);
}
