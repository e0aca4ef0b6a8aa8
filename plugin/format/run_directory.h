/**
 * The files of a run, on which the traced processes and the numatrace command agree.
 *
 *     DIR/traces.otf2, traces.def, traces/   the archive
 *     DIR/journal/job                        the job key: a symbolic link whose target is the key
 *     DIR/journal/PART.journal               one traced process; PART is HOST.BOOT.PID.START
 *     DIR/journal/PART.digest                see resolve/digest.h; PART.digest.new until it is whole
 *     DIR/journal/HOST.xml                   a host's hwloc topology
 *     DIR/journal/HOST.claim                 a symbolic link, made by the process that has that saved
 *     DIR/journal/closing                    a symbolic link, made by the process that says the last line
 *                                            of a run that has failed, or is merged later
 *
 * With a node-local journal directory, PART.journal is a stub until its process ends: the journal's first
 * records, and ELSEWHERE. The whole of it is LOCAL/numatrace-KEY/journal/PART.journal meanwhile.
 *
 * HOST is nt_host_file_name(), BOOT the first 8 digits of the kernel's boot id, START a time in hexadecimal.
 * A process holds an exclusive flock() on its journal, where the file system allows, for as long as it is
 * traced and its `numatrace finish` runs, and touches the journal at least every NT_HEARTBEAT_SECONDS.
 *
 * A process joins a run by creating its journal and then finding its own key in `job`. A merge that is about
 * to delete the journals removes `job` first and then lists the parts again; if there is a new one, it puts
 * `job` back and deletes nothing. So a latecomer either joins in time or starts a directory of its own.
 */
#ifndef NT_FORMAT_RUN_DIRECTORY_H
#define NT_FORMAT_RUN_DIRECTORY_H

#include <stdbool.h>
#include <stddef.h>

#define NT_ARCHIVE_NAME "traces"
#define NT_ANCHOR_FILE NT_ARCHIVE_NAME ".otf2"
#define NT_JOURNAL_DIRECTORY "journal"
#define NT_JOB_FILE "job"
#define NT_CLOSING_FILE "closing"
#define NT_JOURNAL_SUFFIX ".journal"
#define NT_DIGEST_SUFFIX ".digest"
#define NT_NEW_DIGEST_SUFFIX ".digest.new"
#define NT_TOPOLOGY_SUFFIX ".xml"
#define NT_TOPOLOGY_CLAIM_SUFFIX ".claim"

enum {
    NT_HEARTBEAT_SECONDS = 5,
    NT_SILENCE_SECONDS = 3 * NT_HEARTBEAT_SECONDS, /**< After which a process counts as dead. */
    NT_SMALL_JOURNAL = 64 << 10,                   /**< Up to this size, a journal needs no digest. */
    NT_LARGEST_DIGEST = 4 << 20,
    NT_MOST_BYTES_MERGED_UNASKED = 1 << 30, /**< With more in its journals, a report reads the digests. */
    NT_HOST_NAME_SIZE = 65,
    NT_BOOT_ID_SIZE = 37,
    NT_BOOT_PREFIX_LENGTH = 8
};

/** @p host with every byte but letters, digits, '-' and '_' as '_'. */
void nt_host_file_name(const char *host, char out[NT_HOST_NAME_SIZE]);

/** The running kernel's boot id. All zeros, and false, if it cannot be read. */
bool nt_boot_id(char out[NT_BOOT_ID_SIZE]);

#endif
