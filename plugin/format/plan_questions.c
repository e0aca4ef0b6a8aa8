#include "format/plan_questions.h"

#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

static bool send_all(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool nt_message_send(int socket, const void *bytes, size_t size)
{
    return send_all(socket, &size, sizeof size) && send_all(socket, bytes, size);
}

static bool receive_all(int socket, uint64_t patience, void *bytes, size_t size)
{
    const struct timespec timeout = nt_timespec(patience);
    struct pollfd polled = {.fd = socket, .events = POLLIN};
    for (size_t done = 0; done < size;) {
        const int ready = ppoll(&polled, 1, &timeout, NULL);
        const ssize_t got = ready > 0 ? recv(socket, (char *)bytes + done, size - done, 0) : ready;
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

void *nt_message_receive(int socket, uint64_t patience, size_t *size)
{
    void *bytes = receive_all(socket, patience, size, sizeof *size) ? nt_alloc(*size + 1, 1) : NULL;
    if (bytes && receive_all(socket, patience, bytes, *size))
        return bytes;
    nt_free(bytes);
    return NULL;
}
