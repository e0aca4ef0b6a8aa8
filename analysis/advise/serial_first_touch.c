/* serial-first-touch: one thread placed what threads on several nodes use. */
#include "advise/misplacement.h"
#include "advise/rule.h"
#include "advise/wording.h"

#include <string.h>

/** What placed the pages. Each needs another fix. */
enum toucher {
    LOOP,
    CONSTRUCTOR,
    ALLOCATOR,
    UNSEEN
};

static bool fills_container(const char *function)
{
    static const char *const marks[] = {"::vector<", "valarray", "uninitialized", "make_unique",
                                        "make_shared"};
    for (size_t i = 0; i < NT_COUNT_OF(marks); i++)
        if (strstr(function, marks[i]))
            return true;
    return false;
}

static enum toucher toucher_of(const struct nt_study *study, const struct nt_object_study *object)
{
    const struct nt_catalog *catalog = study->catalog;
    const struct nt_page_use *pages = &object->pages;
    if (!pages->touch_frame)
        return nt_object_inherits_pages(nt_object_table_find(&study->result->objects, object->label),
                                        object->touched, object->bytes)
                   ? ALLOCATOR
                   : UNSEEN;
    if (!nt_is_touched_serially(object))
        return ALLOCATOR;
    struct nt_spot spot = nt_spot_innermost(catalog, pages->touch_frame);
    for (; spot.frame && nt_spot_place(catalog, spot)->system; spot = nt_spot_caller(catalog, spot))
        if (fills_container(nt_spot_function(catalog, spot)))
            return CONSTRUCTOR;
    const struct nt_place *touch = nt_spot_place(catalog, nt_touching_spot(study, object));
    const struct nt_place *site = nt_spot_place(catalog, nt_label(study->labels, object->label)->spot);
    if (nt_object_row(study, object)->allocator == NT_ALLOCATOR_NEW && nt_place_has_line(site) &&
        touch->file == site->file && touch->line == site->line)
        return CONSTRUCTOR;
    return LOOP;
}

static void examine(struct nt_study *study)
{
    NT_VEC_EACH (object, &study->objects) {
        if (nt_misplacement_of(study, object) != NT_MISPLACEMENT_SERIAL)
            continue;
        const enum toucher variant = toucher_of(study, object);
        const bool has_line = variant == LOOP || variant == CONSTRUCTOR;
        struct nt_case *found = nt_case_of(study, &nt_rule_serial_first_touch, variant,
                                           has_line ? nt_touching_function(study, object) : 0);
        nt_case_add_remote(found, study, object);
        if (has_line)
            nt_case_blame_touch(found, study, object);
        else if (variant == ALLOCATOR)
            nt_histogram_add(&found->faulty, object->label, object->pages.remote.total);
        if (nt_huge_pages_defeat_division(object))
            found->amount = object->page_log.huge_page_size;
    }
}

static void describe_seen(const struct nt_study *study, const struct nt_case *found,
                          struct nt_advice_finding *finding)
{
    const struct nt_phrase use = nt_phrase_at(nt_chief_place(study, &found->uses));
    /* With `omp single`, each object may have another. */
    char *who = nt_is_mostly_one_threads(&found->culprits)
                    ? nt_text_format("Thread %u", (unsigned)nt_histogram_largest(&found->culprits)->key)
                    : nt_text_copy("One thread");
    finding->problem =
        nt_text_format("%s alone first touched %s%s%s, so all its pages %s on that thread's node, "
                       "while threads on other nodes use them.",
                       who, nt_phrase_objects(finding).text,
                       found->variant == CONSTRUCTOR ? ", in a constructor or resize" : "",
                       nt_phrase_at_fault(found, finding).text, study->predicted ? "would lie" : "lie");
    nt_free(who);
    if (found->variant == CONSTRUCTOR)
        finding->fix = nt_text_format(
            "The constructor writes every element, so making a later loop parallel changes nothing. Allocate "
            "without initialising (`new T[n]` of a plain type, or a std::vector with a default-init "
            "allocator), and then fill the data in a parallel loop that is divided as the one%s.",
            *use.text ? use.text : " that uses it");
    else
        finding->fix =
            nt_text_format("Make the first write%s a parallel loop that is divided as the one%s: the same "
                           "threads and bounds, and schedule(static). If the data is read from a file, or "
                           "set by memset or an array assignment, write to it in such a loop before that.",
                           nt_phrase_at(finding->where).text, *use.text ? use.text : " that uses it");
}

static const char *why_unseen(const struct nt_study *study, const struct nt_case *found)
{
    if (found->variant == ALLOCATOR)
        return "They were placed before the program wrote to them: the allocator wrote its headers there, or "
               "reused the pages of freed data.";
    if (!nt_process_estimates_touches(study->catalog, (uint32_t)found->footprints.bins.items[0].key))
        return "Their first touch was not seen; it may have been a read() or an MPI receive.";
    return study->predicted ? "Only one thread took enough page faults to have placed them, but the line was "
                              "not seen. " NT_MISSED_TOUCHES
                            : "Their first touch was not seen. " NT_MISSED_TOUCHES;
}

static void describe_unseen(const struct nt_study *study, const struct nt_case *found,
                            struct nt_advice_finding *finding)
{
    finding->problem = nt_text_format(
        "The pages of %s %s on one node, while threads on other nodes use them. %s",
        nt_phrase_objects(finding).text, study->predicted ? "would lie" : "lie", why_unseen(study, found));
    finding->fix = nt_text_copy(
        found->variant == ALLOCATOR
            ? "Allocate the data as one large block, which gets fresh pages (MALLOC_MMAP_THRESHOLD_=131072 "
              "makes sure of that), or let each thread allocate its own part. Then fill it in a parallel "
              "loop."
            : "Right after allocating the data, write to it in a parallel loop that is divided as the one "
              "that uses it.");
}

static void describe(const struct nt_study *study, const struct nt_case *found,
                     struct nt_advice_finding *finding)
{
    finding->remedy = NT_REMEDY_BLOCKS;
    if (found->variant == LOOP || found->variant == CONSTRUCTOR)
        describe_seen(study, found, finding);
    else
        describe_unseen(study, found, finding);
    if (finding->objects.items[0].in_rows)
        nt_text_append(&finding->fix,
                       " It is made of many blocks, such as rows, so allocate each in that loop "
                       "too. A plan can only interleave them, which spreads the load.");
    if (finding->objects.items[0].gathered)
        nt_text_append(
            &finding->fix,
            " It is reached through indices that the samples do not show. If each "
            "thread's are scattered over all of it, interleave it instead, or, if it is only read, "
            "give each node a copy.");
    if (found->amount)
        nt_text_append(&finding->fix,
                       " Its huge pages of %s are too large to divide it, so also call "
                       "madvise(MADV_NOHUGEPAGE) on it first.",
                       nt_figure_bytes(found->amount).text);
    nt_describe_remote_cost(study, found, finding);
}

const struct nt_rule nt_rule_serial_first_touch = {
    .kind = "serial-first-touch",
    .scope = NT_SCOPE_PLACEMENT,
    .examine = examine,
    .matters = nt_case_matters_beyond_caches,
    .describe = describe,
};
