// Long rows of polls that end in a completion, by each of the calls that have a lane. For one rank. Prints
// how often it made each call.
#define OMPI_SKIP_MPICXX
#include "check.h"

#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

enum {
    ROW = 20000,
    ROUNDS = 5
};

static std::map<std::string, long> calls;

// NOLINTNEXTLINE(cert-dcl50-cpp, readability-non-const-parameter): the type is MPI's
static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("MPI failed");
}

// Receives `count` messages, which have as many ints as their tag says. `poll` gives how many it completed.
template <typename Poll> static void receive(const char *name, int count, int tag, Poll poll)
{
    std::vector<MPI_Request> requests(count);
    std::vector<int> buffer(static_cast<size_t>(count + 1) * tag);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < count; i++)
            MPI_Irecv(&buffer[static_cast<size_t>(i + 1) * tag], tag, MPI_INT, 0, tag, WORLD, &requests[i]);
        for (int i = 0; i < ROW; i++)
            CHECK(poll(count, requests.data()) == 0);
        for (int i = 0; i < count; i++)
            MPI_Send(buffer.data(), tag, MPI_INT, 0, tag, WORLD);
        calls[name] += ROW;
        for (int completed = 0; completed < count; calls[name]++)
            completed += poll(count, requests.data());
    }
}

static int test(int, MPI_Request *requests)
{
    int done = 0;
    MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    return done;
}

static int test_any(int count, MPI_Request *requests)
{
    int index = 0, done = 0;
    MPI_Status status;
    MPI_Testany(count, requests, &index, &done, &status);
    CHECK(!done || (status.MPI_SOURCE == 0 && requests[index] == MPI_REQUEST_NULL));
    return done;
}

static int test_all(int count, MPI_Request *requests)
{
    int done = 0;
    MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    return done ? count : 0;
}

static int test_some(int count, MPI_Request *requests)
{
    int completed = 0, indices[100];
    MPI_Testsome(count, requests, &completed, indices, MPI_STATUSES_IGNORE);
    return completed;
}

static void probe_and_fail()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    int found = 0;
    for (int i = 0; i < ROW; i++)
        MPI_Iprobe(0, 9, WORLD, &found, MPI_STATUS_IGNORE);
    calls["MPI_Iprobe"] += ROW;
    try {
        MPI_Iprobe(7, 9, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(false);
    } catch (const std::runtime_error &) {
        calls["MPI_Iprobe"]++;
    }
}

int main(int argc, char **argv)
{
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    probe_and_fail();
    receive("MPI_Test", 1, 1, test);
    receive("MPI_Testany", 7, 2, test_any);
    receive("MPI_Testall", 4, 3, test_all);
    receive("MPI_Testsome", 3, 4, test_some);
    receive("MPI_Testsome", 100, 5, test_some);
    std::thread([] { receive("MPI_Testany", 2, 6, test_any); }).join();
    for (const auto &call : calls)
        printf("%s %ld\n", call.first.c_str(), call.second);
    return MPI_Finalize();
}
