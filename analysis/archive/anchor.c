/* The anchor has no checksum, since other tools may add to it. So OTF2 first tries it in a child process. */
#include "archive/anchor.h"

#include "archive/otf2_support.h"
#include "base/file.h"
#include "machine/isolation.h"
#include "numatrace.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define FORMAT "NUMATRACE::FORMAT"
#define CATALOG_STRINGS "NUMATRACE::CATALOG_STRINGS"
#define DEFINITIONS_CHECKSUM "NUMATRACE::DEFINITIONS_CHECKSUM"
#define CALLING_CONTEXTS "NUMATRACE::CALLING_CONTEXTS"
#define TEAMS_COMPLETE "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE"
#define DEFINITIONS_CHUNK "NUMATRACE::DEFINITIONS_CHUNK" /* A copy: with a wrong size, OTF2 misreads. */

enum {
    ARCHIVE_FORMAT = 1,
    END_SIZE = 3,                    /* The marks, and a byte of padding. */
    TRIAL_CPU_MICROSECONDS = 500000, /* Far more than a sound file takes. */
};

static void set_number(OTF2_Archive *archive, const char *property, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    OTF2_Archive_SetProperty(archive, property, digits, false);
}

void nt_anchor_describe(OTF2_Archive *archive, const struct nt_anchor *anchor)
{
    uint64_t event_chunk = 0, definitions_chunk = 0;
    OTF2_Archive_GetChunkSize(archive, &event_chunk, &definitions_chunk);
    OTF2_Archive_SetCreator(archive, "numatrace " NUMATRACE_VERSION);
    set_number(archive, FORMAT, ARCHIVE_FORMAT);
    set_number(archive, CATALOG_STRINGS, anchor->catalog_strings);
    set_number(archive, DEFINITIONS_CHECKSUM, anchor->definitions_checksum);
    set_number(archive, DEFINITIONS_CHUNK, definitions_chunk);
    OTF2_Archive_SetBoolProperty(archive, TEAMS_COMPLETE, anchor->teams_complete, false);
    OTF2_Archive_SetBoolProperty(archive, CALLING_CONTEXTS, anchor->calling_contexts, false);
}

/** 0 if there is none. */
static uint64_t get_number(OTF2_Reader *reader, const char *property)
{
    char *digits = NULL;
    if (OTF2_Reader_GetProperty(reader, property, &digits) != OTF2_SUCCESS)
        return 0;
    const uint64_t value = strtoull(digits, NULL, 10);
    free(digits);
    return value;
}

struct trial {
    struct nt_anchor anchor;
    uint64_t format;
    bool chunks_agree;
};

static void *try_anchor(const void *path, size_t *size)
{
    signal(SIGPROF, SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = TRIAL_CPU_MICROSECONDS}, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(path);
    if (!reader)
        return NULL;
    uint64_t event_chunk = 0, definitions_chunk = 0;
    OTF2_Reader_GetChunkSize(reader, &event_chunk, &definitions_chunk);
    struct trial *trial = nt_alloc(1, *size = sizeof *trial);
    trial->anchor.catalog_strings = get_number(reader, CATALOG_STRINGS);
    trial->anchor.definitions_checksum = get_number(reader, DEFINITIONS_CHECKSUM);
    OTF2_Reader_GetBoolProperty(reader, TEAMS_COMPLETE, &trial->anchor.teams_complete);
    OTF2_Reader_GetBoolProperty(reader, CALLING_CONTEXTS, &trial->anchor.calling_contexts);
    trial->format = get_number(reader, FORMAT);
    trial->chunks_agree =
        event_chunk == NT_EVENT_CHUNK_SIZE && definitions_chunk == get_number(reader, DEFINITIONS_CHUNK);
    OTF2_Reader_Close(reader);
    return trial;
}

static bool judge(const char *path, const struct trial *trial, struct nt_error *error)
{
    if (trial && trial->format == 0)
        return nt_fail(error, "%s was not written by numatrace", path);
    if (trial && trial->format > ARCHIVE_FORMAT)
        return nt_fail(error, "%s has format %" PRIu64 ", and this numatrace reads up to %d; use a newer one",
                       path, trial->format, ARCHIVE_FORMAT);
    return (trial && trial->chunks_agree) ||
           nt_fail(error, "%s is damaged, or is no OTF2 anchor file; copy it again", path);
}

/** Past a cut, OTF2 would parse whatever its buffer holds. */
static bool is_whole(const char *path)
{
    size_t size;
    char *bytes = nt_file_read(path, OTF2_CHUNK_SIZE_MIN, &size);
    const bool whole = bytes && size >= END_SIZE &&
                       memmem(bytes + size - END_SIZE, END_SIZE, NT_END_MARKS, strlen(NT_END_MARKS));
    nt_free(bytes);
    return whole;
}

bool nt_anchor_read(const char *path, struct nt_anchor *anchor, struct nt_error *error)
{
    struct trial *trial = is_whole(path) ? nt_run_isolated(try_anchor, path, NULL) : NULL;
    const bool sound = judge(path, trial, error);
    if (sound)
        *anchor = trial->anchor;
    nt_free(trial);
    return sound;
}
