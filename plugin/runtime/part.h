/** This process's *part* of the run, which is its journal: when that is opened, written and merged. */
#ifndef NT_RUNTIME_PART_H
#define NT_RUNTIME_PART_H

#include "runtime/digest_file.h"
#include "runtime/output.h"
#include "runtime/pipeline.h"
#include "runtime/traffic.h"

enum nt_part_state {
    NT_PART_IN_MEMORY, /**< The process has not shown yet that it is worth a journal. */
    NT_PART_OPEN,
    NT_PART_FAILED, /**< The user has been told why. */
};

struct nt_part {
    const struct nt_setup *setup;
    struct nt_pipeline *pipeline;
    bool exposed; /**< The collector shares its descriptors with the program. */
    enum nt_part_state state;
    struct nt_output output;
    struct nt_digest_file digest;
    char host[NT_HOST_NAME_SIZE];
    int32_t rank;
    int32_t ranks;
    uint32_t traced_ranks; /**< The `count` of struct nt_chosen_ranks. */
    bool uses_runtime;     /**< MPI or OpenMP. */
    uint64_t free_space;
    uint64_t started;
    uint64_t written_at;
    uint64_t checkpoint_at;
    struct nt_interner warnings;
    struct nt_traffic_log traffic;
};

/** Records who the process is. @p started is the time of its first event. */
void nt_part_begin(struct nt_part *part, uint64_t started);

/** Keeps @p message for the report. One rank prints it, once there is a journal. Repeats are dropped. */
void nt_part_warn(struct nt_part *part, const char *message);

void nt_part_set_rank(struct nt_part *part, int32_t rank, int32_t ranks, const char *library);

/** Opens the journal, unless that has been tried. */
void nt_part_open(struct nt_part *part);

/** After each round: opens, checkpoints and writes, as each is due. */
void nt_part_tend(struct nt_part *part, uint64_t now);

/** Ends the journal at @p time, and has it merged as far as the @p ending allows. */
void nt_part_end(struct nt_part *part, enum nt_ending ending, uint64_t time);

/** The longest that nt_part_end() takes. */
uint64_t nt_part_patience(const struct nt_setup *setup);

#endif
