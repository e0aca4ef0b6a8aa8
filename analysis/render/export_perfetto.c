/*
 * Chrome's JSON trace format, an event a line. Perfetto sorts events by time, and keeps the file's order
 * among equal times. It takes a thread's id as unique among all processes, and id 0 as the kernel's idle
 * task.
 */
#include "base/text.h"
#include "machine/progress.h"
#include "numatrace.h"
#include "query/dataset.h"
#include "query/messages.h"
#include "query/terms.h"
#include "render/export.h"
#include "render/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    /** Nanoseconds by which an arrow ends early, so that it lies within its call even if a reader rounds. */
    ARROW_MARGIN = 2
};

/** An open region, and what was transferred directly within it. */
struct call {
    uint32_t region;
    uint64_t start;
    uint64_t transfers;
    uint64_t sent;
    uint64_t received;
    struct nt_transfer last;
};

struct writer {
    FILE *out;
    const struct nt_catalog *catalog;
    const struct nt_communication *communication;
    struct nt_messages *messages;
    char **quoted; /**< The catalog's strings as JSON, from their first use on. */
    const char *separator;
    /* Of the thread that is being read. */
    uint32_t thread;
    const struct nt_process *process;
    NT_VEC(struct call) calls;
    uint64_t time;
    uint64_t share_since;          /**< Its last point, or else its first sample; 0 before that. */
    struct nt_map bandwidth_since; /**< The last point of each curve. */
};

/** To release with free(). Never null, which Perfetto does not take for a name. */
static char *quote(const char *text)
{
    json_t *value = *text ? nt_json_text(text) : json_string("");
    char *quoted = json_dumps(value, NT_JSON_FLAGS);
    json_decref(value);
    return quoted;
}

static const char *quoted(const struct writer *writer, nt_string string)
{
    if (!writer->quoted[string])
        writer->quoted[string] = quote(nt_catalog_text(writer->catalog, string));
    return writer->quoted[string];
}

/** Releases @p text. */
static void put_made_text(const struct writer *writer, char *text)
{
    char *json = quote(text);
    fputs(json, writer->out);
    free(json);
    nt_free(text);
}

/**
 * Writes an event up to its name, which the caller adds with the rest. A main thread has its process's id.
 */
static void begin_event(struct writer *writer, char phase, uint32_t thread, uint64_t time)
{
    const struct nt_catalog *catalog = writer->catalog;
    const uint32_t pid = nt_thread_process(catalog, thread)->rank + 1;
    const uint32_t last_pid = catalog->processes.items[catalog->processes.count - 1].rank + 1;
    const uint64_t since = time - NT_MIN(time, catalog->run.start);
    fprintf(writer->out,
            "%s{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u,\"name\":",
            writer->separator, phase, pid, catalog->threads.items[thread].index ? last_pid + thread : pid,
            since / 1000, (unsigned)(since % 1000));
    writer->separator = ",\n";
}

/* Processes and threads */

/** Releases @p name. Perfetto shows the id after it, so it should not end in a number. */
static void put_names(struct writer *writer, const char *subject, char *name, uint32_t position)
{
    begin_event(writer, 'M', writer->thread, 0);
    fprintf(writer->out, "\"%s_name\",\"args\":{\"name\":", subject);
    put_made_text(writer, name);
    fputs("}}", writer->out);
    begin_event(writer, 'M', writer->thread, 0);
    fprintf(writer->out, "\"%s_sort_index\",\"args\":{\"sort_index\":%" PRIu32 "}}", subject, position);
}

static const char *program_of(const struct writer *writer)
{
    return nt_path_base(nt_catalog_text(writer->catalog, writer->process->program));
}

static void put_process_slice(struct writer *writer, char phase, uint64_t time)
{
    begin_event(writer, phase, writer->thread, time);
    put_made_text(writer, nt_text_copy(*program_of(writer) ? program_of(writer) : "process"));
    fputs(",\"cat\":\"process\"", writer->out);
}

static void begin_process(struct writer *writer)
{
    const struct nt_process *process = writer->process;
    const nt_string host = writer->catalog->hosts.items[process->host].name;
    char *name = process->auxiliary ? nt_text_format("%s, pid %" PRIu32, program_of(writer), process->pid)
                                    : nt_text_format("rank %" PRIu32, process->rank);
    if (host)
        nt_text_append(&name, " (%s)", nt_catalog_text(writer->catalog, host));
    put_names(writer, "process", name, process->rank);
    put_process_slice(writer, 'B', process->start);
    fprintf(writer->out,
            ",\"args\":{\"rank\":%" PRIu32 ",\"host\":%s,\"pid\":%" PRIu32 ",\"ending\":\"%s\"}}",
            process->rank, quoted(writer, host), process->pid, nt_ending_term(process->ending).key);
    if (process->call_gap) {
        begin_event(writer, 'i', writer->thread, process->call_gap);
        fputs("\"some calls are left out from here on\",\"cat\":\"process\",\"s\":\"p\"}", writer->out);
    }
}

/* Regions */

static void put_region(struct writer *writer, char phase, uint32_t row)
{
    const struct nt_region *region = &writer->catalog->regions.items[row];
    const char *category = nt_role_is_openmp(region->role) ? "openmp" : "user";
    begin_event(writer, phase, writer->thread, writer->time);
    fprintf(writer->out, "%s,\"cat\":\"%s\"", quoted(writer, region->name ? region->name : region->kind),
            nt_role_is_mpi(region->role) ? "mpi" : category);
}

static void enter(struct writer *writer, uint32_t region)
{
    NT_VEC_APPEND(&writer->calls, (struct call){.region = region, .start = writer->time});
    put_region(writer, 'B', region);
    fputc('}', writer->out);
}

static bool is_one_sided(const struct nt_transfer *transfer)
{
    return transfer->kind == NT_TRANSFER_PUT || transfer->kind == NT_TRANSFER_GET ||
           transfer->kind == NT_TRANSFER_ACCUMULATE;
}

static bool is_collective(const struct nt_transfer *transfer)
{
    return transfer->kind == NT_TRANSFER_COLLECTIVE_END || transfer->kind == NT_TRANSFER_COLLECTIVE_COMPLETE;
}

static void put_communicator(const struct writer *writer, uint32_t communicator)
{
    fprintf(writer->out, ",\"communicator\":%s",
            quoted(writer, writer->communication->communicators.items[communicator].name));
}

static void put_envelope(const struct writer *writer, const struct nt_transfer *transfer)
{
    const struct nt_communication *communication = writer->communication;
    const uint32_t communicator =
        is_one_sided(transfer) ? communication->windows.items[transfer->group].communicator : transfer->group;
    const uint32_t peer = nt_peer_rank(communication, communicator, transfer->peer, writer->process->rank);
    put_communicator(writer, communicator);
    if (peer != NT_NO_RANK)
        fprintf(writer->out, ",\"%s\":%" PRIu32, is_collective(transfer) ? "root" : "peer", peer);
    if (!is_collective(transfer) && !is_one_sided(transfer))
        fprintf(writer->out, ",\"tag\":%" PRId32, transfer->tag);
}

static void leave(struct writer *writer)
{
    const struct call *call = &writer->calls.items[--writer->calls.count];
    put_region(writer, 'E', call->region);
    if (call->transfers > 0)
        fprintf(writer->out, ",\"args\":{\"sent\":%" PRIu64 ",\"received\":%" PRIu64, call->sent,
                call->received);
    if (call->transfers == 1)
        put_envelope(writer, &call->last);
    fputs(call->transfers > 0 ? "}}" : "}", writer->out);
}

/* Messages */

static void take_transfer(struct writer *writer, const struct nt_event *event)
{
    const struct nt_transfer *transfer = &event->transfer;
    const bool receives = nt_transfer_is_receive(transfer);
    struct call *call = writer->calls.count > 0 ? &writer->calls.items[writer->calls.count - 1] : NULL;
    const uint64_t margin = call && receives ? NT_MIN(writer->time - call->start, (uint64_t)ARROW_MARGIN) : 0;
    nt_messages_add(writer->messages, writer->thread, event, writer->time - margin);
    if (call &&
        (receives || nt_transfer_is_send(transfer) || is_collective(transfer) || is_one_sided(transfer))) {
        call->transfers++;
        call->sent += transfer->sent;
        call->received += transfer->received;
        call->last = *transfer;
    }
}

/** Perfetto drops an arrow that ends before it starts, as one between two hosts' clocks may. */
static void put_arrows(struct writer *writer)
{
    struct nt_message message;
    for (uint64_t id = 1; !ferror(writer->out) && nt_messages_next(writer->messages, &message);) {
        if (message.received < message.sent)
            continue;
        begin_event(writer, 's', message.sender, message.sent);
        fprintf(writer->out,
                "\"message\",\"cat\":\"mpi\",\"id\":%" PRIu64 ",\"args\":{\"bytes\":%" PRIu64
                ",\"tag\":%" PRIu32,
                id, message.bytes, message.tag);
        put_communicator(writer, message.communicator);
        fputs("}}", writer->out);
        begin_event(writer, 'f', message.receiver, message.received);
        fprintf(writer->out, "\"message\",\"cat\":\"mpi\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", id++);
    }
}

/* Counters. A point of the archive tells of the time before it, and one of Perfetto's of the time after. */

/** Releases @p name. */
static void put_counter(struct writer *writer, uint64_t since, char *name, const char *unit, double value)
{
    begin_event(writer, 'C', writer->thread, since);
    put_made_text(writer, name);
    fprintf(writer->out, ",\"args\":{\"%s\":%.6g}}", unit, isfinite(value) ? value : 0);
}

static void put_remote_share(struct writer *writer, double share)
{
    const uint32_t index = writer->catalog->threads.items[writer->thread].index;
    put_counter(writer, writer->share_since, nt_text_format("remote share, thread %" PRIu32, index), "(%)",
                100 * share);
    writer->share_since = writer->time;
}

static void put_bandwidth(struct writer *writer, const struct nt_event *event)
{
    const struct nt_controller *controller = nt_catalog_curve(writer->catalog, event->curve);
    uint64_t *since = nt_map_insert(&writer->bandwidth_since, event->curve);
    for (uint8_t i = 0; controller && i < event->directions; i++)
        put_counter(writer, NT_MAX(*since, writer->process->start),
                    nt_controller_title(writer->catalog, controller, i), "(GB/s)", event->rates[i] / 1e9);
    *since = writer->time;
}

static void put_event(void *context, const struct nt_event *event)
{
    struct writer *writer = context;
    writer->time = NT_MAX(writer->time, event->time);
    if (event->kind == NT_EVENT_ENTER)
        enter(writer, event->region);
    else if (event->kind == NT_EVENT_LEAVE && writer->calls.count > 0)
        leave(writer);
    else if (event->kind == NT_EVENT_TRANSFER)
        take_transfer(writer, event);
    else if (event->kind == NT_EVENT_SAMPLE && !event->sample->touch && !writer->share_since)
        writer->share_since = writer->time;
    else if (event->kind == NT_EVENT_REMOTE_SHARE)
        put_remote_share(writer, event->share);
    else if (event->kind == NT_EVENT_BANDWIDTH)
        put_bandwidth(writer, event);
}

static bool put_thread(struct writer *writer, struct nt_archive *archive, struct nt_error *error)
{
    const uint32_t index = writer->catalog->threads.items[writer->thread].index;
    writer->process = nt_thread_process(writer->catalog, writer->thread);
    writer->time = writer->process->start;
    writer->share_since = 0;
    nt_map_clear(&writer->bandwidth_since);
    if (index == 0)
        begin_process(writer);
    const char *kind = nt_thread_kind_name(writer->catalog->threads.items[writer->thread].kind);
    put_names(writer, "thread", nt_text_format("thread %" PRIu32 " (%s)", index, kind), index);
    const bool whole = nt_archive_read_events(archive, writer->thread, put_event, writer, error);
    while (writer->calls.count > 0)
        leave(writer);
    if (index == 0) {
        put_process_slice(writer, 'E', NT_MAX(writer->time, writer->process->end));
        fputc('}', writer->out);
    }
    return whole;
}

bool nt_export_perfetto(struct nt_archive *archive, FILE *out, struct nt_error *error)
{
    static const struct nt_communication unreadable;
    const struct nt_catalog *catalog = nt_archive_catalog(archive);
    const struct nt_communication *communication = nt_archive_communication(archive, NULL);
    struct writer writer = {.out = out,
                            .catalog = catalog,
                            .communication = communication ? communication : &unreadable,
                            .quoted = nt_alloc(catalog->strings.keys.count + 1, sizeof *writer.quoted),
                            .separator = "\n"};
    writer.messages = nt_messages_create(catalog, writer.communication);
    fputs("{\"traceEvents\":[", out);
    bool whole = true;
    for (; writer.thread < catalog->threads.count && !ferror(out); writer.thread++) {
        nt_progress_show("exporting threads", writer.thread, catalog->threads.count);
        whole &= put_thread(&writer, archive, whole ? error : NULL);
    }
    put_arrows(&writer);
    nt_progress_clear();
    whole &= nt_messages_finish(writer.messages, whole ? error : NULL);
    fprintf(out,
            "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"format\":1,\"creator\":"
            "\"numatrace " NUMATRACE_VERSION "\",\"command\":%s,\"complete\":%s}}\n",
            quoted(&writer, catalog->run.command), whole && catalog->run.complete ? "true" : "false");
    for (size_t i = 0; i <= catalog->strings.keys.count; i++)
        free(writer.quoted[i]);
    nt_free(writer.quoted);
    NT_VEC_FREE(&writer.calls);
    nt_map_free(&writer.bandwidth_since);
    return whole;
}
