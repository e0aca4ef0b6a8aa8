/* The summary's lines on what only hardware samplers tell. */
#include "base/text.h"
#include "query/figures.h"
#include "render/text_parts.h"

#include <inttypes.h>

static void print_levels(const struct nt_measure *total, const struct nt_terminal *terminal)
{
    char *text = NULL;
    for (size_t distance = 0; distance < NT_LEVEL_COUNT; distance++)
        NT_VEC_EACH (level, &total->levels.bins)
            if (nt_level_distance(level->key) == distance)
                nt_text_append(&text, "%s%s %s", text ? ", " : "",
                               nt_figure_percent(nt_fraction(level->amount, total->addressed_weight)).text,
                               nt_level_name(level->key));
    if (total->modified > 0)
        nt_text_append(&text, "%s%s modified by another core", text ? "; " : "",
                       nt_figure_percent(nt_fraction(total->modified, total->addressed_weight)).text);
    if (total->tlb_misses > 0)
        nt_text_append(&text, "%s%s missed the TLB", text ? "; " : "",
                       nt_figure_percent(nt_fraction(total->tlb_misses, total->addressed_weight)).text);
    if (text)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Levels", "%s", text);
    nt_free(text);
}

void nt_print_hardware(const struct nt_measure *total, const struct nt_terminal *terminal)
{
    const struct nt_latency *latency = &total->latency;
    print_levels(total, terminal);
    if (latency->samples > 0)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Latency",
                              "mean %.0f core cycles, 99%% within %" PRIu64 ", over %s",
                              nt_latency_mean(latency), nt_latency_percentile(latency, 99),
                              nt_figure_things(latency->samples, "sample").text);
}
