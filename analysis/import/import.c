#include "import/import.h"

#include "base/text.h"
#include "format/run_directory.h"
#include "import/container.h"
#include "import/importer.h"
#include "import/kernel_records.h"
#include "import/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int nt_import_open(const char *path, struct nt_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        if (nt_files_exist(nt_path_in(path, "data.0").text))
            nt_error_set(error, NT_DIRECTORY_FORM);
        else
            nt_error_set(error, "it is a directory; name the file that perf wrote");
        return -1;
    }
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        nt_error_set(error, "%s", strerror(errno));
    return fd;
}

static bool take_event(void *context, struct nt_cursor attr, struct nt_cursor ids, struct nt_error *error)
{
    return nt_events_add(&((struct nt_importer *)context)->events, attr, ids, error);
}

static bool take_feature(void *context, uint64_t number, struct nt_cursor bytes, struct nt_error *error)
{
    return nt_recording_add_feature(&((struct nt_importer *)context)->recording, number, bytes, error);
}

static bool take_trace(void *context, struct nt_cursor bytes, struct nt_error *error)
{
    return nt_traces_take_bytes(&((struct nt_importer *)context)->traces, bytes, error);
}

static bool take_record(void *context, struct nt_perf_record *record, struct nt_error *error)
{
    struct nt_importer *importer = context;
    const struct nt_kernel_records records = {&importer->recording, &importer->events, &importer->queue,
                                              &importer->losses};
    switch (record->type) {
    case NT_PERF_RECORD_FINISHED_ROUND:
        return nt_queue_end_round(&importer->queue, error);
    case NT_PERF_RECORD_BUILD_ID:
        nt_recording_add_build_id(&importer->recording, record);
        return true;
    case NT_PERF_RECORD_EVENT_UPDATE:
        nt_events_update(&importer->events, &record->body);
        return true;
    case NT_PERF_RECORD_AUXTRACE_INFO:
    case NT_PERF_RECORD_AUXTRACE:
    case NT_PERF_RECORD_TIME_CONV:
        return nt_traces_take_record(&importer->traces, record, error);
    default:
        return record->type >= NT_PERF_RECORD_ATTR ||
               (nt_events_settle(&importer->events, &importer->recording, error) &&
                nt_kernel_records_take(&records, record, error));
    }
}

static bool follow(void *tasks, const struct nt_happening *happening, struct nt_error *error)
{
    return nt_tasks_follow(tasks, happening, error);
}

static void init(struct nt_importer *importer, const struct nt_input *input, const char *journals,
                 const char *event)
{
    *importer = (struct nt_importer){
        .events.wanted = event,
        .queue = {.deliver = follow, .context = &importer->tasks},
        .traces = {.recording = &importer->recording, .events = &importer->events, .queue = &importer->queue},
        .images = {.recording = &importer->recording, .recorded_by = input->modified},
        .setting = {journals, &importer->recording, &importer->events, &importer->images},
        .tasks.setting = &importer->setting,
    };
    nt_recording_init(&importer->recording);
}

static void deinit(struct nt_importer *importer)
{
    nt_tasks_free(&importer->tasks);
    nt_images_free(&importer->images);
    nt_traces_free(&importer->traces);
    nt_losses_free(&importer->losses);
    nt_queue_free(&importer->queue);
    nt_events_free(&importer->events);
    nt_recording_deinit(&importer->recording);
}

static bool read_all(struct nt_importer *importer, struct nt_input *input, struct nt_error *error)
{
    const struct nt_container_visitor visitor = {
        take_event, nt_recording_wants_feature, take_feature, take_record, take_trace, importer};
    if (!nt_container_read(input, importer->setting.journals, &visitor, error) ||
        !nt_events_settle(&importer->events, &importer->recording, error) ||
        !nt_queue_drain(&importer->queue, error))
        return false;
    importer->damaged_trace_records = nt_traces_finish(&importer->traces);
    return importer->tasks.samples > 0 ||
           nt_fail(error, importer->traces.skipped_bytes
                              ? "it holds an instruction trace, but no samples; record with `perf mem record`"
                              : "it holds no samples; record for longer, or with a shorter period");
}

static bool save_topology(const struct nt_importer *importer, struct nt_error *error)
{
    char host[NT_HOST_NAME_SIZE];
    nt_host_file_name(nt_part_setting_host(&importer->setting), host);
    const struct nt_file_path path = nt_path_in(importer->setting.journals, "%s" NT_TOPOLOGY_SUFFIX, host);
    char *xml = nt_recording_topology(&importer->recording);
    const bool saved = !xml || nt_files_write(path.text, xml, strlen(xml)) ||
                       nt_fail(error, "cannot write %s: %s", path.text, strerror(errno));
    nt_free(xml);
    return saved;
}

static bool conclude(struct nt_importer *importer, nt_names *notes, struct nt_error *error)
{
    struct nt_recorder *recorder = &importer->tasks.first_part->recorder;
    nt_losses_tally(&importer->losses, recorder->tallies);
    recorder->tallies[NT_TALLY_LOST_IN_KERNEL] += importer->damaged_trace_records;
    nt_importer_list_notes(importer, notes);
    NT_VEC_EACH (note, notes)
        nt_recorder_note(recorder, *note);
    return nt_tasks_finish(&importer->tasks, error) && save_topology(importer, error);
}

/** If the events that we chose had no samples: the name of the one with the most. To release; or NULL. */
static char *better_event(const struct nt_events *events)
{
    const struct nt_perf_event *best = NULL;
    NT_VEC_EACH (event, &events->list) {
        if (event->weighed && event->samples > 0)
            return NULL;
        if (event->kind < NT_EVENT_SILENT && event->samples > (best ? best->samples : 0))
            best = event;
    }
    return best && !events->wanted ? nt_text_copy(best->name) : NULL;
}

static void remove_journals(const char *journals)
{
    nt_names names = {0};
    nt_files_list(journals, &names);
    NT_VEC_EACH (name, &names)
        if (nt_text_ends_with(*name, NT_JOURNAL_SUFFIX))
            unlink(nt_path_in(journals, "%s", *name).text);
    nt_names_free(&names);
}

bool nt_import(int fd, const char *journals, const char *event, nt_names *notes, struct nt_error *error)
{
    struct nt_input input;
    struct nt_importer importer;
    nt_input_init(&input, fd);
    init(&importer, &input, journals, event);
    bool imported = read_all(&importer, &input, error);
    char *better = imported && input.seekable ? better_event(&importer.events) : NULL;
    if (better) {
        deinit(&importer);
        remove_journals(journals);
        nt_input_seek(&input, 0);
        init(&importer, &input, journals, better);
        imported = read_all(&importer, &input, error);
    }
    imported = imported && conclude(&importer, notes, error);
    deinit(&importer);
    nt_free(better);
    nt_input_deinit(&input);
    return imported;
}
