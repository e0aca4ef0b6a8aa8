/**
 * Names the functions, lines, call paths, regions and objects of a catalog as reports show them. Rows of the
 * catalog that mean the same to a user get the same label. Labels are made on first use and count from 1.
 */
#ifndef NT_QUERY_LABELS_H
#define NT_QUERY_LABELS_H

#include "query/spot.h"
#include "symbols/system_code.h"

struct nt_label {
    const char *name;
    const char *place;   /**< `spot` as text; NULL if there is none. */
    struct nt_spot spot; /**< The code; a region's construct; an object's site. */
    uint32_t row;        /**< The first frame, region or object that got this label. */
    const char *via;     /**< See twins.h. */
    const char *member;  /**< An object's name at its site, if twins.h has replaced it by its owner's. */
};

struct nt_labels {
    const struct nt_catalog *catalog;
    struct nt_wrapper_rules rules;
    NT_VEC(struct nt_label *) labels;
    struct nt_interner identities;
    struct nt_interner texts;
    struct nt_map parallel_lines; /**< The file and line of each parallel construct. */
    /* Labels by row of the catalog, 0 until asked for. */
    uint32_t *functions, *lines, *user_lines, *loop_lines, *call_paths, *contexts, *objects;
    uint8_t *runtimes; /**< By frame: enum nt_runtime plus 1, and 0 until asked for. */
};

/** Borrows @p catalog and the patterns of @p rules. */
void nt_labels_init(struct nt_labels *labels, const struct nt_catalog *catalog,
                    const struct nt_wrapper_rules *rules);
void nt_labels_deinit(struct nt_labels *labels);

/** Valid as long as @p labels. */
static inline const struct nt_label *nt_label(const struct nt_labels *labels, uint64_t label)
{
    return labels->labels.items[label - 1];
}

uint32_t nt_label_function(struct nt_labels *labels, uint32_t frame);
uint32_t nt_label_line(struct nt_labels *labels, uint32_t frame);
uint32_t nt_label_line_at(struct nt_labels *labels, struct nt_spot spot);
/** The line of nt_spot_of_user(). */
uint32_t nt_label_user_line(struct nt_labels *labels, uint32_t frame);
/** By nt_spot_of_touch(), for the label @p object. */
uint32_t nt_label_touch_line(struct nt_labels *labels, uint32_t frame, uint32_t object);
/** The line of nt_spot_of_loop(). */
uint32_t nt_label_loop_line(struct nt_labels *labels, uint32_t frame);
/** The function of @p frame, and the user's calls that led there. */
uint32_t nt_label_call_path(struct nt_labels *labels, uint32_t frame);
/** Object 0 and the objects of unknown kind share a label, whose `row` is 0. */
uint32_t nt_label_object(struct nt_labels *labels, uint32_t object);
/** Region 0 stands for all that is outside of regions. */
uint32_t nt_label_region(struct nt_labels *labels, uint32_t region);
/** The region that samples within @p context count for. */
uint32_t nt_label_context(struct nt_labels *labels, uint32_t context);
/** The region of samples in MPI's code outside the recorded calls, such as polls that complete nothing. */
uint32_t nt_label_mpi_polling(struct nt_labels *labels);

/** The runtime in whose code @p frame lies, or that called the library in which it lies. */
enum nt_runtime nt_frame_runtime(struct nt_labels *labels, uint32_t frame);

/** Whether a loop or task is no construct of its own, and so counts for its parallel region. */
bool nt_region_is_folded(const struct nt_labels *labels, uint32_t region);

/** The step after @p spot in the call path that starts at nt_spot_of_function(). */
struct nt_spot nt_call_path_next(const struct nt_catalog *catalog, struct nt_spot spot);

#endif
