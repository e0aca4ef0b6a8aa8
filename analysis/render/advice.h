/** Writes advice. The caller checks the stream for errors. */
#ifndef NT_RENDER_ADVICE_H
#define NT_RENDER_ADVICE_H

#include "advise/advice.h"
#include "render/terminal.h"

#include <jansson.h>

/**
 * @p command, such as "numatrace advise out", starts the suggestion to write a plan; NULL leaves that out.
 */
void nt_advice_write_text(const struct nt_advice *advice, const char *command,
                          const struct nt_terminal *terminal);

json_t *nt_json_advice(const struct nt_advice *advice); /**< A new reference. */
void nt_advice_write_json(const struct nt_advice *advice, FILE *out);
/** A row for each finding. */
void nt_advice_write_csv(const struct nt_advice *advice, FILE *out);

#endif
