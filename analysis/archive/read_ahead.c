#include "archive/read_ahead.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    TRAYS_EACH = NT_TRAYS / NT_MOST_DECODERS /* A decoder fills one while the caller empties the other. */
};

/** Decoder n of N takes the jobs n, n + N, and so on. */
struct decoder {
    const struct nt_decoding *decoding;
    size_t number;
    pthread_t thread;
    bool started; /**< If not, the caller does its jobs. */
    atomic_bool dismissed;
    sem_t empty;
    sem_t full;
};

struct nt_read_ahead {
    struct nt_decoding decoding;
    size_t next_job;
    struct decoder decoders[NT_MOST_DECODERS];
};

static size_t tray_of(const struct nt_decoding *decoding, size_t job)
{
    return job % (decoding->decoders * TRAYS_EACH);
}

static void *decode_share(void *argument)
{
    struct decoder *decoder = argument;
    const struct nt_decoding *decoding = decoder->decoding;
    for (size_t job = decoder->number; job < decoding->jobs; job += decoding->decoders) {
        TEMP_FAILURE_RETRY(sem_wait(&decoder->empty));
        if (decoder->dismissed)
            break;
        decoding->decode(decoding->state, decoder->number, job, tray_of(decoding, job));
        sem_post(&decoder->full);
    }
    return NULL;
}

struct nt_read_ahead *nt_read_ahead_start(const struct nt_decoding *decoding)
{
    struct nt_read_ahead *ahead = nt_alloc(1, sizeof *ahead);
    ahead->decoding = *decoding;
    for (size_t i = 0; i < decoding->decoders; i++) {
        struct decoder *decoder = &ahead->decoders[i];
        *decoder = (struct decoder){.decoding = &ahead->decoding, .number = i};
        sem_init(&decoder->empty, 0, TRAYS_EACH);
        sem_init(&decoder->full, 0, 0);
        decoder->started = pthread_create(&decoder->thread, NULL, decode_share, decoder) == 0;
    }
    return ahead;
}

size_t nt_read_ahead_next(struct nt_read_ahead *ahead)
{
    const struct nt_decoding *decoding = &ahead->decoding;
    const size_t job = ahead->next_job++;
    if (job > 0)
        sem_post(&ahead->decoders[(job - 1) % decoding->decoders].empty);
    struct decoder *decoder = &ahead->decoders[job % decoding->decoders];
    if (decoder->started)
        TEMP_FAILURE_RETRY(sem_wait(&decoder->full));
    else
        decoding->decode(decoding->state, decoder->number, job, tray_of(decoding, job));
    return tray_of(decoding, job);
}

void nt_read_ahead_stop(struct nt_read_ahead *ahead)
{
    for (size_t i = 0; ahead && i < ahead->decoding.decoders; i++) {
        struct decoder *decoder = &ahead->decoders[i];
        decoder->dismissed = true;
        sem_post(&decoder->empty);
        if (decoder->started)
            pthread_join(decoder->thread, NULL);
        sem_destroy(&decoder->empty);
        sem_destroy(&decoder->full);
    }
    nt_free(ahead);
}
