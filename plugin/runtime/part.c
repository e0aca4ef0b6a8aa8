#include "runtime/part.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/affinity.h"
#include "runtime/helper.h"
#include "runtime/say.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define WORTHWHILE_CPU_TIME (100 * NT_MILLISECOND)
#define WRITE_INTERVAL (390 * NT_MILLISECOND)
#define LONGEST_CONVERSION (1800 * NT_SECOND)
enum {
    WRITE_SIZE = 512 << 10,
    MOST_WARNINGS = 32,
    LONGEST_COMMAND = 2000,
    /* Checkpoints get rarer as the run goes on: a killed job's totals lack at most this part of it. */
    CHECKPOINTS_PER_AGE = 16,
    /* For topologies and the archive's fixed definitions. */
    RESERVED_BYTES = 256 << 10,
};

static struct nt_recorder *recorder_of(const struct nt_part *part)
{
    return &part->pipeline->recorder;
}

/** An equal share of MAX_SIZE; and of half the free space, since the program needs the disk too. */
static void set_budget(struct nt_part *part)
{
    const uint64_t ranks = part->traced_ranks;
    const uint64_t share =
        NT_MIN(nt_settings_size_limit(&part->setup->settings, ranks), part->free_space / 2) / ranks;
    recorder_of(part)->budget.limit = share - NT_MIN(share / 4, (uint64_t)RESERVED_BYTES) -
                                      nt_digest_file_reserve(&part->digest, share, ranks);
    if (part->setup->settings.calling_contexts) /* For a moment, the archive exists in both forms. */
        recorder_of(part)->budget.limit = recorder_of(part)->budget.limit / 5 * 3;
}

static uint64_t clock_domain(void)
{
    char boot[NT_BOOT_ID_SIZE];
    struct utsname names = {0};
    if (!nt_boot_id(boot))
        uname(&names);
    struct stat time_namespace = {0};
    stat("/proc/thread-self/ns/time", &time_namespace);
    const uint64_t kernel =
        nt_hash_add(nt_hash_bytes(boot, sizeof boot), nt_hash_bytes(&names, sizeof names));
    return nt_hash_add(kernel, time_namespace.st_ino);
}

static uint32_t record_command(struct nt_recorder *recorder)
{
    size_t size = 0;
    char *words = nt_file_read("/proc/self/cmdline", (size_t)1 << 24, &size);
    if (!words)
        return 0;
    size = NT_MIN(size - (size > 0), (size_t)LONGEST_COMMAND);
    for (size_t i = 0; i < size; i++)
        if (!words[i])
            words[i] = ' ';
    words[size] = '\0';
    const uint32_t command = nt_recorder_string(recorder, words);
    nt_free(words);
    return command;
}

/** Of a few tries, the pair between whose two readings the least time passed. */
static void record_clocks(struct nt_recorder *recorder)
{
    struct nt_clock_record best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        const uint64_t before = nt_now(), wall = nt_clock_read(CLOCK_REALTIME), span = nt_now() - before;
        if (span < shortest)
            best = (struct nt_clock_record){.time = before + span / 2, .wall = wall};
        shortest = NT_MIN(shortest, span);
    }
    NT_RECORDER_WRITE(recorder, NT_RECORD_CLOCK, 0, &best);
}

static void record_subset(struct nt_recorder *recorder, const struct nt_setup *setup)
{
    struct nt_subset_record subset = {.hosts = nt_recorder_string(recorder, setup->settings.hosts)};
    if (setup->job.rank >= 0)
        subset.ranks = nt_recorder_string(recorder, nt_chosen_ranks_list(&setup->chosen, &setup->settings));
    if (subset.ranks || subset.hosts)
        NT_RECORDER_WRITE(recorder, NT_RECORD_SUBSET, 0, &subset);
}

/** Whether this is the rank that prints what all have to say. */
static bool speaks(const struct nt_part *part)
{
    return part->rank <= part->setup->chosen.first;
}

void nt_part_begin(struct nt_part *part, uint64_t started)
{
    const struct nt_setup *setup = part->setup;
    struct nt_recorder *recorder = recorder_of(part);
    struct utsname names = {0};
    uname(&names);
    snprintf(part->host, sizeof part->host, "%s", names.nodename);
    part->rank = setup->job.rank;
    part->ranks = setup->job.ranks;
    part->traced_ranks = setup->chosen.count;
    part->free_space = UINT64_MAX;
    part->started = started;
    nt_pause_init(&part->pipeline->pause, started, setup->settings.delay, setup->settings.duration);
    part->output.descriptor = -1;
    nt_digest_file_init(&part->digest, setup, started);
    set_budget(part);

    struct nt_process_record process = {
        .start = started,
        .clock_domain = clock_domain(),
        .pid = (uint32_t)setup->pid,
        .rank = part->rank,
        .ranks = part->ranks,
        .flags = (setup->preloaded ? NT_PROCESS_PRELOADED : 0U) |
                 (setup->settings.stacks ? NT_PROCESS_STACKS : 0U) |
                 (setup->settings.calling_contexts ? NT_PROCESS_CALLING_CONTEXTS : 0U),
        .page_size = (uint32_t)sysconf(_SC_PAGESIZE),
    };
    process.host = nt_recorder_string(recorder, part->host);
    process.program = nt_recorder_string(recorder, setup->program);
    process.command = record_command(recorder);
    NT_RECORDER_WRITE(recorder, NT_RECORD_PROCESS, 0, &process);
    record_subset(recorder, setup);
    record_clocks(recorder);

    NT_VEC_EACH (message, &setup->warnings)
        nt_part_warn(part, *message);
    struct nt_error warning;
    struct nt_numa_nodes *nodes = &part->pipeline->nodes;
    if (!nt_numa_nodes_init(nodes, &warning))
        nt_part_warn(part, warning.message);
    const struct nt_cpu_nodes_record cpus = {0};
    nt_recorder_write(recorder, NT_RECORD_CPU_NODES, (uint32_t)nodes->of_cpus.count, &cpus, sizeof cpus,
                      nodes->of_cpus.items, nodes->of_cpus.count * sizeof *nodes->of_cpus.items);
}

void nt_part_warn(struct nt_part *part, const char *message)
{
    bool added = false;
    if (part->warnings.keys.count < MOST_WARNINGS)
        nt_interner_add(&part->warnings, message, strlen(message), &added);
    if (!added)
        return;
    nt_recorder_note(recorder_of(part), message);
    if (part->state == NT_PART_OPEN && speaks(part))
        nt_say("%s", message);
}

void nt_part_set_rank(struct nt_part *part, int32_t rank, int32_t ranks, const char *library)
{
    part->rank = rank;
    part->ranks = ranks;
    part->traced_ranks =
        nt_chosen_ranks_of(&part->setup->settings, part->setup->job.rank < 0 ? -1 : rank, ranks).count;
    set_budget(part);
    const struct nt_rank_record record = {
        .rank = rank, .ranks = ranks, .library = nt_recorder_string(recorder_of(part), library)};
    NT_RECORDER_WRITE(recorder_of(part), NT_RECORD_RANK, 0, &record);
    part->written_at = 0;
}

static void write_out(struct nt_part *part, uint64_t now)
{
    struct nt_recorder *recorder = recorder_of(part);
    struct nt_error error = {"out of memory"};
    if (!nt_output_write(&part->output, recorder->buffer.bytes.items, recorder->buffer.bytes.count, &error) ||
        recorder->broken) {
        nt_say("%s. Tracing stops here and the program runs on; `numatrace merge` recovers what was written",
               error.message);
        part->state = NT_PART_FAILED;
    } else {
        nt_digest_file_follow(&part->digest, recorder, &part->output, now);
    }
    recorder->buffer.bytes.count = 0;
    part->written_at = now;
}

static void write_beginning(struct nt_part *part)
{
    const struct nt_recorder *recorder = recorder_of(part);
    const size_t size = recorder->buffer.bytes.count;
    write_out(part, nt_now());
    struct nt_error error;
    if (part->state == NT_PART_OPEN && part->setup->settings.journal_directory &&
        !nt_output_divert(&part->output, part->setup, recorder->buffer.bytes.items, size,
                          nt_recorder_string_count(recorder), &error)) {
        nt_error_set(&error, "%s; the journal goes to the output directory", error.message);
        nt_part_warn(part, error.message);
    }
}

void nt_part_open(struct nt_part *part)
{
    if (part->state != NT_PART_IN_MEMORY)
        return;
    struct nt_error error;
    if (!nt_output_open(&part->output, part->setup, part->host, part->exposed, &error)) {
        nt_say("%s. The program runs untraced", error.message);
        part->state = NT_PART_FAILED;
        return;
    }
    part->state = NT_PART_OPEN;
    part->free_space = nt_output_free_space(&part->output);
    set_budget(part);
    if (speaks(part)) {
        if (part->output.moved && part->setup->settings.output)
            nt_say("%s holds another run, so this one goes to %s", part->setup->settings.output,
                   part->output.directory);
        NT_VEC_EACH (warning, &part->warnings.keys)
            nt_say("%s", warning->bytes);
    }
    write_beginning(part);
    if (part->state != NT_PART_OPEN || !nt_output_claim_topology(&part->output, part->host))
        return;
    /* If this fails, the conversion at the end saves it. */
    nt_helper_run(part->setup, (const char *[]){"save-topology", part->output.directory, NULL}, 0, NULL);
    if (!part->exposed && !part->setup->settings.no_bandwidth)
        nt_traffic_log_start(&part->traffic, &part->pipeline->slots);
}

static bool has_worked(const struct nt_part *part)
{
    const uint64_t own = nt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    return part->uses_runtime ||
           nt_clock_read(CLOCK_PROCESS_CPUTIME_ID) >= part->setup->cpu_time + own + WORTHWHILE_CPU_TIME;
}

static void checkpoint(struct nt_part *part, uint64_t now)
{
    nt_affinity_follow(part->pipeline);
    nt_pipeline_checkpoint(part->pipeline);
    record_clocks(recorder_of(part));
    const uint64_t interval = NT_MAX(NT_SECOND, (now - part->started) / CHECKPOINTS_PER_AGE);
    part->checkpoint_at = now + interval;
}

void nt_part_tend(struct nt_part *part, uint64_t now)
{
    if (part->state == NT_PART_IN_MEMORY && has_worked(part))
        nt_part_open(part);
    if (part->state != NT_PART_OPEN)
        return;
    nt_traffic_log_tend(&part->traffic, &part->pipeline->slots, now);
    const struct nt_recorder *recorder = recorder_of(part);
    const size_t waiting = recorder->buffer.bytes.count;
    const uint64_t interval = waiting > 0 ? WRITE_INTERVAL : (NT_HEARTBEAT_SECONDS - 1) * NT_SECOND;
    if (waiting < WRITE_SIZE && now < part->written_at + interval && !recorder->broken)
        return;
    if (now >= part->checkpoint_at && !nt_budget_is_exhausted(&recorder->budget))
        checkpoint(part, now);
    write_out(part, now);
}

uint64_t nt_part_patience(const struct nt_setup *setup)
{
    return setup->settings.finalize_wait * NT_SECOND + LONGEST_CONVERSION;
}

static void leave_for_later(const struct nt_part *part, enum nt_ending ending)
{
    /* A rank's child that ends early is not the end of the run. */
    const bool ends_run =
        ending != NT_ENDING_EXEC && (part->uses_runtime || part->setup->job.is_target || part->ranks <= 1);
    if (ends_run && nt_output_claim_closing(&part->output))
        nt_say("journals in %s, to be merged later; next: numatrace report %s", part->output.directory,
               part->output.directory);
}

static void hand_to_merge(struct nt_part *part, enum nt_ending ending)
{
    /* A rank that fails or execs must not hold up the job. One that ends well waits, or its exit status could
     * make the launcher kill the merge. */
    const bool waits = ending == NT_ENDING_MPI_FINALIZE || (ending == NT_ENDING_EXIT && part->ranks > 1);
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%lu", waits ? part->setup->settings.finalize_wait : 0);
    const char *const arguments[] = {"finish", part->output.directory, part->output.part, seconds, NULL};
    const bool aborts = ending == NT_ENDING_MPI_ABORT;
    struct nt_error error;
    nt_error_set(&error, "rank %d %s", part->rank,
                 aborts ? "called MPI_Abort" : "ended without MPI_Finalize");
    const bool handed =
        aborts || nt_helper_run(part->setup, arguments, nt_part_patience(part->setup), &error);
    /* The launcher will now kill the other ranks, so none of them will have the last word. */
    const bool fails_job = aborts || (ending == NT_ENDING_EXIT_BEFORE_FINALIZE && part->ranks > 1);
    if (!handed || (fails_job && nt_output_claim_closing(&part->output)))
        nt_say("%s; the journals are kept; next: numatrace merge %s", error.message, part->output.directory);
}

static void hand_over(struct nt_part *part, enum nt_ending ending)
{
    struct nt_error error;
    if (!nt_output_bring_home(&part->output, &error))
        nt_say("%s", error.message);
    else if (nt_settings_merge_later(&part->setup->settings, part->traced_ranks))
        leave_for_later(part, ending);
    else
        hand_to_merge(part, ending);
}

void nt_part_end(struct nt_part *part, enum nt_ending ending, uint64_t time)
{
    if (has_worked(part))
        nt_part_open(part);
    nt_traffic_log_stop(&part->traffic, &part->pipeline->slots, time);
    /* A wrapper that only passes on to the real program leaves no trace of its own. */
    const bool discard = ending == NT_ENDING_EXEC && !has_worked(part);
    if (part->state == NT_PART_OPEN && !discard) {
        nt_pipeline_stop(part->pipeline, time);
        checkpoint(part, time);
        NT_RECORDER_WRITE(recorder_of(part), NT_RECORD_END, ending,
                          &(struct nt_end_record){.time = nt_now()});
        write_out(part, time);
        if (part->state == NT_PART_OPEN)
            hand_over(part, ending);
    }
    nt_output_close(&part->output, discard);
    nt_digest_file_deinit(&part->digest);
    nt_interner_free(&part->warnings);
}
