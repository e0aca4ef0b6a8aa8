#include "import/part.h"

#include "base/file.h"
#include "base/page.h"
#include "base/text.h"
#include "format/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    WRITE_SIZE = 32 << 10,
};

const char *nt_part_setting_host(const struct nt_part_setting *setting)
{
    return *setting->recording->host ? setting->recording->host : "unknown";
}

static void describe_sampler(struct nt_imported_part *part)
{
    const struct nt_events *events = part->setting->events;
    const struct nt_perf_event *chosen = &events->list.items[events->chosen];
    const char *name = chosen->name;
    if (chosen->kind == NT_EVENT_IBS || chosen->kind == NT_EVENT_SPE)
        name = chosen->kind == NT_EVENT_IBS ? "ibs" : "spe";
    else if (chosen->kind == NT_EVENT_ACCESSES &&
             nt_text_starts_with(part->setting->recording->cpu_id, "GenuineIntel"))
        name = "pebs";
    char *reason = nt_text_copy("imported from a perf recording of");
    NT_VEC_EACH (event, &events->list)
        if (event->weighed)
            nt_text_append(&reason, "%s %s", event == chosen ? "" : " and", event->name);
    struct nt_sampler_record sampler = {.unit = nt_event_unit(chosen),
                                        .rate = (uint32_t)nt_event_rate(chosen)};
    sampler.name = nt_recorder_string(&part->recorder, name);
    sampler.reason = nt_recorder_string(&part->recorder, reason);
    NT_RECORDER_WRITE(&part->recorder, NT_RECORD_SAMPLER, 0, &sampler);
    nt_free(reason);
}

static void describe_process(struct nt_imported_part *part, uint32_t pid, uint64_t start)
{
    const struct nt_recording *recording = part->setting->recording;
    const struct nt_events *events = part->setting->events;
    struct nt_recorder *recorder = &part->recorder;
    const bool has_stacks = events->list.items[events->chosen].attr.sample_type & PERF_SAMPLE_CALLCHAIN;
    struct nt_process_record process = {.start = start,
                                        .pid = pid,
                                        .rank = -1,
                                        .ranks = -1,
                                        .flags = NT_PROCESS_IMPORTED | (has_stacks ? NT_PROCESS_STACKS : 0),
                                        .page_size = NT_PAGE_SIZE}; /* A recording does not tell. */
    process.host = nt_recorder_string(recorder, nt_part_setting_host(part->setting));
    process.command = nt_recorder_string(recorder, recording->command);
    NT_RECORDER_WRITE(recorder, NT_RECORD_PROCESS, 0, &process);
    const nt_by_cpu *nodes = &recording->cpu_nodes;
    const struct nt_cpu_nodes_record cpu_nodes = {0};
    nt_recorder_write(recorder, NT_RECORD_CPU_NODES, (uint32_t)nodes->count, &cpu_nodes, sizeof cpu_nodes,
                      nodes->items, nodes->count * sizeof *nodes->items);
    const struct nt_clock_record clock = {.time = start, .wall = start + recording->wall_clock_lead};
    if (recording->wall_clock_lead)
        NT_RECORDER_WRITE(recorder, NT_RECORD_CLOCK, 0, &clock);
}

struct nt_imported_part *nt_imported_part_create(const struct nt_part_setting *setting, uint32_t pid,
                                                 uint64_t number, uint64_t start)
{
    struct nt_imported_part *part = nt_alloc(1, sizeof *part);
    char host[NT_HOST_NAME_SIZE];
    nt_host_file_name(nt_part_setting_host(setting), host);
    part->setting = setting;
    part->path = nt_text_format("%s/%s.imported.%" PRIu32 ".%" PRIx64 NT_JOURNAL_SUFFIX, setting->journals,
                                host, pid, number);
    /* Another host's process ids mean nothing here. */
    part->perf_map = nt_text_format("%s/tmp/perf-%" PRIu32 ".map",
                                    nt_recording_is_local(setting->recording) ? "" : "[recorded host]", pid);
    part->last_time = start;
    nt_recorder_init(&part->recorder);
    part->objects.recorder = part->slots.recorder = &part->recorder;
    describe_process(part, pid, start);
    describe_sampler(part);
    uint32_t main_slot;
    nt_slots_take(&part->slots, NT_THREAD_MAIN, pid, &main_slot);
    return part;
}

void nt_imported_part_destroy(struct nt_imported_part *part)
{
    if (!part)
        return;
    nt_slots_free(&part->slots);
    nt_objects_free(&part->objects);
    nt_recorder_deinit(&part->recorder);
    nt_free(part->perf_map);
    nt_free(part->path);
    nt_free(part);
}

static bool write_out(struct nt_imported_part *part, struct nt_error *error)
{
    struct nt_journal_buffer *buffer = &part->recorder.buffer;
    const int fd = open(part->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    bool written = fd >= 0 && nt_file_write_all(fd, buffer->bytes.items, buffer->bytes.count);
    const int cause = errno;
    if (fd >= 0 && close(fd) != 0)
        written = false;
    else
        errno = cause;
    buffer->bytes.count = 0;
    return written || nt_fail(error, "cannot write to %s: %s; make room there, or choose another directory",
                              part->setting->journals, strerror(errno));
}

static struct nt_mapping *kernel_of(struct nt_imported_part *part)
{
    if (!part->kernel.name)
        part->kernel = nt_images_kernel(part->setting->images);
    return &part->kernel;
}

static bool is_kernel_address(uint64_t address)
{
    return address >> 63;
}

/** @p space is NULL for a guest's code. */
static uint32_t define_frame(struct nt_imported_part *part, const struct nt_space *space, uint64_t ip,
                             bool in_kernel, uint32_t caller)
{
    struct nt_frame_record frame = {.offset = ip, .caller = caller};
    if (space && in_kernel)
        frame.module = nt_mappings_module(kernel_of(part), &part->recorder);
    else if (space)
        frame.module = (uint32_t)(nt_mappings_code(&space->mappings, &part->recorder, ip, part->perf_map) >>
                                  NT_CODE_OFFSET_BITS);
    if (frame.module && !in_kernel)
        frame.offset -= nt_mappings_find(&space->mappings, ip)->bias;
    return NT_RECORDER_DEFINE(&part->recorder, NT_RECORD_FRAME, &frame);
}

static uint32_t define_stack(struct nt_imported_part *part, const struct nt_space *space,
                             const struct nt_sampled *sample)
{
    uint32_t frame = 0;
    for (size_t i = sample->depth; i-- > 0;)
        frame = define_frame(part, space, sample->callers[i], is_kernel_address(sample->callers[i]), frame);
    /* The mode of a precise sample is that of its interrupt, which may come later. It is needed only where
     * addresses have 32 bits. */
    const uint64_t ip = sample->access.ip;
    const bool in_kernel =
        is_kernel_address(ip) || (sample->mode == PERF_RECORD_MISC_KERNEL && ip >> 31 == 1);
    return ip ? define_frame(part, space, ip, in_kernel, frame) : frame;
}

static uint32_t find_block(struct nt_imported_part *part, const struct nt_space *space, uint64_t address)
{
    struct nt_finding finding;
    if (nt_objects_find_block(&part->objects, address, &finding))
        return finding.block;
    struct nt_mapping *mapping =
        is_kernel_address(address) ? kernel_of(part) : nt_space_find_data(space, address);
    if (!mapping)
        return 0;
    struct nt_mapping grown = *mapping;
    grown.start = nt_page_start(address);
    return nt_objects_find_elsewhere(&part->objects, address, address < mapping->start ? &grown : mapping)
        .block;
}

/** Where events measure different things, each is a region, so that reports can tell their samples apart. */
static uint32_t define_context(struct nt_imported_part *part, const struct nt_perf_event *event)
{
    const struct nt_region_record region = {.role = NT_ROLE_USER,
                                            .name = nt_recorder_string(&part->recorder, event->name)};
    const struct nt_context_record context = {
        .region = NT_RECORDER_DEFINE(&part->recorder, NT_RECORD_REGION, &region)};
    return NT_RECORDER_DEFINE(&part->recorder, NT_RECORD_CONTEXT, &context);
}

bool nt_imported_part_add_sample(struct nt_imported_part *part, const struct nt_space *space, uint32_t slot,
                                 const struct nt_happening *happening, struct nt_error *error)
{
    const struct nt_sampled *sample = &happening->sample;
    const struct nt_hardware_sample *access = &sample->access;
    const struct nt_perf_event *event = &part->setting->events->list.items[sample->event];
    if (sample->mode >= PERF_RECORD_MISC_GUEST_KERNEL)
        space = NULL;
    struct nt_sample_record record = {
        .time = nt_slot_advance(&part->slots.all.items[slot], happening->time),
        .address = access->address,
        .weight = sample->weighed ? sample->period : 0,
        .cpu = happening->cpu,
        .node = access->address ? nt_recording_node_at(part->setting->recording, access->physical_address)
                                : NT_NO_NODE,
        .flags = access->source.flags | (access->address ? NT_ACCESS_ADDRESSED : 0),
        .level = (uint8_t)access->source.level,
        .size = access->size,
        .latency = (uint16_t)NT_MIN(access->latency, UINT16_MAX),
    };
    record.frame = define_stack(part, space, sample);
    record.block = space && access->address ? find_block(part, space, access->address) : 0;
    record.context = part->setting->events->mixed ? define_context(part, event) : 0;
    NT_RECORDER_WRITE(&part->recorder, NT_RECORD_SAMPLE, slot, &record);
    if (event->gives_touches && record.block) {
        record.weight = sample->period;
        record.flags |= sample->refault ? NT_ACCESS_REFAULT : 0;
        NT_RECORDER_WRITE(&part->recorder, NT_RECORD_TOUCH, slot, &record);
    }
    part->last_time = NT_MAX(part->last_time, record.time);
    return part->recorder.buffer.bytes.count < WRITE_SIZE || write_out(part, error);
}

bool nt_imported_part_finish(struct nt_imported_part *part, const char *program, struct nt_error *error)
{
    struct nt_recorder *recorder = &part->recorder;
    struct nt_tallies_record tallies;
    memcpy(tallies.counts, recorder->tallies, sizeof tallies.counts);
    nt_slots_checkpoint(&part->slots);
    NT_RECORDER_WRITE(recorder, NT_RECORD_PROGRAM, nt_recorder_string(recorder, program),
                      &(struct nt_note_record){0});
    NT_RECORDER_WRITE(recorder, NT_RECORD_TALLIES, 0, &tallies);
    NT_RECORDER_WRITE(recorder, NT_RECORD_END, NT_ENDING_EXIT,
                      &(struct nt_end_record){.time = part->last_time});
    return write_out(part, error);
}
