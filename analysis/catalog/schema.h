/**
 * The catalog's tables, described for tables.h. Their names and those of their columns are stored: add, but
 * never rename. They also serve any struct whose first member is a catalog.
 */
#ifndef NT_CATALOG_SCHEMA_H
#define NT_CATALOG_SCHEMA_H

#include "catalog/catalog.h"
#include "catalog/tables.h"

extern const struct nt_table_type nt_run_table, nt_hosts_table, nt_processes_table, nt_threads_table,
    nt_modules_table, nt_places_table, nt_frames_table, nt_regions_table, nt_contexts_table, nt_objects_table,
    nt_object_uses_table, nt_usages_table, nt_visits_table, nt_controllers_table, nt_notes_table,
    nt_origins_table;

#define NT_CATALOG_TABLES                                                                                  \
    &nt_run_table, &nt_hosts_table, &nt_processes_table, &nt_threads_table, &nt_modules_table,             \
        &nt_places_table, &nt_frames_table, &nt_regions_table, &nt_contexts_table, &nt_objects_table,      \
        &nt_object_uses_table, &nt_usages_table, &nt_visits_table, &nt_controllers_table, &nt_notes_table, \
        &nt_origins_table

/** Those tables, and NULL. */
extern const struct nt_table_type *const nt_catalog_tables[];

#endif
