#include "merge/fold.h"

#include "base/text.h"
#include "catalog/schema.h"
#include "merge/topology.h"
#include "merge/totals.h"

static const struct nt_table_type *const shared_tables[NT_SHARED_COUNT] = {
    [NT_SHARED_MODULES] = &nt_modules_table, [NT_SHARED_FRAMES] = &nt_frames_table,
    [NT_SHARED_REGIONS] = &nt_regions_table, [NT_SHARED_CONTEXTS] = &nt_contexts_table,
    [NT_SHARED_OBJECTS] = &nt_objects_table,
};

struct folder {
    struct nt_fold *fold;
    struct nt_catalog *job;
    const struct nt_catalog *local;
    const struct nt_roster_entry *entry;
    nt_id_map rows[NT_SHARED_COUNT];
    uint32_t process;
    uint32_t first_thread;
};

static nt_string job_string(const struct folder *folder, nt_string local)
{
    return nt_interner_add_text(&folder->job->strings, nt_catalog_text(folder->local, local));
}

static uint64_t job_time(const struct folder *folder, uint64_t local)
{
    return nt_clock_offsets_apply(&folder->entry->clock, local);
}

static uint64_t job_value(const struct folder *folder, const struct nt_column_type *column, uint64_t local)
{
    if (column->kind == NT_COLUMN_STRING)
        return job_string(folder, (nt_string)local);
    for (size_t i = 0; column->target && i < NT_SHARED_COUNT; i++)
        if (column->target == shared_tables[i])
            return folder->rows[i].items[local];
    return local;
}

static void fold_shared_table(struct folder *folder, enum nt_shared_table shared)
{
    const struct nt_table_type *table = shared_tables[shared];
    NT_VEC(uint64_t) key = {0};
    NT_VEC_PUSH(&folder->rows[shared]);
    for (size_t i = 1; i < nt_table_count(table, folder->local); i++) {
        const void *local = nt_table_at(table, folder->local, i);
        key.count = 0;
        for (const struct nt_column_type *column = table->columns; column->name; column++)
            NT_VEC_APPEND(&key, job_value(folder, column, nt_column_get(column, local)));
        bool added;
        *NT_VEC_PUSH(&folder->rows[shared]) =
            nt_interner_add(&folder->fold->rows[shared], key.items, key.count * sizeof *key.items, &added);
        void *row = added ? nt_table_push(table, folder->job) : NULL;
        for (size_t column = 0; row && column < key.count; column++)
            nt_column_set(&table->columns[column], row, key.items[column]);
    }
    NT_VEC_FREE(&key);
}

static uint32_t fold_host(const struct folder *folder)
{
    const struct nt_host *local = folder->local->hosts.items;
    const nt_string name = job_string(folder, local->name);
    uint64_t *row = nt_map_insert(&folder->fold->hosts, name);
    if (*row == 0) {
        NT_VEC_APPEND(
            &folder->job->hosts,
            (struct nt_host){.name = name, .topology = nt_topology_load(folder->entry->part, folder->job)});
        *row = folder->job->hosts.count;
    }
    struct nt_host *host = &folder->job->hosts.items[*row - 1];
    if (!host->cpu_nodes)
        host->cpu_nodes = job_string(folder, local->cpu_nodes);
    return (uint32_t)*row - 1;
}

static void fold_process_and_threads(const struct folder *folder)
{
    struct nt_run *run = &folder->job->run;
    struct nt_process process = *folder->local->processes.items;
    if (folder->process == 0) {
        run->program =
            nt_catalog_intern(folder->job, nt_path_base(nt_catalog_text(folder->local, process.program)));
        run->command = job_string(folder, folder->local->run.command);
        run->chosen_ranks = job_string(folder, folder->local->run.chosen_ranks);
        run->chosen_hosts = job_string(folder, folder->local->run.chosen_hosts);
    }
    if (!run->mpi_library)
        run->mpi_library = job_string(folder, folder->local->run.mpi_library);
    process.rank = folder->entry->rank;
    process.auxiliary = folder->entry->auxiliary;
    process.host = fold_host(folder);
    process.program = job_string(folder, process.program);
    process.sampler = job_string(folder, process.sampler);
    process.sampler_reason = job_string(folder, process.sampler_reason);
    process.start = job_time(folder, process.start);
    process.end = job_time(folder, process.end);
    if (folder->entry->facts.call_gap != NT_NO_CALL_GAP)
        process.call_gap = NT_MAX(job_time(folder, folder->entry->facts.call_gap), 1);
    NT_VEC_APPEND(&folder->job->processes, process);
    NT_VEC_EACH (local, &folder->local->threads) {
        struct nt_thread thread = *local;
        thread.process = folder->process;
        thread.affinity = job_string(folder, thread.affinity);
        NT_VEC_APPEND(&folder->job->threads, thread);
    }
}

static void fold_totals(const struct folder *folder)
{
    struct nt_totals totals = {0};
    NT_VEC_EACH (local, &folder->local->usages) {
        struct nt_usage usage = *local;
        usage.thread += folder->first_thread;
        usage.context = folder->rows[NT_SHARED_CONTEXTS].items[usage.context];
        nt_totals_add_usage(&totals, folder->job, usage);
    }
    NT_VEC_EACH (local, &folder->local->visits) {
        struct nt_visits visits = *local;
        visits.thread += folder->first_thread;
        visits.region = folder->rows[NT_SHARED_REGIONS].items[visits.region];
        nt_totals_add_visits(&totals, folder->job, visits);
    }
    nt_totals_free(&totals);
}

/** For two objects of a process that are one in the job, as when a library was loaded twice. */
static void combine_uses(struct nt_object_use *total, const struct nt_object_use *use)
{
    total->peak_bytes = NT_MAX(total->peak_bytes, use->peak_bytes);
    total->total_bytes += use->total_bytes;
    total->allocations += use->allocations;
    total->releases += use->releases;
    total->first_allocated = NT_MIN(total->first_allocated, use->first_allocated);
    total->last_released =
        total->last_released && use->last_released ? NT_MAX(total->last_released, use->last_released) : 0;
    total->lifetime += use->lifetime;
    total->probed += use->probed;
    total->recycled += use->recycled;
    total->estimated |= use->estimated;
}

static void fold_object_uses(const struct folder *folder)
{
    struct nt_map rows = {0};
    NT_VEC_EACH (local, &folder->local->object_uses) {
        struct nt_object_use use = *local;
        use.object = folder->rows[NT_SHARED_OBJECTS].items[use.object];
        use.process = folder->process;
        use.first_allocated = use.first_allocated ? job_time(folder, use.first_allocated) : 0;
        use.last_released = use.last_released ? job_time(folder, use.last_released) : 0;
        uint64_t *row = nt_map_insert(&rows, use.object);
        if (*row != 0) {
            combine_uses(&folder->job->object_uses.items[*row - 1], &use);
        } else {
            NT_VEC_APPEND(&folder->job->object_uses, use);
            *row = folder->job->object_uses.count;
        }
    }
    nt_map_free(&rows);
}

static void fold_controllers(const struct folder *folder, nt_id_map *curves)
{
    NT_VEC_EACH (local, &folder->local->controllers) {
        struct nt_controller row = *local;
        row.host = folder->job->processes.items[folder->process].host;
        row.name = job_string(folder, row.name);
        row.memory = job_string(folder, row.memory);
        const uint32_t key[] = {row.name, row.memory, row.socket, row.undivided};
        bool added;
        row.curve = nt_interner_add(&folder->fold->curves, key, sizeof key, &added) - 1;
        NT_VEC_APPEND(&folder->job->controllers, row);
        NT_VEC_APPEND(curves, row.curve);
    }
}

void nt_fold_process(struct nt_fold *fold, const struct nt_roster_entry *entry,
                     const struct nt_summary *summary, struct nt_archive_process *process)
{
    struct folder folder = {.fold = fold,
                            .job = fold->catalog,
                            .local = &summary->catalog,
                            .entry = entry,
                            .process = (uint32_t)fold->catalog->processes.count,
                            .first_thread = (uint32_t)fold->catalog->threads.count};
    for (enum nt_shared_table table = 0; table < NT_SHARED_COUNT; table++)
        fold_shared_table(&folder, table);
    fold_process_and_threads(&folder);
    fold_totals(&folder);
    fold_object_uses(&folder);
    fold_controllers(&folder, &process->curves);
    NT_VEC_EACH (block, &summary->blocks)
        *NT_VEC_PUSH(&process->tables.blocks) = (struct nt_block){
            block->address, block->size, folder.rows[NT_SHARED_OBJECTS].items[block->object]};
    process->regions = folder.rows[NT_SHARED_REGIONS];
    process->tables.frames = folder.rows[NT_SHARED_FRAMES];
    process->tables.contexts = folder.rows[NT_SHARED_CONTEXTS];
    NT_VEC_FREE(&folder.rows[NT_SHARED_MODULES]);
    NT_VEC_FREE(&folder.rows[NT_SHARED_OBJECTS]);
}

void nt_fold_release(struct nt_archive_process *process)
{
    NT_VEC_FREE(&process->tables.frames);
    NT_VEC_FREE(&process->tables.contexts);
    NT_VEC_FREE(&process->tables.blocks);
    NT_VEC_FREE(&process->regions);
    NT_VEC_FREE(&process->curves);
}

void nt_fold_free(struct nt_fold *fold)
{
    for (size_t i = 0; i < NT_SHARED_COUNT; i++)
        nt_interner_free(&fold->rows[i]);
    nt_interner_free(&fold->curves);
    nt_map_free(&fold->hosts);
}
