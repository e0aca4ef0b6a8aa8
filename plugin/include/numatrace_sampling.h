/**
 * numatrace's samplers, for tools of your own: samples the memory accesses of chosen threads of this process,
 * and counts the traffic of the host's memory controllers. Link with -lnumatrace_sampling. For C99, C++ and
 * later.
 *
 * The library interposes nothing, never prints and never exits. Any thread may call it, but no signal
 * handler. Later versions may add members at the end of any struct but numatrace_error, and values to any
 * enum.
 */
#ifndef NUMATRACE_SAMPLING_H
#define NUMATRACE_SAMPLING_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum numatrace_status {
    NUMATRACE_OK = 0,
    NUMATRACE_INVALID = 1,     /**< A wrong argument, or a call from the wrong place. */
    NUMATRACE_UNAVAILABLE = 2, /**< The machine lacks it, forbids it, or has run out of something. */
    NUMATRACE_NO_MEMORY = 3
};

/** Every function that takes one accepts NULL, and writes to it only on failure. */
struct numatrace_error {
    char message[1024]; /**< The cause and, where there is one, the cure. */
};

/* Samples */

enum numatrace_sample_flag {
    NUMATRACE_SAMPLE_ADDRESSED = 1 << 0, /**< `address` is known. */
    NUMATRACE_SAMPLE_LOAD = 1 << 1,
    NUMATRACE_SAMPLE_STORE = 1 << 2,
    NUMATRACE_SAMPLE_INFERRED = 1 << 3 /**< `address` is in the data used, but may not be the very byte. */
};

/** What served an access. Only the hardware samplers know. */
enum numatrace_level {
    NUMATRACE_LEVEL_UNKNOWN = 0,
    NUMATRACE_LEVEL_L1 = 1,
    NUMATRACE_LEVEL_FILL_BUFFER = 2,
    NUMATRACE_LEVEL_L2 = 3,
    NUMATRACE_LEVEL_L3 = 4,
    NUMATRACE_LEVEL_LOCAL_DRAM = 5,
    NUMATRACE_LEVEL_REMOTE_DRAM = 6,
    NUMATRACE_LEVEL_REMOTE_CACHE = 7,
    NUMATRACE_LEVEL_LOCAL_CACHE = 8, /**< Some cache of this node, such as another core complex's. */
    NUMATRACE_LEVEL_L4 = 9,          /**< Also a memory-side cache. */
    NUMATRACE_LEVEL_CXL = 10,
    NUMATRACE_LEVEL_PERSISTENT = 11,
    NUMATRACE_LEVEL_IO = 12,
    NUMATRACE_LEVEL_UNCACHED = 13,
    /* The hardware tells only what did not serve it. */
    NUMATRACE_LEVEL_BEYOND_L1 = 14,
    NUMATRACE_LEVEL_BEYOND_L2 = 15,
    NUMATRACE_LEVEL_BEYOND_L3 = 16
};

enum numatrace_unit {
    NUMATRACE_UNIT_NANOSECONDS = 0, /**< CPU time at the instruction, cache hits included. */
    NUMATRACE_UNIT_ACCESSES = 1
};

struct numatrace_sample {
    uint64_t time;    /**< Nanoseconds on CLOCK_MONOTONIC. */
    uint64_t ip;      /**< The instruction; 0 if unknown. */
    uint64_t address; /**< 0 unless NUMATRACE_SAMPLE_ADDRESSED. */
    uint64_t weight;  /**< What the sample stands for, in the batch's unit. */
    pid_t thread;
    int32_t cpu; /**< This and the nodes are the kernel's numbers, or -1 if unknown. */
    int32_t cpu_node;
    int32_t page_node; /**< Where the page was when the batch was made. */
    uint32_t flags;    /**< enum numatrace_sample_flag */
    uint32_t level;    /**< enum numatrace_level */
    uint32_t latency;  /**< Core cycles; 0 if unknown. */
};

/** It and its samples are valid until the callback returns. */
struct numatrace_batch {
    const struct numatrace_sample *const *samples; /**< Those of each thread are in time order. */
    size_t count;                                  /**< May be 0, if samples were lost. */
    uint32_t unit;                 /**< enum numatrace_unit. The same in all batches with samples. */
    uint64_t lost;                 /**< Since the last batch, for any cause. Of those: */
    uint64_t lost_to_full_buffers; /**< the callback was too slow for the rate, */
    uint64_t lost_to_throttling;   /**< or the kernel found the rate too high (an estimate). */
};

/** Runs on a thread of the library's, one call at a time for each sampler. It must return. */
typedef void numatrace_batch_callback(const struct numatrace_batch *batch, void *context);

/** Start from zeros, which give the defaults. */
struct numatrace_sampler_options {
    size_t size; /**< sizeof(struct numatrace_sampler_options) */
    numatrace_batch_callback *callback;
    void *context;
    /** "pebs", "ibs", "timer" or "signal"; by default "auto", the first of those that works. */
    const char *sampler;
    uint32_t rate;        /**< Samples per second and thread, as a request; by default 1000. */
    uint32_t min_latency; /**< The core cycles from which PEBS samples a load; by default 30. */
};

struct numatrace_sampler;

/**
 * Starts a sampler without any threads. One that was asked for by name is never replaced by another. @p
 * *sampler is NULL on failure.
 */
enum numatrace_status numatrace_sampler_start(const struct numatrace_sampler_options *options,
                                              struct numatrace_sampler **sampler,
                                              struct numatrace_error *error);

/** A static string, such as "timer". "auto" moves on if its first choice never delivers a sample. */
const char *numatrace_sampler_name(struct numatrace_sampler *sampler);

/** Samples a thread until it ends or is removed. @p thread is its gettid(), or 0 for the caller. */
enum numatrace_status numatrace_sampler_add_thread(struct numatrace_sampler *sampler, pid_t thread,
                                                   struct numatrace_error *error);

/** Its last samples come with the next batch. A thread that is not being sampled is no error. */
enum numatrace_status numatrace_sampler_remove_thread(struct numatrace_sampler *sampler, pid_t thread,
                                                      struct numatrace_error *error);

/** Waits until the callback has had all samples so far. Not from the callback. */
enum numatrace_status numatrace_sampler_flush(struct numatrace_sampler *sampler,
                                              struct numatrace_error *error);

/**
 * Delivers the last samples, and frees everything. Accepts NULL. It must not be called from the callback, nor
 * during another call.
 */
enum numatrace_status numatrace_sampler_stop(struct numatrace_sampler *sampler,
                                             struct numatrace_error *error);

/* Bandwidth */

/** Bytes through a memory controller, from every program on the host. A count that is not known is -1. */
struct numatrace_traffic {
    const char *controller; /**< As in "imc 3"; NULL for the sum of a socket's controllers of this memory. */
    const char *memory;     /**< "DRAM" or "HBM". */
    int64_t read;           /**< Some hardware does not tell reads from writes. */
    int64_t written;
    int64_t total;
    uint32_t socket;
};

struct numatrace_bandwidth_reading {
    const struct numatrace_traffic *const *traffic; /**< In the same order in every reading. */
    size_t count;
    uint64_t duration; /**< Nanoseconds since the last reading, or the start. */
};

/** For one thread at a time. */
struct numatrace_bandwidth;

/** @p *bandwidth is NULL on failure. */
enum numatrace_status numatrace_bandwidth_start(struct numatrace_bandwidth **bandwidth,
                                                struct numatrace_error *error);

/** @p *reading is valid until the next call with @p bandwidth. */
enum numatrace_status numatrace_bandwidth_read(struct numatrace_bandwidth *bandwidth,
                                               const struct numatrace_bandwidth_reading **reading,
                                               struct numatrace_error *error);

void numatrace_bandwidth_stop(struct numatrace_bandwidth *bandwidth); /**< Accepts NULL. */

#ifdef __cplusplus
}
#endif

#endif
