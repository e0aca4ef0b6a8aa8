/* Every way to send and receive, between 2 ranks that do the same. A message with tag T has T ints. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall
#include "check.h"

enum {
    ROOM = 100,
    MANY = 150
};

static int out[ROOM];
static int in[MANY][ROOM];
static int other;

static MPI_Request post(int tag)
{
    MPI_Request request;
    MPI_Irecv(in[tag], ROOM, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &request);
    return request;
}

static MPI_Request start(int tag)
{
    MPI_Request request;
    MPI_Isend(out, tag, MPI_INT, other, tag, WORLD, &request);
    return request;
}

static void send_modes(void)
{
    static char attached[4096];
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Request requests[] = {post(1), post(2), post(3), post(4), post(5), post(6), post(7), 0, 0, 0};
    MPI_Barrier(WORLD);
    MPI_Send(out, 1, MPI_INT, other, 1, WORLD);
    MPI_Bsend(out, 2, MPI_INT, other, 2, WORLD);
    MPI_Rsend(out, 3, MPI_INT, other, 3, WORLD);
    MPI_Ssend(out, 4, MPI_INT, other, 4, WORLD);
    MPI_Ibsend(out, 5, MPI_INT, other, 5, WORLD, &requests[7]);
    MPI_Irsend(out, 6, MPI_INT, other, 6, WORLD, &requests[8]);
    MPI_Issend(out, 7, MPI_INT, other, 7, WORLD, &requests[9]);
    MPI_Waitall(10, requests, MPI_STATUSES_IGNORE);
    void *detached = NULL;
    int size = 0;
    MPI_Buffer_detach(&detached, &size);
}

static void exchanges(void)
{
    MPI_Status status;
    MPI_Sendrecv(out, 8, MPI_INT, other, 8, in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == other && status.MPI_TAG == 8);
    MPI_Sendrecv_replace(in, 9, MPI_INT, other, 9, MPI_ANY_SOURCE, 9, WORLD, MPI_STATUS_IGNORE);
}

static void derived_types(void)
{
    MPI_Datatype strided;
    MPI_Type_vector(5, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Request requests[2];
    MPI_Irecv(in, 4, strided, other, 10, WORLD, &requests[0]);
    MPI_Isend(out, 2, strided, other, 10, WORLD, &requests[1]);
    MPI_Type_free(&strided);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void completions(void)
{
    int index = 0;
    int done = 0;
    int indices[3];
    MPI_Request any[] = {MPI_REQUEST_NULL, post(11), start(11)};
    while (index != MPI_UNDEFINED)
        MPI_Waitany(3, any, &index, MPI_STATUS_IGNORE);
    MPI_Request some[] = {MPI_REQUEST_NULL, start(12), post(12)};
    while (done != MPI_UNDEFINED)
        MPI_Waitsome(3, some, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Request one[] = {post(13), start(13)};
    for (int i = 0; i < 2; i += done)
        MPI_Test(&one[i], &done, MPI_STATUS_IGNORE);
    MPI_Request all[] = {start(14), MPI_REQUEST_NULL, post(14)};
    MPI_Status statuses[3];
    for (done = 0; !done;)
        MPI_Testall(3, all, &done, statuses);
    CHECK(statuses[2].MPI_TAG == 14);
    MPI_Request test_any[] = {start(15), post(15)};
    for (done = 0; !done || index != MPI_UNDEFINED;)
        MPI_Testany(2, test_any, &index, &done, MPI_STATUS_IGNORE);
    MPI_Request test_some[] = {MPI_REQUEST_NULL, start(16), post(16)};
    while (done != MPI_UNDEFINED)
        MPI_Testsome(3, test_some, &done, indices, statuses);
}

/* Tag 17, three times. */
static void persistent(void)
{
    MPI_Request requests[3];
    MPI_Recv_init(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 17, WORLD, &requests[0]);
    MPI_Send_init(out, 17, MPI_INT, other, 17, WORLD, &requests[1]);
    MPI_Send_init(out, 99, MPI_INT, other, 99, WORLD, &requests[2]); /* Never started. */
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
}

static void probes(void)
{
    MPI_Request requests[] = {start(18), start(19), start(20), 0};
    MPI_Probe(other, 18, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, ROOM, MPI_INT, other, 18, WORLD, MPI_STATUS_IGNORE);
    MPI_Message message;
    MPI_Mprobe(MPI_ANY_SOURCE, 19, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        MPI_Improbe(other, 20, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, ROOM, MPI_INT, &message, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* Tag 21. Small sends are complete at once, and then share one handle. */
static void many_requests(void)
{
    MPI_Request requests[2 * MANY];
    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(in[i], ROOM, MPI_INT, other, 21, WORLD, &requests[i]);
        requests[MANY + i] = start(21);
    }
    MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
}

static void without_messages(void)
{
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 99, WORLD);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 99, WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[4];
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 99, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 99, WORLD, &requests[1]);
    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 99, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 1, MPI_INT, &message, &requests[2]);
    requests[3] = post(99);
    MPI_Cancel(&requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static int errors;

// NOLINTNEXTLINE(readability-non-const-parameter): the type is MPI's
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    (void)code;
    errors++;
}

static void refused_calls(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Request request;
    CHECK(MPI_Send(out, 1, MPI_INT, 7, 99, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Isend(out, 1, MPI_DATATYPE_NULL, other, 99, WORLD, &request) != MPI_SUCCESS);
    CHECK(MPI_Recv(in, 1, MPI_INT, other, 99, MPI_COMM_NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Wait(NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Bcast(out, 1, MPI_INT, 7, WORLD) != MPI_SUCCESS);
    CHECK(errors == 5);
}

/* Tag 22, in the form that the MPI has. */
static void large_counts(void)
{
#if MPI_VERSION >= 4
    MPI_Sendrecv_c(out, 22, MPI_INT, other, 22, in, ROOM, MPI_INT, other, 22, WORLD, MPI_STATUS_IGNORE);
#else
    MPI_Sendrecv(out, 22, MPI_INT, other, 22, in, ROOM, MPI_INT, other, 22, WORLD, MPI_STATUS_IGNORE);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    other = 1 - rank_in(WORLD);
    send_modes();
    exchanges();
    derived_types();
    completions();
    persistent();
    probes();
    many_requests();
    large_counts();
    without_messages();
    refused_calls();
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
