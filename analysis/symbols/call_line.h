/**
 * Where an argument is allocatable and INTENT(OUT), gfortran gives a call the line of another statement. The
 * calls in the machine code run in the order of the CALL statements, so the two can be paired.
 */
#ifndef NT_SYMBOLS_CALL_LINE_H
#define NT_SYMBOLS_CALL_LINE_H

#include "symbols/allocation_site.h"

/** Changes the line of the site's scope, if it is such a call and the pairing leaves no doubt. */
void nt_site_correct_line(const struct nt_allocation_site *site);

#endif
