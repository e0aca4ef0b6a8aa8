/** Chooses samples. A sample must pass every kind of filter, and any one of the patterns of a kind. */
#ifndef NT_QUERY_FILTER_H
#define NT_QUERY_FILTER_H

#include "archive/reader.h"
#include "query/labels.h"
#include "query/view.h"

/** Nanoseconds since the start of the run: `from` is included, `to` is not. */
struct nt_time_span {
    uint64_t from;
    uint64_t to; /**< 0 for no end. */
};

/** As the user gave it. A zeroed filter passes everything. */
struct nt_filter {
    /** For the views object, function, line and region, and as lists of numbers for thread and rank. */
    struct nt_patterns patterns[NT_VIEW_COUNT];
    struct nt_time_span time;
};

/** Reads "FROM-TO" in seconds, where either end may be left out and may have the unit s or ms. */
bool nt_time_span_parse(const char *text, struct nt_time_span *span, struct nt_error *error);

bool nt_filter_is_empty(const struct nt_filter *filter);

/** By name, by site, or as "@N" with the label's row. */
bool nt_object_matches(const struct nt_labels *labels, const char *pattern, const struct nt_label *label);

/** A filter, worked out for one catalog: what passes, by row. NULL where everything does. */
struct nt_selection {
    bool *processes;
    bool *threads;
    bool *regions;
    bool *contexts;
    bool *function_frames;
    bool *line_frames;
    bool *objects;
    uint64_t from, to; /**< On the archive's clock. */
    bool timed;
};

/** A pattern that names nothing in the catalog. */
struct nt_mismatch {
    enum nt_view view;
    const char *pattern;
};

/** False, with @p mismatch set, if a pattern names nothing. @p selection needs its deinit either way. */
bool nt_selection_init(struct nt_selection *selection, const struct nt_filter *filter,
                       struct nt_labels *labels, struct nt_mismatch *mismatch);
void nt_selection_deinit(struct nt_selection *selection);

static inline bool nt_passes(const bool *rows, size_t row)
{
    return !rows || rows[row];
}

bool nt_selection_has_thread(const struct nt_selection *selection, const struct nt_catalog *catalog,
                             uint32_t thread);

/** Of a sample whose thread has passed. */
static inline bool nt_selection_has_sample(const struct nt_selection *selection,
                                           const struct nt_sample *sample)
{
    return nt_passes(selection->contexts, sample->context) &&
           nt_passes(selection->function_frames, sample->frame) &&
           nt_passes(selection->line_frames, sample->frame) &&
           (!selection->objects ||
            ((sample->flags & NT_ACCESS_ADDRESSED) && selection->objects[sample->object])) &&
           (!selection->timed || (selection->from <= sample->time && sample->time < selection->to));
}

/** Whether it chooses only threads and regions, by which visits, faults and system time are known. */
bool nt_selection_is_coarse(const struct nt_selection *selection);

#endif
