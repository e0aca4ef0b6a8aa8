/** This process's journal file, in the directory that its job has agreed on. See format/run_directory.h. */
#ifndef NT_RUNTIME_OUTPUT_H
#define NT_RUNTIME_OUTPUT_H

#include "runtime/setup.h"

#include <limits.h>

struct nt_output {
    char directory[PATH_MAX];
    char part[NAME_MAX];
    char local[PATH_MAX]; /**< The node-local directory that stands in for `directory`, or empty. */
    uint64_t shared_size; /**< With that: the bytes that the stub and the whole journal have in common. */
    uint64_t touched_at;
    bool moved; /**< The directory that was asked for held another run. */
    int descriptor;
    bool exposed; /**< The program could close the descriptor, or reuse its number. */
    dev_t device;
    ino_t inode;
};

/** Joins the directory of the job, or starts one, and creates the journal there. */
bool nt_output_open(struct nt_output *output, const struct nt_setup *setup, const char *host, bool exposed,
                    struct nt_error *error);

/** Appends the bytes; with none, only shows that the process lives. */
bool nt_output_write(struct nt_output *output, const void *bytes, size_t size, struct nt_error *error);

/**
 * Has the journal go on in the node-local directory of the settings. It consists of the @p size @p bytes so
 * far, which define @p strings strings and have been written. On failure it goes on where it is.
 */
bool nt_output_divert(struct nt_output *output, const struct nt_setup *setup, const void *bytes, size_t size,
                      uint32_t strings, struct nt_error *error);

/** Moves a diverted journal to the output directory. */
bool nt_output_bring_home(struct nt_output *output, struct nt_error *error);

/** Atomically; or not at all. */
void nt_output_replace_digest(const struct nt_output *output, const void *bytes, size_t size);

/** The bytes that are free on the file system; UINT64_MAX if unknown. */
uint64_t nt_output_free_space(const struct nt_output *output);

/** True for just one of the job's processes on @p host: the one to save the topology and count traffic. */
bool nt_output_claim_topology(const struct nt_output *output, const char *host);

/** True for just one of the job's processes, and only while there is no archive: the one to tell the user. */
bool nt_output_claim_closing(const struct nt_output *output);

/** With @p discard, the journal and the digest are deleted. */
void nt_output_close(struct nt_output *output, bool discard);

#endif
