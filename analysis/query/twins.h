/** Tells apart objects of one name and site, such as the arrays of two instances of a class. */
#ifndef NT_QUERY_TWINS_H
#define NT_QUERY_TWINS_H

#include "query/labels.h"

/**
 * Sets `via` in the label of each: the first line further out in its stack that not all of them share. Where
 * their callers know them by different names, as `A.v` and `B.v`, those become their names. An object whose
 * site has no line gets the first line further out, twin or not.
 */
void nt_twins_tell_apart(struct nt_labels *labels);

#endif
