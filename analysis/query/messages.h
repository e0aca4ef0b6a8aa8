/**
 * Pairs sends with receives as MPI does: between two ranks, on one communicator and with one tag, the nth
 * message sent goes to the nth receive that was posted. Its memory does not grow with their number.
 */
#ifndef NT_QUERY_MESSAGES_H
#define NT_QUERY_MESSAGES_H

#include "archive/events.h"

#define NT_NO_RANK UINT32_MAX

struct nt_message {
    uint32_t communicator;
    uint32_t tag;
    uint64_t bytes;
    uint32_t sender; /**< This and `receiver` are rows of `threads`. */
    uint32_t receiver;
    uint64_t sent;
    uint64_t received;
};

/** Borrows both. */
struct nt_messages *nt_messages_create(const struct nt_catalog *catalog,
                                       const struct nt_communication *communication);

/** Takes each transfer of the run, thread by thread. @p time is the one that its message is to have. */
void nt_messages_add(struct nt_messages *messages, uint32_t thread, const struct nt_event *event,
                     uint64_t time);

/** Afterwards, gives each message of which both ends are certain. */
bool nt_messages_next(struct nt_messages *messages, struct nt_message *message);

/** Releases @p messages. False if some were lost. */
bool nt_messages_finish(struct nt_messages *messages, struct nt_error *error);

/** The rank in the job of the @p peer that @p own_rank names on a communicator; or NT_NO_RANK. */
uint32_t nt_peer_rank(const struct nt_communication *communication, uint32_t communicator, int32_t peer,
                      uint32_t own_rank);

static inline bool nt_transfer_is_send(const struct nt_transfer *transfer)
{
    return transfer->kind == NT_TRANSFER_SEND || transfer->kind == NT_TRANSFER_SEND_START;
}

static inline bool nt_transfer_is_receive(const struct nt_transfer *transfer)
{
    return transfer->kind == NT_TRANSFER_RECEIVE || transfer->kind == NT_TRANSFER_RECEIVE_COMPLETE;
}

#endif
