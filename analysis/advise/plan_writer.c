#include "advise/plan_writer.h"

#include "advise/plan_match.h"
#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

enum {
    TARGET_COLUMNS = 31,
    POLICY_COLUMNS = 14,
    LONGEST_COMMENT = 400,
    LONGEST_TARGET = NT_LONGEST_PLAN_LINE / 2,
};

struct writer {
    const struct nt_catalog *catalog;
    struct nt_labels labels;
    struct nt_interner targets; /* That are in the text. */
    char *text;
};

bool nt_plan_can_name(const struct nt_catalog *catalog, uint32_t object)
{
    const struct nt_object *row = &catalog->objects.items[object];
    /* A shared window has one policy for all ranks, so each rank's would undo the others'. */
    if (row->kind == NT_OBJECT_HEAP)
        return catalog->frames.items[row->frame].module && row->allocator != NT_ALLOCATOR_MPI_SHARED_WINDOW;
    return row->kind == NT_OBJECT_STATIC && row->name;
}

/** A line survives a recompilation; without lines a function does, but an address is more precise. */
static struct nt_plan_place place_of(const struct nt_catalog *catalog, struct nt_spot spot, bool precise)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    if (nt_place_has_line(place))
        return (struct nt_plan_place){NT_PLAN_LINE, nt_path_base(nt_catalog_text(catalog, place->file)),
                                      place->line};
    if (place->function && !precise)
        return (struct nt_plan_place){NT_PLAN_FUNCTION, nt_spot_function(catalog, spot), 0};
    return (struct nt_plan_place){NT_PLAN_ADDRESS, nt_spot_module(catalog, spot),
                                  catalog->frames.items[spot.frame].offset};
}

static size_t count_matches(struct writer *writer, const struct nt_plan_target *target)
{
    size_t count = 0;
    for (uint32_t object = 1; object < writer->catalog->objects.count; object++)
        count += writer->catalog->objects.items[object].kind == NT_OBJECT_HEAP &&
                 nt_plan_target_matches(target, &writer->labels, object, false);
    return count;
}

struct choice {
    struct nt_plan_target target;
    size_t matches;
};

/** Takes @p narrower if it still means @p object, and fewer others. */
static void try_target(struct writer *writer, uint32_t object, const struct nt_plan_target *narrower,
                       struct choice *choice)
{
    if (choice->matches <= 1 || !nt_plan_target_matches(narrower, &writer->labels, object, true))
        return;
    const size_t matches = count_matches(writer, narrower);
    if (matches < choice->matches)
        *choice = (struct choice){*narrower, matches};
}

static bool is_variable(const struct nt_label *label)
{
    return label->place && strcmp(label->name, label->place) != 0 && label->name[0] != '[';
}

static struct nt_plan_target target_of_allocation(struct writer *writer, uint32_t object)
{
    const struct nt_catalog *catalog = writer->catalog;
    const struct nt_label *label = nt_label(&writer->labels, nt_label_object(&writer->labels, object));
    struct nt_spot spot =
        nt_spot_of_site(catalog, catalog->objects.items[object].frame, &writer->labels.rules);
    struct nt_plan_target trial = {.place_count = 1, .places = {place_of(catalog, spot, false)}};
    struct choice choice = {trial, count_matches(writer, &trial)};

    trial.variable = is_variable(label) ? label->name : NULL;
    try_target(writer, object, &trial, &choice);
    trial = choice.target;
    trial.places[0] = place_of(catalog, spot, true);
    try_target(writer, object, &trial, &choice);
    while (choice.target.place_count < NT_MOST_PLAN_PLACES &&
           (spot = nt_call_path_next(catalog, spot)).frame) {
        trial = choice.target;
        trial.places[trial.place_count++] = place_of(catalog, spot, true);
        if (*trial.places[trial.place_count - 1].name)
            try_target(writer, object, &trial, &choice);
    }
    return choice.target;
}

/** NULL if no entry can name @p object. */
static char *target_text(struct writer *writer, uint32_t object)
{
    if (!nt_plan_can_name(writer->catalog, object))
        return NULL;
    const struct nt_object *row = &writer->catalog->objects.items[object];
    const struct nt_plan_target target =
        row->kind == NT_OBJECT_HEAP
            ? target_of_allocation(writer, object)
            : (struct nt_plan_target){.symbol = nt_catalog_text(writer->catalog, row->name)};
    char *text = NULL;
    nt_plan_append_target(&text, &target);
    return text;
}

/** Ends the line. A name from the program may hold anything, and must not start a line of its own. */
static void append_comment(struct writer *writer, const char *subject, const char *remark)
{
    char *comment = nt_text_format("%s%s%s", subject, *subject && *remark ? ": " : "", remark);
    for (char *at = comment; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    size_t length = NT_MIN(strlen(comment), (size_t)LONGEST_COMMENT);
    while (length > 0 && (comment[length] & 0xc0) == 0x80) /* Within a character. */
        length--;
    nt_text_append(&writer->text, "# %.*s\n", (int)length, comment);
    nt_free(comment);
}

static bool is_readable(const char *entry)
{
    struct nt_plan plan = {0};
    const bool readable = strlen(entry) <= LONGEST_TARGET && nt_plan_parse(&plan, entry, strlen(entry), NULL);
    nt_plan_free(&plan);
    return readable;
}

static void append_wish(struct writer *writer, const struct nt_plan_wish *wish)
{
    const char *name = nt_label(&writer->labels, nt_label_object(&writer->labels, wish->object))->name;
    char *target = target_text(writer, wish->object), *policy = NULL;
    nt_plan_append_policy(&policy, &wish->policy);
    char *entry =
        target ? nt_text_format("%-*s %-*s ", TARGET_COLUMNS, target, POLICY_COLUMNS, policy) : NULL;
    if (!entry || !is_readable(entry)) {
        append_comment(writer, name, "left out, since a plan cannot place it");
    } else if (!nt_interner_find(&writer->targets, target, strlen(target))) {
        nt_interner_add_text(&writer->targets, target);
        nt_text_append(&writer->text, "%s", entry);
        append_comment(writer, name, wish->comment ? wish->comment : "");
    }
    nt_free(entry);
    nt_free(policy);
    nt_free(target);
}

char *nt_plan_compose(const struct nt_catalog *catalog, const struct nt_plan_wish *wishes, size_t count,
                      size_t *entries)
{
    struct writer writer = {.catalog = catalog, .text = nt_text_copy(NT_PLAN_HEADING "\n")};
    nt_labels_init(&writer.labels, catalog, &(struct nt_wrapper_rules){0});
    append_comment(&writer, nt_catalog_text(catalog, catalog->run.program),
                   "apply this with `numatrace run --placement FILE`.");
    nt_text_append(&writer.text, "# Policies: block, interleave [NODES], node NUMBER, memory KIND.\n\n");
    size_t done = 0;
    while (done < count && writer.targets.keys.count < NT_MOST_PLAN_ENTRIES &&
           strlen(writer.text) < NT_LARGEST_PLAN - 2 * NT_LONGEST_PLAN_LINE)
        append_wish(&writer, &wishes[done++]);
    if (done < count)
        nt_text_append(&writer.text, "# %zu more objects are left out, since the plan is full.\n",
                       count - done);
    if (entries)
        *entries = writer.targets.keys.count;
    nt_interner_free(&writer.targets);
    nt_labels_deinit(&writer.labels);
    return writer.text;
}

/* A plan with a mistake in it is still known by its heading. */
bool nt_plan_may_replace(const char *path, struct nt_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    struct nt_plan plan = {0};
    const bool is_plan = (nt_plan_load(&plan, path, NULL) && plan.entries.count > 0) || plan.has_heading;
    nt_plan_free(&plan);
    return is_plan ||
           nt_fail(error, "%.700s exists and is not a plan; name another file, or remove that one", path);
}
