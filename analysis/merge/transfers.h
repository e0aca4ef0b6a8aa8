/** A process's communicators and windows, and what its transfers mean in them. */
#ifndef NT_MERGE_TRANSFERS_H
#define NT_MERGE_TRANSFERS_H

#include "format/journal_reader.h"
#include "merge/summary.h"

/** Adds the group of @p record. False if it is larger than an archive can hold. */
bool nt_group_define(struct nt_summary *summary, const struct nt_record *record, nt_string name);

/** Whether it is a communicator whose members are known. */
bool nt_group_is_communicator(const struct nt_group *group);

/** The rank in MPI_COMM_WORLD of a member, or -1. Remote members follow the group's own. */
int32_t nt_group_member(const struct nt_summary *summary, const struct nt_group *group, uint32_t position);

/**
 * A member's rank in the archive. There an inter-communicator is a plain one over both its groups, first that
 * with the lower leader, since ViTE and the Python binding of OTF2 3.0 cannot read an InterComm.
 */
uint32_t nt_group_archive_position(const struct nt_summary *summary, const struct nt_group *group,
                                   uint32_t position);

/**
 * Whether an archive can hold @p transfer, which must not name an unknown group or peer. A collective is
 * mended instead, since its beginning is already written: it moves to group 0, or loses its root.
 */
bool nt_transfer_admit(const struct nt_summary *summary, struct nt_transfer *transfer);

/** The peer or root of an admitted @p transfer, by nt_group_archive_position(); or NT_PEER_NONE. */
int32_t nt_transfer_archive_peer(const struct nt_summary *summary, const struct nt_transfer *transfer);

struct nt_message_end {
    uint64_t channel; /**< A hash of the communicator, the sender, the receiver and the tag. */
    int32_t peer;     /**< In MPI_COMM_WORLD, or -1. */
    bool is_send;
};

/** False if the admitted @p transfer neither sends nor receives a message. */
bool nt_transfer_message_end(const struct nt_summary *summary, const struct nt_transfer *transfer,
                             struct nt_message_end *end);

#endif
