/** What the memory controllers counted, in a report. */
#ifndef NT_RENDER_BANDWIDTH_H
#define NT_RENDER_BANDWIDTH_H

#include "catalog/catalog.h"
#include "render/terminal.h"

#include <jansson.h>

/** A line for each of the busiest sockets; nothing if bandwidth was not measured. */
void nt_print_bandwidth(const struct nt_catalog *catalog, const struct nt_terminal *terminal);

/** A new array with every socket, and within it its controllers. */
json_t *nt_json_bandwidth(const struct nt_catalog *catalog);

#endif
