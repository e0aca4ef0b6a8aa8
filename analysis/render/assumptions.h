/** Labels results as predicted. Both functions take the `assumptions` of a dataset, which may be NULL. */
#ifndef NT_RENDER_ASSUMPTIONS_H
#define NT_RENDER_ASSUMPTIONS_H

#include "query/scenario.h"
#include "render/terminal.h"

#include <jansson.h>

/** Prints nothing for NULL. */
void nt_print_assumptions(const struct nt_assumptions *assumptions, const struct nt_terminal *terminal);
/** A new reference; null for NULL. */
json_t *nt_json_assumptions(const struct nt_assumptions *assumptions);

#endif
