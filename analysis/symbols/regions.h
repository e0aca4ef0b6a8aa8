/** Names regions: those of OpenMP by the user's function and the directive's line. */
#ifndef NT_SYMBOLS_REGIONS_H
#define NT_SYMBOLS_REGIONS_H

#include "symbols/namer.h"

void nt_name_regions(struct nt_namer *namer);

#endif
