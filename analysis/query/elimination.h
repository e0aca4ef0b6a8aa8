/**
 * The signal sampler misses the first touch of data that is filled between two ticks, but it counts every
 * fault. If only one thread took enough of them to have placed an object, it did.
 */
#ifndef NT_QUERY_ELIMINATION_H
#define NT_QUERY_ELIMINATION_H

#include "archive/reader.h"

/** An object on which samples or touches fell. */
struct nt_seen_object {
    uint64_t bytes;
    uint64_t low, high; /**< The range of their addresses. */
};

struct nt_elimination {
    const struct nt_catalog *catalog;
    uint64_t *thread_faults; /**< Outside MPI, by row of `threads`. */
    struct nt_map peaks;     /**< Bytes, by process and object. */

    /* The current process. */
    uint32_t process;
    bool possible;   /**< It is worth adding its samples. */
    uint32_t thread; /**< The index of that with most faults. */
    uint32_t team_size;
    uint64_t faults;       /**< That thread's. */
    uint64_t other_faults; /**< Of all the others. */
    uint64_t bytes;        /**< Of all the objects. */
    NT_VEC(struct nt_seen_object) objects;
    struct nt_map positions; /**< In `objects`, plus 1, by the object's row. */
};

/** Borrows @p catalog. */
void nt_elimination_init(struct nt_elimination *elimination, const struct nt_catalog *catalog);
void nt_elimination_deinit(struct nt_elimination *elimination); /**< Accepts a zeroed one. */

void nt_elimination_begin_process(struct nt_elimination *elimination, uint32_t process);
/** Takes all samples and touches of the process that tell their page, before the first question. */
void nt_elimination_add(struct nt_elimination *elimination, const struct nt_sample *sample);

/** Whether `thread` must have placed most of the row @p object. */
bool nt_elimination_decides(const struct nt_elimination *elimination, uint32_t object);

#endif
