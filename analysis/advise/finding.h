/** One cause of lost time, and its cure. */
#ifndef NT_ADVISE_FINDING_H
#define NT_ADVISE_FINDING_H

#include "base/vec.h"

#include <stdint.h>

/** The placement that would cure an object without a change to the program. */
enum nt_remedy {
    NT_REMEDY_NONE,
    NT_REMEDY_BLOCKS,
    NT_REMEDY_INTERLEAVE,
    NT_REMEDY_FAST_MEMORY
};

struct nt_finding_object {
    uint32_t object; /**< A row of the catalog. */
    char *name;
    char *site;        /**< NULL if unknown. */
    char *via;         /**< The call that tells it from others of that name and site; or NULL. */
    char *first_touch; /**< NULL if unknown. */
    uint64_t bytes;    /**< In the rank where it is largest; 0 if unknown. */
    double share;      /**< The time that the cause accounts for here, as a part of the program's work. */
    bool in_rows;      /**< It has many blocks, which go to the threads as wholes. */
    bool gathered; /**< Its samples name the object but not the page, so who uses which part is unknown. */
};

/** It owns its texts, which are whole sentences. */
struct nt_advice_finding {
    const char *kind;
    bool predicted;
    double gain_bound; /**< A fraction of the run time. */
    uint64_t samples;  /**< Those that the finding rests on. */
    enum nt_remedy remedy;
    NT_VEC(struct nt_finding_object) objects; /**< The costliest first. */
    char *where; /**< The line at fault; NULL if there is none, or it is unknown. */
    char *problem;
    char *evidence;
    char *fix;
    char *model; /**< What the bound assumes. */
};

#endif
