/** All that the page says besides its sums, as the `Facts` of page/types.d.ts. */
#ifndef NT_HTML_FACTS_H
#define NT_HTML_FACTS_H

#include "html/page.h"
#include "html/sums.h"

/** A new reference. */
json_t *nt_page_facts(const struct nt_page_request *request, const struct nt_result *result,
                      const struct nt_listing *listing, const struct nt_page_sums *sums);

#endif
