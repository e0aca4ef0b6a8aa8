/** Gives each object with remote pages one cause, so that no two rules claim it. */
#ifndef NT_ADVISE_MISPLACEMENT_H
#define NT_ADVISE_MISPLACEMENT_H

#include "advise/case.h"

enum nt_misplacement {
    NT_MISPLACEMENT_NONE,
    NT_MISPLACEMENT_SERIAL,
    NT_MISPLACEMENT_MISMATCH,
    NT_MISPLACEMENT_READ_BY_ALL,
    NT_MISPLACEMENT_USED_BY_ALL,
    NT_MISPLACEMENT_WINDOW,
    NT_MISPLACEMENT_THREADS_MOVED
};

/** Of an object of the current process. */
enum nt_misplacement nt_misplacement_of(const struct nt_study *study, const struct nt_object_study *object);

/** Whether nearly all of a histogram by thread is in one bin. */
bool nt_is_mostly_one_threads(const struct nt_histogram *touchers);

/** Whether nearly all that the chief first-touch line placed was placed by one thread. */
bool nt_is_touched_serially(const struct nt_object_study *object);
/** Whether the object is within a huge page or two of each of its threads, so that they cannot divide it. */
bool nt_huge_pages_defeat_division(const struct nt_object_study *object);

/** Where the chief first touch of @p object is in the user's code. */
struct nt_spot nt_touching_spot(const struct nt_study *study, const struct nt_object_study *object);
/** The name of the user's function that first touched @p object, as a cause; 0 if unknown. */
nt_string nt_touching_function(const struct nt_study *study, const struct nt_object_study *object);

/** Adds the remote cost of @p object, with the lines that use it. */
void nt_case_add_remote(struct nt_case *found, const struct nt_study *study,
                        const struct nt_object_study *object);
/** Makes the first touch of @p object a line at fault, and its threads the culprits. */
void nt_case_blame_touch(struct nt_case *found, const struct nt_study *study,
                         const struct nt_object_study *object);

#endif
