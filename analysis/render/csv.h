/** Cells as in RFC 4180. */
#ifndef NT_RENDER_CSV_H
#define NT_RENDER_CSV_H

#define NT_CSV_LINE_END "\r\n"

/** @p text as a cell that is safe in a terminal and a spreadsheet. Release it with nt_free(). */
char *nt_csv_cell(const char *text);

#endif
