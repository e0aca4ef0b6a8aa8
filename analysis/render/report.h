/** Writes the result of a query as a report. The caller checks the stream for errors. */
#ifndef NT_RENDER_REPORT_H
#define NT_RENDER_REPORT_H

#include "query/query.h"
#include "render/terminal.h"

/** The tables of a summary. A report of one view has just that table. */
enum nt_summary_table {
    NT_SUMMARY_OBJECTS,
    NT_SUMMARY_REGIONS,
    NT_SUMMARY_MATRIX,
    NT_SUMMARY_TABLE_COUNT
};

extern const struct nt_grouping nt_summary_groupings[NT_SUMMARY_TABLE_COUNT];

struct nt_report {
    const struct nt_result *result;
    bool summary;        /**< The query had nt_summary_groupings. */
    size_t top;          /**< The most rows of a table in text. */
    const char *command; /**< What a suggested command starts with, such as "numatrace report out". */
};

void nt_report_write_text(const struct nt_report *report, const struct nt_terminal *terminal);
void nt_report_write_json(const struct nt_report *report, FILE *out);
/** The first table, with the columns of its rows in JSON. */
void nt_report_write_csv(const struct nt_report *report, FILE *out);

#endif
