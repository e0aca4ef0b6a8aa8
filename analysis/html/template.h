/** The files of page/, which embed.cmake joins into one text, before and after the place of the run's data.
 */
#ifndef NT_HTML_TEMPLATE_H
#define NT_HTML_TEMPLATE_H

extern const unsigned char nt_page_head[];
extern const unsigned char nt_page_tail[];

#endif
