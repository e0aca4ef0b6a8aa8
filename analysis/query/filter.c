#include "query/filter.h"

#include "base/text.h"
#include "query/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/** Reads a time, if @p text starts with one, and gives what follows. */
static const char *read_time(const char *text, uint64_t *nanoseconds)
{
    if (!isdigit((unsigned char)*text) && *text != '.')
        return text;
    char *end;
    double value = strtod(text, &end) * 1e9;
    if (nt_text_starts_with(end, "ms")) {
        value /= 1e3;
        end++;
    }
    *nanoseconds = (uint64_t)NT_MIN(value + 0.5, (double)INT64_MAX);
    return *end == 's' ? end + 1 : end;
}

bool nt_time_span_parse(const char *text, struct nt_time_span *span, struct nt_error *error)
{
    *span = (struct nt_time_span){0};
    const char *dash = read_time(text, &span->from);
    if ((*dash != '-' && *dash != ':') || *read_time(dash + 1, &span->to) || !text[1])
        return nt_fail(error, "expected seconds since the start, as in 2-3.5, 2- or -500ms");
    if (dash[1] && span->to <= span->from)
        return nt_fail(error, "the end must come after the beginning");
    return true;
}

bool nt_filter_is_empty(const struct nt_filter *filter)
{
    for (enum nt_view view = 0; view < NT_VIEW_COUNT; view++)
        if (filter->patterns[view].count > 0)
            return false;
    return !filter->time.from && !filter->time.to;
}

static bool matches_rank(struct nt_labels *labels, const char *pattern, uint32_t process)
{
    return nt_number_list_has(pattern, labels->catalog->processes.items[process].rank);
}

static bool matches_thread(struct nt_labels *labels, const char *pattern, uint32_t thread)
{
    return nt_number_list_has(pattern, labels->catalog->threads.items[thread].index);
}

static bool matches_line_at(const struct nt_catalog *catalog, const char *pattern, struct nt_spot spot)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    return nt_match_line(pattern, nt_catalog_text(catalog, place->file), place->line);
}

static bool matches_label(const struct nt_labels *labels, const char *pattern, const struct nt_label *label)
{
    return nt_match_name(pattern, label->name) || (label->place && nt_match_name(pattern, label->place)) ||
           matches_line_at(labels->catalog, pattern, label->spot);
}

static bool matches_region(struct nt_labels *labels, const char *pattern, uint32_t region)
{
    const struct nt_catalog *catalog = labels->catalog;
    const struct nt_label *label = nt_label(labels, nt_label_region(labels, region));
    return matches_label(labels, pattern, label) ||
           nt_match_name(pattern, nt_catalog_text(catalog, catalog->regions.items[region].kind)) ||
           nt_match_function(pattern, nt_spot_function(catalog, label->spot));
}

static bool matches_function(struct nt_labels *labels, const char *pattern, uint32_t frame)
{
    return nt_match_function(pattern, nt_label(labels, nt_label_function(labels, frame))->name);
}

static bool matches_line(struct nt_labels *labels, const char *pattern, uint32_t frame)
{
    const struct nt_label *label = nt_label(labels, nt_label_line(labels, frame));
    return nt_match_name(pattern, label->name) || matches_line_at(labels->catalog, pattern, label->spot);
}

bool nt_object_matches(const struct nt_labels *labels, const char *pattern, const struct nt_label *label)
{
    return matches_label(labels, pattern, label) || nt_match_function(pattern, label->name) ||
           (label->member && nt_match_name(pattern, label->member)) ||
           (pattern[0] == '@' && nt_number_list_has(pattern + 1, label->row));
}

static bool matches_object(struct nt_labels *labels, const char *pattern, uint32_t object)
{
    return nt_object_matches(labels, pattern, nt_label(labels, nt_label_object(labels, object)));
}

/** A region's filter includes what is nested in it. Context 0 is outside of regions, and holds none. */
static bool *choose_contexts(const struct nt_catalog *catalog, const bool *regions)
{
    bool *chosen = nt_alloc(catalog->contexts.count, sizeof *chosen);
    for (size_t row = 0; row < catalog->contexts.count; row++) {
        const struct nt_context *context = &catalog->contexts.items[row];
        chosen[row] = regions[context->region] || (context->parent && chosen[context->parent]);
    }
    return chosen;
}

struct chooser {
    enum nt_view view;
    bool (*matches)(struct nt_labels *labels, const char *pattern, uint32_t row);
    size_t rows;
    bool **chosen;
};

/** Gives a pattern that matches no row, or NULL. */
static const char *choose(const struct chooser *chooser, const struct nt_patterns *patterns,
                          struct nt_labels *labels)
{
    if (patterns->count > 0)
        *chooser->chosen = nt_alloc(chooser->rows, sizeof(bool));
    for (size_t i = 0; i < patterns->count; i++) {
        bool found = false;
        for (uint32_t row = 0; row < chooser->rows; row++)
            if (chooser->matches(labels, patterns->items[i], row))
                found = (*chooser->chosen)[row] = true;
        if (!found)
            return patterns->items[i];
    }
    return NULL;
}

bool nt_selection_init(struct nt_selection *selection, const struct nt_filter *filter,
                       struct nt_labels *labels, struct nt_mismatch *mismatch)
{
    const struct nt_catalog *catalog = labels->catalog;
    *selection = (struct nt_selection){
        .from = catalog->run.start + filter->time.from,
        .to = filter->time.to ? catalog->run.start + filter->time.to : UINT64_MAX,
        .timed = filter->time.from || filter->time.to,
    };
    const struct chooser choosers[] = {
        {NT_VIEW_RANK, matches_rank, catalog->processes.count, &selection->processes},
        {NT_VIEW_THREAD, matches_thread, catalog->threads.count, &selection->threads},
        {NT_VIEW_REGION, matches_region, catalog->regions.count, &selection->regions},
        {NT_VIEW_FUNCTION, matches_function, catalog->frames.count, &selection->function_frames},
        {NT_VIEW_LINE, matches_line, catalog->frames.count, &selection->line_frames},
        {NT_VIEW_OBJECT, matches_object, catalog->objects.count, &selection->objects},
    };
    for (const struct chooser *chooser = choosers; chooser < choosers + NT_COUNT_OF(choosers); chooser++) {
        *mismatch =
            (struct nt_mismatch){chooser->view, choose(chooser, &filter->patterns[chooser->view], labels)};
        if (mismatch->pattern)
            return false;
    }
    if (selection->regions)
        selection->contexts = choose_contexts(catalog, selection->regions);
    return true;
}

void nt_selection_deinit(struct nt_selection *selection)
{
    nt_free(selection->processes);
    nt_free(selection->threads);
    nt_free(selection->regions);
    nt_free(selection->contexts);
    nt_free(selection->function_frames);
    nt_free(selection->line_frames);
    nt_free(selection->objects);
}

bool nt_selection_has_thread(const struct nt_selection *selection, const struct nt_catalog *catalog,
                             uint32_t thread)
{
    return nt_passes(selection->threads, thread) &&
           nt_passes(selection->processes, catalog->threads.items[thread].process);
}

bool nt_selection_is_coarse(const struct nt_selection *selection)
{
    return !selection->function_frames && !selection->line_frames && !selection->objects && !selection->timed;
}
