#include "query/view.h"

#include <string.h>

static const struct {
    const char *name;
    bool has_labels;
    bool needs_address;
} views[NT_VIEW_COUNT] = {
    [NT_VIEW_OBJECT] = {"object", .has_labels = true, .needs_address = true},
    [NT_VIEW_FUNCTION] = {"function", .has_labels = true},
    [NT_VIEW_LINE] = {"line", .has_labels = true},
    [NT_VIEW_CALLERS] = {"callers", .has_labels = true},
    [NT_VIEW_REGION] = {"region", .has_labels = true},
    [NT_VIEW_THREAD] = {.name = "thread"},
    [NT_VIEW_RANK] = {.name = "rank"},
    [NT_VIEW_CPU] = {.name = "cpu"},
    [NT_VIEW_NODE] = {"node", .needs_address = true},
    [NT_VIEW_CPU_NODE] = {.name = "cpu-node"},
    [NT_VIEW_LEVEL] = {"level", .needs_address = true},
    [NT_VIEW_OFFSET] = {"offset", .needs_address = true},
};

const char *nt_view_name(enum nt_view view)
{
    return views[view].name;
}

bool nt_view_has_labels(enum nt_view view)
{
    return views[view].has_labels;
}

static bool find_view(const char *name, size_t length, enum nt_view *found, struct nt_error *error)
{
    for (enum nt_view view = 0; view < NT_VIEW_COUNT; view++) {
        if (strlen(views[view].name) == length && strncmp(views[view].name, name, length) == 0) {
            *found = view;
            return true;
        }
    }
    nt_error_set(error, "there is no view '%.*s'; the views are %s", (int)length, name, views[0].name);
    for (enum nt_view view = 1; error && view < NT_VIEW_COUNT; view++)
        nt_error_set(error, "%s, %s", error->message, views[view].name);
    return false;
}

bool nt_grouping_parse(const char *text, struct nt_grouping *grouping, struct nt_error *error)
{
    *grouping = (struct nt_grouping){0};
    do {
        const size_t length = strcspn(text, ",");
        enum nt_view view;
        if (!find_view(text, length, &view, error))
            return false;
        if (nt_grouping_has(grouping, view))
            return nt_fail(error, "the view '%s' is named twice", views[view].name);
        if (grouping->count == NT_MOST_CROSSED_VIEWS)
            return nt_fail(error, "at most %d views can be crossed", NT_MOST_CROSSED_VIEWS);
        grouping->views[grouping->count++] = view;
        text += length;
    } while (*text++);
    return true;
}

bool nt_grouping_has(const struct nt_grouping *grouping, enum nt_view view)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->views[i] == view)
            return true;
    return false;
}

bool nt_grouping_needs_address(const struct nt_grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (views[grouping->views[i]].needs_address)
            return true;
    return false;
}
