#include "module/communicators.h"
#include "module/operations.h"

static struct nt_operation describe_send(const struct nt_mpi_call *call)
{
    if (nt_arg_destination(call) == MPI_PROC_NULL)
        return (struct nt_operation){.kind = NT_OPERATION_SILENT};
    return (struct nt_operation){.kind = NT_OPERATION_SEND,
                                 .transfer = {.kind = NT_TRANSFER_SEND,
                                              .group = nt_communicator_of(nt_arg_comm(call)).group,
                                              .peer = nt_arg_destination(call),
                                              .tag = nt_arg_tag(call),
                                              .sent = nt_mpi_bytes(nt_arg_count(call), nt_arg_type(call))}};
}

static struct nt_operation describe_receive(const struct nt_mpi_call *call)
{
    if (nt_arg_source(call) == MPI_PROC_NULL)
        return (struct nt_operation){.kind = NT_OPERATION_SILENT};
    return (struct nt_operation){.kind = NT_OPERATION_RECEIVE,
                                 .transfer = {.group = nt_communicator_of(nt_arg_comm(call)).group}};
}

void nt_observe_send(struct nt_mpi_call *call)
{
    struct nt_operation send = describe_send(call);
    if (!nt_operation_add_request(call, &send) && send.kind == NT_OPERATION_SEND)
        nt_mpi_record(call, &send.transfer);
}

void nt_observe_posted_receive(struct nt_mpi_call *call)
{
    struct nt_operation receive = describe_receive(call);
    nt_operation_add_request(call, &receive);
}

/** Also MPI_Sendrecv. */
int nt_perform_receive(struct nt_mpi_call *call)
{
    MPI_Status spare;
    const MPI_Status *status = nt_demand_status(call, &spare);
    const int result = nt_mpi_forward(call);
    if (result != MPI_SUCCESS)
        return result;
    if (NT_HAS(call, destination))
        nt_observe_send(call);
    if (nt_arg_source(call) != MPI_PROC_NULL) {
        struct nt_transfer transfer = {.kind = NT_TRANSFER_RECEIVE,
                                       .group = nt_communicator_of(nt_arg_comm(call)).group};
        nt_read_status(status, &transfer);
        nt_mpi_record(call, &transfer);
    }
    return result;
}

/* The receive starts at the probe: that is where it takes its place in the order of messages. */
void nt_observe_match(struct nt_mpi_call *call)
{
    if ((NT_HAS(call, flag) && !*nt_arg_flag(call)) || nt_arg_source(call) == MPI_PROC_NULL)
        return;
    struct nt_operation receive = describe_receive(call);
    receive.active = true;
    nt_operation_add(call, NT_HANDLE_MESSAGE, NT_KEY(*nt_arg_message(call)), &receive);
}

int nt_perform_matched_receive(struct nt_mpi_call *call)
{
    if (!nt_arg_message(call))
        return nt_mpi_forward(call);
    const uint64_t message = NT_KEY(*nt_arg_message(call));
    const uint64_t epoch = nt_operation_epoch();
    MPI_Status spare;
    const MPI_Status *status = nt_demand_status(call, &spare);
    const int result = nt_mpi_forward(call);
    if (result != MPI_SUCCESS)
        return result;
    struct nt_operation receive = nt_operation_end(NT_HANDLE_MESSAGE, message, epoch, true);
    if (NT_HAS(call, request))
        nt_operation_add_request(call, &receive);
    else
        nt_operation_record_end(call, &receive, status);
    return result;
}
