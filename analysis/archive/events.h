/** Reads all that a thread did: its regions, messages and curves as well as its samples. */
#ifndef NT_ARCHIVE_EVENTS_H
#define NT_ARCHIVE_EVENTS_H

#include "archive/reader.h"
#include "archive/writer.h"

enum nt_event_kind {
    NT_EVENT_ENTER,
    NT_EVENT_LEAVE,
    NT_EVENT_FORK,
    NT_EVENT_JOIN,
    NT_EVENT_TEAM_BEGIN,
    NT_EVENT_TEAM_END,
    NT_EVENT_TRANSFER,
    NT_EVENT_SAMPLE, /**< Or a touch. */
    NT_EVENT_REMOTE_SHARE,
    NT_EVENT_BANDWIDTH,
};

/** The same in both forms of an archive. Its ids are the job's, and have been checked. */
struct nt_event {
    enum nt_event_kind kind;
    uint64_t time;
    uint64_t own_time; /**< On its process's clock. */
    union {
        uint32_t region;    /**< ENTER and LEAVE: a row of the catalog. */
        uint32_t requested; /**< FORK: threads, or 0. */
        uint32_t team;      /**< A communicator. */
        /** Its `group` is a communicator or a window, and its `peer` a position among the members. */
        struct nt_transfer transfer;
        struct {
            const struct nt_sample *sample;
            const struct nt_sample_record *stored; /**< With its process's own ids. */
        };
        double share; /**< From 0 to 1, of what was sampled since the last. */
        struct {
            uint32_t curve; /**< As in struct nt_controller. */
            uint8_t directions;
            double rates[2]; /**< Bytes per second since the last: read, and written. */
        };
    };
};

typedef void nt_event_visitor(void *context, const struct nt_event *event);

/** The communicators and windows, valid as long as @p archive. NULL if they cannot be read. */
const struct nt_communication *nt_archive_communication(struct nt_archive *archive, struct nt_error *error);

/** As nt_archive_read_samples(). After a failure, regions may be left open. */
bool nt_archive_read_events(struct nt_archive *archive, uint32_t thread, nt_event_visitor *visit,
                            void *context, struct nt_error *error);

#endif
