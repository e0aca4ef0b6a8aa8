#include "merge/convert.h"

#include "archive/timeline.h"
#include "merge/events.h"
#include "merge/topology.h"
#include "merge/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    LEAST_EVENT_BYTES = 2,
    LEAST_SAMPLE_BYTES = 26,
};

bool nt_convert_is_done(const struct nt_part *part, struct nt_file_path *directory)
{
    struct nt_file_path path = nt_part_conversion(part, true);
    if (!nt_files_exist(path.text))
        path = nt_part_conversion(part, false);
    if (directory)
        *directory = path;
    return nt_files_exist(path.text);
}

/** Refuses only what cannot fit, so as not to fill a disk in vain. Quotas show when writes fail. */
static bool check_room(const struct nt_census *census, const char *directory, struct nt_error *error)
{
    uint64_t needed = census->timed_records * LEAST_EVENT_BYTES;
    NT_VEC_EACH (thread, &census->summary.catalog.threads)
        needed += (thread->samples + thread->touches) * (LEAST_SAMPLE_BYTES - LEAST_EVENT_BYTES);
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || disk.f_blocks == 0)
        return true;
    const uint64_t free_bytes = (uint64_t)(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
    return needed <= free_bytes ||
           nt_fail(error, "%s (it needs over %" PRIu64 " bytes, and %" PRIu64 " are free)", strerror(ENOSPC),
                   needed, free_bytes);
}

static struct nt_machine *load_machine(const struct nt_part *part, const struct nt_catalog *catalog)
{
    /* A catalog of its own, since no summary should hold a copy of the topology. */
    struct nt_catalog scratch;
    nt_catalog_init(&scratch);
    struct nt_host host = {.topology = nt_topology_load(part, &scratch)};
    host.cpu_nodes = nt_catalog_intern(&scratch, nt_catalog_text(catalog, catalog->hosts.items->cpu_nodes));
    struct nt_machine *machine = nt_catalog_machine(&scratch, &host);
    nt_catalog_deinit(&scratch);
    return machine;
}

static bool write_conversion(const struct nt_part *part, struct nt_census *census, int fd,
                             const char *directory, struct nt_error *error)
{
    if (mkdir(directory, 0777) != 0)
        return nt_fail(error, "%s", strerror(errno));
    if (census->summary.catalog.processes.count > 0) {
        struct nt_machine *machine = load_machine(part, &census->summary.catalog);
        const bool written =
            check_room(census, directory, error) && nt_events_write(census, fd, machine, directory, error);
        nt_machine_destroy(machine);
        if (!written)
            return false;
    }
    return nt_summary_save(&census->summary, directory, error);
}

static bool convert_counted(const struct nt_part *part, struct nt_census *census, int fd, bool final,
                            struct nt_error *error)
{
    const struct nt_file_path fresh =
        nt_path_in(part->journals, "%s.%llx" NT_CONVERTING_SUFFIX, part->name, nt_files_unique_word());
    const struct nt_file_path target = nt_part_conversion(part, final || census->ended);
    if (write_conversion(part, census, fd, fresh.text, error) &&
        (rename(fresh.text, target.text) == 0 || nt_fail(error, "%s", strerror(errno))))
        return true;
    nt_files_remove(fresh.text);
    return nt_files_exist(target.text); /* Another process was faster. */
}

/** Makes the census of a digest pass for that of its @p stub, so that the journal can yet replace it. */
static void stand_in_for(struct nt_census *digest, const struct nt_catalog *stub)
{
    struct nt_catalog *catalog = &digest->summary.catalog;
    catalog->origins.items->bytes = stub->origins.items->bytes;
    catalog->processes.items->ending = NT_ENDING_CUT;
    digest->ended = false;
    digest->summary.facts.transfers_missed = digest->summary.facts.teams_incomplete = true;
    NT_VEC_EACH (note, &stub->notes)
        nt_catalog_note(catalog, "%s", nt_catalog_text(stub, note->text));
    nt_catalog_note(catalog, "digests stand in for the journals that were left, with fewer samples and no "
                             "timeline");
}

/** A host's disk is often wiped when the job ends, and the digest is then all that remains of a process. */
static bool convert_digest(const struct nt_part *part, const struct nt_catalog *stub, bool final)
{
    const struct nt_part digest = {.journals = part->journals, .name = part->name, .digest = true};
    const int fd = open(nt_part_journal(&digest).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status = {0};
    fstat(fd, &status); /* The file may be replaced at any moment, but never grows. */
    struct nt_census census;
    bool converted = nt_census_take(&census, part->name, fd, (uint64_t)status.st_size, NULL) &&
                     census.summary.catalog.processes.count > 0;
    if (converted) {
        stand_in_for(&census, stub);
        converted = convert_counted(part, &census, fd, final, NULL);
    }
    nt_census_deinit(&census);
    close(fd);
    return converted;
}

bool nt_convert_part(const struct nt_part *part, bool final, struct nt_error *error)
{
    const struct nt_file_path journal = nt_part_journal(part);
    const int fd = open(journal.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return nt_fail(error, "cannot read %s: %s", journal.text, strerror(errno));
    struct nt_census census;
    struct nt_error cause;
    bool converted = nt_census_take(&census, part->name, fd, part->bytes, &cause) ||
                     nt_fail(error, "cannot read %s: %s", journal.text, cause.message);
    const bool by_digest =
        converted && nt_part_is_stub(part) && convert_digest(part, &census.summary.catalog, final);
    if (converted && !by_digest && !convert_counted(part, &census, fd, final, &cause))
        converted = nt_fail(error, "cannot convert %s: %s", journal.text, cause.message);
    nt_census_deinit(&census);
    close(fd);
    return converted;
}

static bool convert_item(const void *context, size_t item, struct nt_error *error)
{
    const struct nt_part *part = &((const nt_parts *)context)->items[item];
    return nt_convert_is_done(part, NULL) || nt_convert_part(part, false, error);
}

bool nt_convert_parts(const nt_parts *parts, struct nt_error *error)
{
    return nt_workers_run(parts->count, convert_item, parts, error);
}

static bool load_sound(const struct nt_part *part, struct nt_summary *summary, struct nt_file_path *directory,
                       struct nt_error *error)
{
    nt_convert_is_done(part, directory);
    if (!nt_summary_load(summary, directory->text, error))
        return false;
    return (summary->catalog.origins.items->bytes >= part->bytes &&
            nt_timeline_files_are_whole(directory->text, &summary->chunks)) ||
           nt_fail(error, "files in %s are cut short", directory->text);
}

bool nt_convert_load(const struct nt_part *part, struct nt_summary *summary, struct nt_file_path *directory,
                     struct nt_error *error)
{
    if (load_sound(part, summary, directory, NULL))
        return true;
    nt_summary_deinit(summary);
    nt_summary_init(summary);
    nt_files_remove(directory->text);
    return nt_convert_part(part, false, error) && load_sound(part, summary, directory, error);
}
