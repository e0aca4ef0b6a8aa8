#include "catalog/schema.h"

#define TALLY(number) NT_COLUMN_AS("tally" #number, nt_process, tallies[number], NT_COLUMN_NUMBER, NULL)
_Static_assert(NT_TALLY_COUNT == 16, "each tally has a column");

const struct nt_table_type nt_run_table = NT_TABLE(
    nt_catalog, run, nt_run, NT_TABLE_ONE_ROW, NT_STRING(nt_run, program), NT_STRING(nt_run, command),
    NT_STRING(nt_run, mpi_library), NT_NUMBER(nt_run, world_size), NT_STRING(nt_run, chosen_ranks),
    NT_STRING(nt_run, chosen_hosts), NT_NUMBER(nt_run, start), NT_NUMBER(nt_run, end),
    NT_NUMBER(nt_run, wall_start), NT_FLAG(nt_run, complete), NT_FLAG(nt_run, communication_complete));

const struct nt_table_type nt_hosts_table =
    NT_TABLE(nt_catalog, hosts, nt_host, NT_TABLE_ROWS, NT_STRING(nt_host, name),
             NT_STRING(nt_host, topology), NT_STRING(nt_host, cpu_nodes));

const struct nt_table_type nt_processes_table = NT_TABLE(
    nt_catalog, processes, nt_process, NT_TABLE_ROWS, NT_NUMBER(nt_process, rank),
    NT_FLAG(nt_process, auxiliary), NT_ROW(nt_process, host, nt_hosts_table), NT_NUMBER(nt_process, pid),
    NT_STRING(nt_process, program), NT_NUMBER(nt_process, flags), NT_NUMBER(nt_process, ending),
    NT_NUMBER(nt_process, page_size), NT_NUMBER(nt_process, start), NT_NUMBER(nt_process, end),
    NT_NUMBER(nt_process, call_gap), NT_STRING(nt_process, sampler), NT_STRING(nt_process, sampler_reason),
    NT_NUMBER(nt_process, unit), NT_NUMBER(nt_process, rate), NT_NUMBER(nt_process, checksum), TALLY(0),
    TALLY(1), TALLY(2), TALLY(3), TALLY(4), TALLY(5), TALLY(6), TALLY(7), TALLY(8), TALLY(9), TALLY(10),
    TALLY(11), TALLY(12), TALLY(13), TALLY(14), TALLY(15));

const struct nt_table_type nt_threads_table =
    NT_TABLE(nt_catalog, threads, nt_thread, NT_TABLE_ROWS, NT_ROW(nt_thread, process, nt_processes_table),
             NT_NUMBER(nt_thread, index), NT_NUMBER(nt_thread, kind), NT_NUMBER(nt_thread, tid),
             NT_NUMBER(nt_thread, threads), NT_STRING(nt_thread, affinity), NT_NUMBER(nt_thread, events),
             NT_NUMBER(nt_thread, samples), NT_NUMBER(nt_thread, touches));

const struct nt_table_type nt_modules_table =
    NT_TABLE(nt_catalog, modules, nt_module, NT_TABLE_BLANK_AND_ROWS, NT_NUMBER(nt_module, kind),
             NT_STRING(nt_module, path), NT_STRING(nt_module, build_id), NT_NUMBER(nt_module, file_size),
             NT_NUMBER(nt_module, modified));

const struct nt_table_type nt_places_table = NT_TABLE(
    nt_catalog, places, nt_place, NT_TABLE_BLANK_AND_ROWS, NT_STRING(nt_place, function),
    NT_STRING(nt_place, file), NT_NUMBER(nt_place, line), NT_ROW(nt_place, inlined_into, nt_places_table),
    NT_STRING(nt_place, variable), NT_FLAG(nt_place, system), NT_FLAG(nt_place, wrapper));

const struct nt_table_type nt_frames_table =
    NT_TABLE(nt_catalog, frames, nt_frame, NT_TABLE_BLANK_AND_ROWS,
             NT_ROW(nt_frame, module, nt_modules_table), NT_NUMBER(nt_frame, offset),
             NT_ROW(nt_frame, caller, nt_frames_table), NT_ROW(nt_frame, place, nt_places_table));

const struct nt_table_type nt_regions_table =
    NT_TABLE(nt_catalog, regions, nt_region, NT_TABLE_BLANK_AND_ROWS, NT_NUMBER(nt_region, role),
             NT_STRING(nt_region, kind), NT_ROW(nt_region, frame, nt_frames_table),
             NT_STRING(nt_region, name), NT_ROW(nt_region, place, nt_places_table));

const struct nt_table_type nt_contexts_table =
    NT_TABLE(nt_catalog, contexts, nt_context, NT_TABLE_BLANK_AND_ROWS,
             NT_ROW(nt_context, region, nt_regions_table), NT_ROW(nt_context, parent, nt_contexts_table));

const struct nt_table_type nt_objects_table =
    NT_TABLE(nt_catalog, objects, nt_object, NT_TABLE_BLANK_AND_ROWS, NT_NUMBER(nt_object, kind),
             NT_NUMBER(nt_object, allocator), NT_STRING(nt_object, name),
             NT_ROW(nt_object, frame, nt_frames_table), NT_ROW(nt_object, module, nt_modules_table),
             NT_ROW(nt_object, declared, nt_places_table), NT_NUMBER(nt_object, offset));

const struct nt_table_type nt_object_uses_table = NT_TABLE(
    nt_catalog, object_uses, nt_object_use, NT_TABLE_ROWS, NT_ROW(nt_object_use, object, nt_objects_table),
    NT_ROW(nt_object_use, process, nt_processes_table), NT_NUMBER(nt_object_use, peak_bytes),
    NT_NUMBER(nt_object_use, total_bytes), NT_NUMBER(nt_object_use, allocations),
    NT_NUMBER(nt_object_use, releases), NT_NUMBER(nt_object_use, first_allocated),
    NT_NUMBER(nt_object_use, last_released), NT_NUMBER(nt_object_use, lifetime),
    NT_NUMBER(nt_object_use, probed), NT_NUMBER(nt_object_use, recycled), NT_FLAG(nt_object_use, estimated));

const struct nt_table_type nt_usages_table =
    NT_TABLE(nt_catalog, usages, nt_usage, NT_TABLE_ROWS, NT_ROW(nt_usage, thread, nt_threads_table),
             NT_ROW(nt_usage, context, nt_contexts_table), NT_NUMBER(nt_usage, faults),
             NT_NUMBER(nt_usage, system_time));

const struct nt_table_type nt_visits_table =
    NT_TABLE(nt_catalog, visits, nt_visits, NT_TABLE_ROWS, NT_ROW(nt_visits, thread, nt_threads_table),
             NT_ROW(nt_visits, region, nt_regions_table), NT_NUMBER(nt_visits, calls),
             NT_NUMBER(nt_visits, summarised), NT_NUMBER(nt_visits, duration));

const struct nt_table_type nt_controllers_table = NT_TABLE(
    nt_catalog, controllers, nt_controller, NT_TABLE_ROWS, NT_ROW(nt_controller, host, nt_hosts_table),
    NT_STRING(nt_controller, name), NT_STRING(nt_controller, memory), NT_NUMBER(nt_controller, socket),
    NT_FLAG(nt_controller, undivided), NT_NUMBER(nt_controller, curve), NT_NUMBER(nt_controller, read),
    NT_NUMBER(nt_controller, written), NT_NUMBER(nt_controller, duration), NT_NUMBER(nt_controller, peak));

const struct nt_table_type nt_notes_table =
    NT_TABLE(nt_catalog, notes, nt_note, NT_TABLE_ROWS, NT_STRING(nt_note, text));

const struct nt_table_type nt_origins_table = NT_TABLE(
    nt_catalog, origins, nt_origin, NT_TABLE_ROWS, NT_STRING(nt_origin, part), NT_NUMBER(nt_origin, bytes));

const struct nt_table_type *const nt_catalog_tables[] = {NT_CATALOG_TABLES, NULL};
