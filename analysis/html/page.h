/** A run as one web page that needs no other file. */
#ifndef NT_HTML_PAGE_H
#define NT_HTML_PAGE_H

#include "advise/advice.h"
#include "html/excerpts.h"

#include <stdio.h>

/** The first bytes of every page. */
#define NT_PAGE_SIGNATURE "<!DOCTYPE html>\n<!-- Made by numatrace html -->"

struct nt_page_request {
    const struct nt_dataset *shown; /**< The recorded run, or a prediction from it. */
    const struct nt_advice *advice;
    struct nt_source_search sources;
    struct nt_archive *archive; /**< NULL for a run that is read from its digests. */
};

/** The caller checks the stream for errors. */
void nt_page_write(const struct nt_page_request *request, FILE *out);

#endif
