/** The first pass over a journal: it learns all that must be known before an event can be written. */
#ifndef NT_MERGE_CENSUS_H
#define NT_MERGE_CENSUS_H

#include "merge/data.h"
#include "merge/teams.h"

#define NT_NO_THREAD UINT32_MAX

struct nt_census {
    struct nt_summary summary; /**< But for what only the event files can tell. */
    struct nt_data *data;
    struct nt_teams teams;
    nt_id_map lane_threads; /**< Each lane's thread index, or NT_NO_THREAD if it is not worth a row. */
    uint64_t timed_records;
    uint64_t sound_size; /**< Later passes stop here, where this one did. */
    bool ended;          /**< The journal has its END, so it will not grow. */
};

/**
 * Reads the first @p size bytes of the journal @p fd of @p part. A cut or damaged one is taken as far as it
 * goes. @p census must not move, and needs nt_census_deinit() even after a failure.
 */
bool nt_census_take(struct nt_census *census, const char *part, int fd, uint64_t size,
                    struct nt_error *error);
void nt_census_deinit(struct nt_census *census);

#endif
