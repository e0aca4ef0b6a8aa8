/**
 * A sampler watches one thread at a time, through a stream. All its functions run on the collector's thread.
 *
 * To add one: write its file with a `struct nt_sampler`, declare that below, put it in the order of
 * preference in choice.c, and describe it in docs/samplers.md.
 */
#ifndef NT_SAMPLERS_SAMPLER_H
#define NT_SAMPLERS_SAMPLER_H

#include "base/error.h"
#include "base/vocabulary.h"
#include "decode/perf_ring.h"
#include "decode/process_image.h"
#include "format/settings.h"

#include <sys/types.h>

enum {
    NT_STACK_BYTES_OF_SAMPLE = 8192, /**< With the STACKS setting. */
    NT_STACK_BYTES_OF_FAULT = 768,   /**< Enough to get out of memset and unoptimised container code. */
};

/** The longest that the collector sleeps, in nanoseconds. */
#define NT_LONGEST_DRAIN_INTERVAL UINT64_C(200000000)

enum nt_raw_kind {
    NT_RAW_STALL,  /**< The timer came after an instruction that took its time. */
    NT_RAW_FAULT,  /**< A page fault; `weight` counts the faults that it stands for. */
    NT_RAW_UNUSED, /**< Only brings `faults` and `system_time`. */
    NT_RAW_ACCESS, /**< The hardware names the instruction, the address and what served it. */
};

struct nt_raw_sample {
    enum nt_raw_kind kind;
    uint64_t time;
    uint64_t weight;
    uint32_t cpu;
    uint16_t flags;     /**< enum nt_access_flag, as far as the sampler knows. */
    uint64_t address;   /**< If the flags say so. */
    uint64_t page_size; /**< Faults; 0 if unknown. */
    uint64_t kernel_ip; /**< If the thread was in the kernel; the registers then show where it went in. */
    const struct nt_registers *registers; /**< NULL if there are none. */
    struct nt_stack_copy stack;
    uint64_t faults; /**< Since the stream's last sample, like `system_time`. */
    uint64_t system_time;
    /* Only accesses have these; see struct nt_sample_record. */
    uint64_t ip;
    uint16_t latency;
    uint8_t level;
    uint8_t size;
};

struct nt_sample_sink {
    void (*take)(void *context, const struct nt_raw_sample *sample);
    /** The size of a page that the thread has just been given, which a fault's own sample cannot know. */
    void (*learn_page_size)(void *context, uint64_t address, uint64_t size);
    void *context;
    uint64_t *tallies; /**< By enum nt_tally. */
    struct nt_perf_scratch *scratch;
};

struct nt_sampled_thread {
    pid_t tid;
    uint64_t fs_base;
    uint64_t stack_low;
    uint64_t stack_high;
};

/** The start of each sampler's own state of a thread. */
struct nt_stream {
    const struct nt_sampler *sampler;
    int descriptor;     /**< To poll for a ring that is filling, or -1. */
    bool impatient;     /**< It wants the next drain within a few milliseconds. */
    uint64_t user_time; /**< For choice.c: the thread's, when last looked at. */
};

/** The start of what a sampler keeps for a whole process. One block, for nt_free() after its last stream. */
struct nt_sampler_plan {
    char scope[64]; /**< What it samples, in the user's terms; empty if that is plain. */
};

struct nt_sampler {
    const char *name;
    enum nt_unit unit;
    /** Hardware samplers: whether the machine has that hardware at all. Cheap. */
    bool (*is_offered)(struct nt_error *error);
    /** Optional: called once before the first `open`. NULL on failure. */
    struct nt_sampler_plan *(*plan)(const struct nt_settings *settings, struct nt_error *error);
    /** Starts sampling. NULL on failure, with the true cause and its cure in @p error. */
    struct nt_stream *(*open)(struct nt_sampler_plan *plan, const struct nt_settings *settings,
                              const struct nt_sampled_thread *thread, struct nt_error *error);
    /** Gives the sink the samples taken up to @p horizon, in time order, and leaves later ones. */
    void (*drain)(struct nt_stream *stream, uint64_t horizon, const struct nt_sample_sink *sink);
    /** Counts the last losses, and frees the stream. */
    void (*close)(struct nt_stream *stream, uint64_t *tallies);
};

extern const struct nt_sampler nt_pebs_sampler;
extern const struct nt_sampler nt_ibs_sampler;
extern const struct nt_sampler nt_timer_sampler;
extern const struct nt_sampler nt_signal_sampler;
/** Not a choice of the user's: it goes with every sampler that uses perf events. */
extern const struct nt_sampler nt_fault_sampler;

#endif
