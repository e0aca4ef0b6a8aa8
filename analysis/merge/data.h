/** A journal's objects and blocks, as a summary has them: a module's data is divided by symbol. */
#ifndef NT_MERGE_DATA_H
#define NT_MERGE_DATA_H

#include "format/records.h"
#include "merge/summary.h"

struct nt_data;

/** Adds to @p summary, which must outlive the result. */
struct nt_data *nt_data_create(struct nt_summary *summary);
void nt_data_destroy(struct nt_data *data);

void nt_data_define_object(struct nt_data *data, const struct nt_object_record *object, nt_string name);
void nt_data_define_block(struct nt_data *data, const struct nt_block_record *block);
void nt_data_set_use(struct nt_data *data, const struct nt_object_use_record *use);
void nt_data_add_naming(struct nt_data *data, const struct nt_naming_record *naming);

/** The summary's block for a sample, which is added at the first call for it. */
uint32_t nt_data_find_block(struct nt_data *data, const struct nt_sample_record *sample);

/** Names the stacks, and gives every object a size. @p slot_threads maps slots to thread indexes. */
void nt_data_finish(struct nt_data *data, const struct nt_map *slot_threads);

#endif
