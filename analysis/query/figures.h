/** Numbers as people read them. Each is returned by value, for use within one expression. */
#ifndef NT_QUERY_FIGURES_H
#define NT_QUERY_FIGURES_H

#include <stdint.h>

struct nt_figure {
    char text[64];
};

struct nt_figure nt_figure_count(uint64_t count);                    /**< "12,345" */
struct nt_figure nt_figure_things(uint64_t count, const char *noun); /**< "1 rank", "2 ranks" */
struct nt_figure nt_figure_bytes(uint64_t bytes);                    /**< "7.63 MiB" */
struct nt_figure nt_figure_bandwidth(double bytes_per_second);       /**< "21.3 GB/s" */
struct nt_figure nt_figure_time(double nanoseconds);                 /**< "1.25 ms" */
/** "47.0%". Only nothing reads "0%", and only everything "100%". */
struct nt_figure nt_figure_percent(double fraction);

#endif
