#include "import/kernel_records.h"

#include "base/text.h"
#include "decode/ibs.h"
#include "decode/perf_sample.h"

#include <stdlib.h>
#include <sys/mman.h>

static struct nt_ibs_quirks ibs_quirks_of(const char *cpu_id)
{
    static const char vendor[] = "AuthenticAMD,";
    if (!nt_text_starts_with(cpu_id, vendor))
        return (struct nt_ibs_quirks){0};
    char *end;
    const unsigned long family = strtoul(cpu_id + strlen(vendor), &end, 10);
    return *end == ',' ? nt_ibs_quirks_of((unsigned)family, (unsigned)strtoul(end + 1, NULL, 10))
                       : (struct nt_ibs_quirks){0};
}

static struct nt_hardware_sample access_of(const struct nt_perf_event *event,
                                           const struct nt_perf_sample *sample, const char *cpu_id)
{
    struct nt_hardware_sample access;
    if (event->kind == NT_EVENT_IBS &&
        nt_ibs_decode(sample->raw, sample->raw_size, ibs_quirks_of(cpu_id), &access)) {
        access.ip = access.ip ? access.ip : sample->ip;
        return access;
    }
    access =
        (struct nt_hardware_sample){.ip = sample->ip, .source = nt_data_source_decode(sample->data_source)};
    /* Other events leave a stale address in the field, or use it and the weight for something else. */
    const bool is_access =
        nt_event_samples_accesses(event) || (access.source.flags & (NT_ACCESS_LOAD | NT_ACCESS_STORE));
    if (is_access)
        access.latency = (uint32_t)NT_MIN(sample->weight, UINT32_MAX);
    if (is_access || event->kind == NT_EVENT_FAULTS || event->kind == NT_EVENT_BREAKPOINT) {
        access.address = sample->address;
        access.physical_address = sample->physical_address;
    }
    return access;
}

/** The chain has a marker before the kernel's part and the user's, and each part starts with an ip. */
static void copy_callers(const struct nt_perf_sample *sample, struct nt_sampled *sampled)
{
    struct nt_cursor chain = {.next = sample->callchain, .left = sample->callchain_length * sizeof(uint64_t)};
    sampled->callers = chain.left ? nt_alloc(sample->callchain_length, sizeof(uint64_t)) : NULL;
    for (bool first = true, starts_part = true; chain.left > 0;) {
        const uint64_t address = nt_cursor_u64(&chain);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            starts_part = true;
            continue;
        }
        /* The very first is the sample's own ip, unless the chain leaves out the kernel, where that lies. */
        const bool is_own = first && (address ^ sampled->access.ip) >> 63 == 0;
        if (!is_own && address != 0)
            sampled->callers[sampled->depth++] = starts_part ? address : address - 1;
        first = starts_part = false;
    }
}

static bool check_stamp(const struct nt_happening *happening, struct nt_error *error)
{
    return (happening->time <= NT_LATEST_TIME &&
            (happening->cpu < NT_PERF_MOST_CPUS || happening->cpu == NT_NO_CPU)) ||
           nt_fail(error, "it is damaged: a record has an impossible time or CPU");
}

static bool take_sample(const struct nt_kernel_records *records, struct nt_perf_event *event,
                        struct nt_perf_record *record, struct nt_error *error)
{
    struct nt_perf_sample sample;
    record->body.overrun = !nt_perf_sample_parse(&event->attr, record->body.next, record->body.left, &sample);
    if (record->body.overrun || event->kind == NT_EVENT_AUX_LEADER)
        return true;
    struct nt_happening happening = {
        .time = sample.time,
        .kind = NT_HAPPENING_SAMPLE,
        .pid = sample.pid,
        .tid = sample.tid,
        .cpu = event->attr.sample_type & PERF_SAMPLE_CPU ? sample.cpu : NT_NO_CPU,
        .sample = {.access = access_of(event, &sample, records->recording->cpu_id),
                   .period = nt_event_period(event, sample.period),
                   .event = (uint16_t)(event - records->events->list.items),
                   .mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
                   .refault = sample.data_page_size != 0},
    };
    if (!check_stamp(&happening, error))
        return false;
    /* IBS picks any operation, and only loads and stores are accesses. */
    const struct nt_hardware_sample *access = &happening.sample.access;
    happening.sample.weighed =
        event->weighed && (event->kind != NT_EVENT_IBS || access->address || access->source.flags);
    event->samples++;
    copy_callers(&sample, &happening.sample);
    return nt_queue_add(records->queue, &happening, error);
}

/** Other records end with some of a sample's fields. */
static struct nt_happening read_stamp(const struct perf_event_attr *attr, const struct nt_cursor *body)
{
    const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                            PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    const struct perf_event_attr stamp_attr = {
        .sample_type =
            attr->sample_id_all ? attr->sample_type & fields & ~(uint64_t)PERF_SAMPLE_IDENTIFIER : 0};
    const size_t size =
        attr->sample_id_all ? (size_t)__builtin_popcountll(attr->sample_type & fields) * sizeof(uint64_t) : 0;
    struct nt_perf_sample stamp = {0};
    if (size <= body->left)
        nt_perf_sample_parse(&stamp_attr, body->next + body->left - size, size, &stamp);
    return (struct nt_happening){.time = stamp.time == UINT64_MAX ? 0 : stamp.time,
                                 .pid = stamp.pid,
                                 .tid = stamp.tid,
                                 .cpu = stamp_attr.sample_type & PERF_SAMPLE_CPU ? stamp.cpu : NT_NO_CPU};
}

static void read_task(struct nt_cursor *body, enum nt_happening_kind kind, struct nt_happening *happening)
{
    happening->kind = kind;
    happening->pid = nt_cursor_u32(body);
    happening->tid = nt_cursor_u32(body);
}

static void read_file_identity(struct nt_recording *recording, struct nt_perf_record *record,
                               struct nt_mapped *mapping)
{
    struct nt_cursor *body = &record->body;
    if (record->misc & NT_PERF_MISC_MMAP_BUILD_ID) {
        const size_t size = nt_cursor_u32(body) & 0xff;
        const unsigned char *id = nt_cursor_take(body, NT_PERF_BUILD_ID_BYTES, 1);
        mapping->build_id = nt_recording_hexadecimal(recording, id, id ? size : 0);
    } else {
        nt_cursor_u64(body); /* The device, whose number differs between hosts and containers. */
        mapping->inode = nt_cursor_u64(body);
        nt_cursor_u64(body);
    }
}

/** False for a guest's mapping, and for an empty one. */
static bool read_mapping(struct nt_recording *recording, struct nt_perf_record *record,
                         struct nt_mapped *mapping)
{
    struct nt_cursor *body = &record->body;
    const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    *mapping = (struct nt_mapped){.build_id = "",
                                  .executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
                                  .kernel = mode == PERF_RECORD_MISC_KERNEL};
    mapping->start = nt_cursor_u64(body);
    mapping->end = mapping->start + nt_cursor_u64(body);
    mapping->offset = nt_cursor_u64(body);
    if (record->type == PERF_RECORD_MMAP2) {
        read_file_identity(recording, record, mapping);
        const uint32_t protection = nt_cursor_u32(body), flags = nt_cursor_u32(body);
        mapping->inaccessible = protection == PROT_NONE && flags != 0;
    }
    mapping->path = nt_recording_text(recording, body, body->left);
    return mode < PERF_RECORD_MISC_GUEST_KERNEL && (mapping->kernel || mapping->start < mapping->end);
}

/** False if the record tells nothing about tasks or their memory. */
static bool read_change(struct nt_recording *recording, struct nt_perf_record *record,
                        struct nt_happening *happening)
{
    struct nt_cursor *body = &record->body;
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_task(body, NT_HAPPENING_MAPPING, happening);
        return read_mapping(recording, record, &happening->mapping);
    case PERF_RECORD_COMM:
        read_task(body, record->misc & PERF_RECORD_MISC_COMM_EXEC ? NT_HAPPENING_EXEC : NT_HAPPENING_NAME,
                  happening);
        happening->name = nt_recording_text(recording, body, body->left);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        happening->kind = record->type == PERF_RECORD_FORK ? NT_HAPPENING_FORK : NT_HAPPENING_EXIT;
        happening->pid = nt_cursor_u32(body);
        happening->fork.parent = nt_cursor_u32(body);
        happening->tid = nt_cursor_u32(body);
        happening->fork.inherits = !(record->misc & NT_PERF_MISC_FORK_WITHOUT_MAPS);
        return true;
    case PERF_RECORD_ITRACE_START:
        read_task(body, NT_HAPPENING_SWITCH, happening);
        return true;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        happening->kind = NT_HAPPENING_SWITCH;
        return !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
    default:
        return false;
    }
}

bool nt_kernel_records_take(const struct nt_kernel_records *records, struct nt_perf_record *record,
                            struct nt_error *error)
{
    struct nt_perf_event *event = nt_events_find(records->events, record);
    if (!event)
        return nt_fail(error, "it is damaged: a sample belongs to none of its events");
    if (record->type == PERF_RECORD_SAMPLE)
        return take_sample(records, event, record, error);
    struct nt_happening happening = read_stamp(&event->attr, &record->body);
    nt_losses_add(records->losses, records->events, record, happening.time);
    if (!read_change(records->recording, record, &happening) || record->body.overrun)
        return true;
    return check_stamp(&happening, error) && nt_queue_add(records->queue, &happening, error);
}
