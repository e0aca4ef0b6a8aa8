#include "advise/remedies.h"
#include "base/text.h"
#include "query/figures.h"
#include "render/advice.h"
#include "render/assumptions.h"
#include "render/remarks.h"
#include "render/text_parts.h"

#include <string.h>

enum {
    MOST_LISTED_OBJECTS = 8
};

static void print_object(const struct nt_finding_object *object, const char *label,
                         const struct nt_terminal *terminal)
{
    char *text = nt_text_format("%s: %s", object->name, nt_figure_percent(object->share).text);
    if (object->bytes)
        nt_text_append(&text, ", %s", nt_figure_bytes(object->bytes).text);
    if (object->site && strcmp(object->site, object->name) != 0)
        nt_text_append(&text, ", from %s", object->site);
    if (object->via)
        nt_text_append(&text, " via %s", object->via);
    if (object->first_touch)
        nt_text_append(&text, ", first touched at %s", object->first_touch);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, label, "%s", text);
    nt_free(text);
}

static void print_finding(const struct nt_advice_finding *finding, size_t number,
                          const struct nt_terminal *terminal)
{
    fputc('\n', terminal->out);
    nt_terminal_paragraph(terminal, NT_STYLE_HEADING, NULL, "%zu. %s%s%s%s", number, finding->kind,
                          finding->where ? " at " : "", finding->where ? finding->where : "",
                          finding->predicted ? " (predicted)" : "");
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Problem", "%s", finding->problem);
    for (size_t i = 0; i < NT_MIN(finding->objects.count, MOST_LISTED_OBJECTS); i++)
        print_object(&finding->objects.items[i], i == 0 ? "Data" : "", terminal);
    if (finding->objects.count > MOST_LISTED_OBJECTS)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "", "and %zu more, which --format json lists",
                              finding->objects.count - MOST_LISTED_OBJECTS);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Evidence", "%s", finding->evidence);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Fix", "%s", finding->fix);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Gain", "At most %s of the run time. Model: %s",
                          nt_figure_percent(finding->gain_bound).text, finding->model);
}

static void print_waiting(const struct nt_advice *advice, const struct nt_terminal *terminal)
{
    const struct nt_waiting *waiting = &advice->waiting;
    const struct nt_catalog *catalog = advice->result->dataset->catalog;
    /* An import has no regions, so it cannot tell waiting from work. */
    if (advice->result->overview.samples == 0 || advice->result->overview.imported ||
        catalog->threads.count < 2)
        return;
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Waiting",
                          "%s in MPI and %s in OpenMP, which is no memory problem",
                          nt_figure_percent(waiting->mpi).text, nt_figure_percent(waiting->openmp).text);
    char *text = NULL;
    if (catalog->processes.count > 1)
        nt_text_append(&text, "the mean rank works %s less than the busiest",
                       nt_figure_percent(waiting->rank_imbalance).text);
    if (waiting->thread_imbalance > 0)
        nt_text_append(&text, "%sthe mean thread works %s less than its rank's busiest", text ? "; " : "",
                       nt_figure_percent(waiting->thread_imbalance).text);
    if (text)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Imbalance", "%s", text);
    nt_free(text);
}

static void suggest_plan(const struct nt_advice *advice, const char *command,
                         const struct nt_terminal *terminal)
{
    NT_VEC_EACH (finding, &advice->findings) {
        if (!nt_finding_can_be_planned(advice->result->dataset->catalog, finding))
            continue;
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Next",
                              "to try a better placement without recompiling: %s --plan plan.txt, and then "
                              "numatrace run --placement plan.txt",
                              command);
        return;
    }
}

void nt_advice_write_text(const struct nt_advice *advice, const char *command,
                          const struct nt_terminal *terminal)
{
    nt_print_run(advice->result, terminal);
    nt_print_gaps(advice->result, terminal);
    if (advice->verdict) {
        fputc('\n', terminal->out);
        nt_terminal_paragraph(terminal, NT_STYLE_HEADING, NULL, "Nothing worth fixing%s.",
                              advice->in_doubt ? " was seen, but this run cannot be judged" : "");
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Why", "%s", advice->verdict);
    }
    for (size_t i = 0; i < advice->findings.count; i++)
        print_finding(&advice->findings.items[i], i + 1, terminal);
    fputc('\n', terminal->out);
    print_waiting(advice, terminal);
    nt_print_assumptions(advice->assumptions, terminal);
    NT_VEC_EACH (limit, &advice->limits)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Note", "%s", *limit);
    if (command)
        suggest_plan(advice, command, terminal);
}
