#include "render/remarks.h"

#include "base/text.h"
#include "query/figures.h"
#include "query/match.h"

#include <inttypes.h>

enum {
    /** With fewer, a share of one half is uncertain by ten points. */
    FEW_SAMPLES = 100
};

const char *nt_remark_label(enum nt_remark_kind kind)
{
    static const char *const labels[] = {
        [NT_REMARK_WARNING] = "Warning", [NT_REMARK_SAMPLER] = "Sampler", [NT_REMARK_SAMPLES] = "Samples",
        [NT_REMARK_PAUSED] = "Paused",   [NT_REMARK_NOTE] = "Note",
    };
    return labels[kind];
}

/** Takes @p text over. */
static void add(nt_remarks *remarks, enum nt_remark_kind kind, char *text)
{
    struct nt_remark *remark = NT_VEC_PUSH(remarks);
    remark->kind = kind;
    remark->text = text;
}

static void add_sampler(nt_remarks *remarks, const struct nt_overview *overview,
                        const struct nt_catalog *catalog)
{
    char *text = nt_text_copy(nt_overview_sampler(overview, catalog));
    /* The threads of a recording may have slept for most of it, so only CPU time gives them a rate. */
    const bool has_rate = overview->samples > 0 && (!overview->imported || nt_overview_is_timed(overview));
    if (has_rate)
        nt_text_append(&text, ", %.0f samples per %s", nt_overview_real_rate(overview, catalog),
                       nt_overview_is_timed(overview) ? "CPU second" : "second and thread");
    if (has_rate && overview->sampled->rate > 0)
        nt_text_append(&text, " (%" PRIu32 " requested)", overview->sampled->rate);
    if (overview->sampled->sampler_reason)
        nt_text_append(&text, "; %s", nt_catalog_text(catalog, overview->sampled->sampler_reason));
    add(remarks, NT_REMARK_SAMPLER, text);
}

static void append_known(char **text, const char *what, uint64_t known, uint64_t inferred, uint64_t whole)
{
    nt_text_append(text, "%s %s", what, nt_figure_percent(nt_fraction(known, whole)).text);
    if (inferred > 0)
        nt_text_append(text, " (%s inferred)", nt_figure_percent(nt_fraction(inferred, known)).text);
}

static void add_coverage(nt_remarks *remarks, const struct nt_overview *overview)
{
    char *text = nt_text_format("%s%s", nt_figure_count(overview->samples).text,
                                overview->lost || !overview->samples ? "" : ", none lost");
    if (overview->samples > 0)
        append_known(&text, "; addressed", overview->addressed, overview->address_inferred,
                     overview->samples);
    if (overview->addressed > 0) {
        append_known(&text, "; of those, node known", overview->node_known, overview->node_inferred,
                     overview->addressed);
        append_known(&text, ", object known", overview->object_known, overview->object_inferred,
                     overview->addressed);
    }
    add(remarks, NT_REMARK_SAMPLES, text);
    if (overview->paused_seconds > 0)
        add(remarks, NT_REMARK_PAUSED,
            nt_text_format("the program, --delay or --duration paused the sampling for %.3f s%s, which the "
                           "shares leave out",
                           overview->paused_seconds,
                           overview->ranks.count > 1 ? " per rank on average" : ""));
}

static void add_ranks(nt_remarks *remarks, const uint32_t *ranks, size_t count, const char *what)
{
    if (count == 0)
        return;
    char *list = nt_number_list_text(ranks, count);
    add(remarks, NT_REMARK_WARNING,
        nt_text_format("incomplete: rank%s %s %s", count > 1 ? "s" : "", list, what));
    nt_free(list);
}

static void add_unfinished(nt_remarks *remarks, const struct nt_catalog *catalog)
{
    struct nt_histogram endings = {0};
    NT_VEC_EACH (process, &catalog->processes)
        if (!nt_process_is_finished(process))
            nt_histogram_add(&endings, process->ending, 1);
    NT_VEC_EACH (ending, &endings.bins) {
        NT_VEC(uint32_t) ranks = {0};
        NT_VEC_EACH (process, &catalog->processes)
            if (process->ending == ending->key)
                *NT_VEC_PUSH(&ranks) = process->rank;
        add_ranks(remarks, ranks.items, ranks.count, nt_ending_term((uint32_t)ending->key).words);
        NT_VEC_FREE(&ranks);
    }
    if (!catalog->run.complete && endings.total == 0)
        add(remarks, NT_REMARK_WARNING, nt_text_copy("incomplete: a traced process did not finish its part"));
    nt_histogram_free(&endings);
}

static void add_losses(nt_remarks *remarks, const struct nt_overview *overview)
{
    char *causes = NULL;
    for (enum nt_tally tally = 0; tally < NT_TALLY_FIRST_OTHER; tally++) {
        const char *words = nt_tally_term(tally).words;
        if (overview->tallies[tally] > 0)
            nt_text_append(&causes, "%s%s %s", causes ? ", " : "",
                           nt_figure_count(overview->tallies[tally]).text,
                           words ? words : "for other causes");
    }
    if (causes)
        add(remarks, NT_REMARK_WARNING,
            nt_text_format(
                "%s lost (%s): %s", nt_figure_things(overview->lost, "sample").text,
                nt_figure_percent(nt_fraction(overview->lost, overview->lost + overview->samples)).text,
                causes));
    nt_free(causes);
}

void nt_remarks_add_gaps(nt_remarks *remarks, const struct nt_result *result)
{
    const struct nt_overview *overview = &result->overview;
    add_unfinished(remarks, result->dataset->catalog);
    if (overview->missing_ranks.count > 0) {
        char *list = nt_number_list_text(overview->missing_ranks.items, overview->missing_ranks.count);
        add(remarks, NT_REMARK_WARNING,
            nt_text_format("missing: no trace of rank%s %s", overview->missing_ranks.count > 1 ? "s" : "",
                           list));
        nt_free(list);
    }
    if (overview->damaged_threads > 0)
        add(remarks, NT_REMARK_WARNING,
            nt_text_format("incomplete: the files of %s are damaged",
                           nt_figure_things(overview->damaged_threads, "thread").text));
    add_losses(remarks, overview);
    if (overview->mixed_units)
        add(remarks, NT_REMARK_WARNING,
            nt_text_copy("the ranks' samplers measure different things, so shares mix them; choose ranks "
                         "with --rank"));
}

static bool has_one_node(const struct nt_dataset *dataset)
{
    size_t most = 0;
    NT_VEC_EACH (machine, &dataset->machines) {
        size_t count;
        nt_machine_nodes(*machine, &count);
        most = NT_MAX(most, count);
    }
    return most == 1;
}

static void add_note(nt_remarks *remarks, bool applies, const char *text)
{
    if (applies)
        add(remarks, NT_REMARK_NOTE, nt_text_copy(text));
}

static void add_notes(nt_remarks *remarks, const struct nt_result *result, size_t most)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_overview *overview = &result->overview;
    add_note(remarks, has_one_node(result->dataset),
             "this machine has one NUMA node, so nothing can be remote; --on MACHINE predicts for another");
    add_note(remarks, overview->imported && overview->samples < FEW_SAMPLES,
             "there are few samples, so the shares are rough; record for longer, or with a shorter period");
    add_note(remarks, !overview->imported && overview->samples > 0 && overview->addressed < FEW_SAMPLES,
             "few samples have an address, so the shares are rough; run longer, or with a higher --rate");
    add_note(remarks, overview->mixed_samplers, "some ranks used another sampler than the one named here");
    add_note(remarks, !overview->preloaded && !overview->imported,
             "numatrace was loaded as an OpenMP tool only; preloading it (`numatrace run`) would add heap "
             "objects with their allocation lines, and MPI calls");
    for (enum nt_tally tally = NT_TALLY_FIRST_OTHER; tally < NT_TALLY_COUNT; tally++)
        if (overview->tallies[tally] > 0 && nt_tally_term(tally).words)
            add(remarks, NT_REMARK_NOTE,
                nt_text_format("%s %s", nt_figure_count(overview->tallies[tally]).text,
                               nt_tally_term(tally).words));
    for (size_t i = 0; i < NT_MIN(catalog->notes.count, most); i++)
        add_note(remarks, true, nt_catalog_text(catalog, catalog->notes.items[i].text));
    if (catalog->notes.count > most)
        add(remarks, NT_REMARK_NOTE,
            nt_text_format("%zu more; --top all shows them", catalog->notes.count - most));
}

void nt_remarks_add_quality(nt_remarks *remarks, const struct nt_result *result, size_t most_notes)
{
    add_sampler(remarks, &result->overview, result->dataset->catalog);
    add_coverage(remarks, &result->overview);
    add_notes(remarks, result, most_notes);
}

void nt_remarks_free(nt_remarks *remarks)
{
    NT_VEC_EACH (remark, remarks)
        nt_free(remark->text);
    NT_VEC_FREE(remarks);
}

static void print_and_free(nt_remarks *remarks, const struct nt_terminal *terminal)
{
    NT_VEC_EACH (remark, remarks)
        nt_terminal_paragraph(terminal, remark->kind == NT_REMARK_WARNING ? NT_STYLE_ALERT : NT_STYLE_PLAIN,
                              nt_remark_label(remark->kind), "%s", remark->text);
    nt_remarks_free(remarks);
}

void nt_print_gaps(const struct nt_result *result, const struct nt_terminal *terminal)
{
    nt_remarks remarks = {0};
    nt_remarks_add_gaps(&remarks, result);
    print_and_free(&remarks, terminal);
}

void nt_print_quality(const struct nt_result *result, size_t most_notes, const struct nt_terminal *terminal)
{
    nt_remarks remarks = {0};
    nt_remarks_add_quality(&remarks, result, most_notes);
    print_and_free(&remarks, terminal);
}
