/* One object in words. */
#include "base/text.h"
#include "query/figures.h"
#include "query/match.h"
#include "render/text_parts.h"

#include <inttypes.h>

enum {
    MOST_NAMED_BINS = 3,
    MOST_SHOWN_CALLS = 8
};

/** Whether there are many bins, none of them twice as large as their mean. */
static bool is_spread(const struct nt_histogram *histogram)
{
    return histogram->bins.count > MOST_NAMED_BINS &&
           nt_histogram_largest(histogram)->amount / 2 < histogram->total / histogram->bins.count;
}

static char *spread_text(const struct nt_histogram *histogram)
{
    uint32_t *keys = nt_alloc(histogram->bins.count, sizeof *keys);
    for (size_t i = 0; i < histogram->bins.count; i++)
        keys[i] = (uint32_t)histogram->bins.items[i].key;
    char *text = nt_number_list_text(keys, histogram->bins.count);
    nt_text_append(&text, " (spread)");
    nt_free(keys);
    return text;
}

static bool ranks_before(const struct nt_bin *a, const struct nt_bin *b)
{
    return a->amount != b->amount ? a->amount > b->amount : a->key < b->key;
}

char *nt_shares_text(const struct nt_histogram *histogram)
{
    const struct nt_bin *largest = nt_histogram_largest(histogram);
    if (largest && nt_fraction(largest->amount, histogram->total) >= 0.995)
        return nt_text_format("%" PRIu64, largest->key);
    if (is_spread(histogram))
        return spread_text(histogram);
    char *text = nt_text_copy("");
    const struct nt_bin *previous = NULL;
    for (size_t named = 0; named < MOST_NAMED_BINS; named++) {
        const struct nt_bin *next = NULL;
        NT_VEC_EACH (bin, &histogram->bins)
            if ((!previous || ranks_before(previous, bin)) && (!next || ranks_before(bin, next)))
                next = bin;
        if (!next)
            return text;
        nt_text_append(&text, "%s%" PRIu64 " (%.0f%%)", previous ? ", " : "", next->key,
                       100 * nt_fraction(next->amount, histogram->total));
        previous = next;
    }
    if (histogram->bins.count > MOST_NAMED_BINS)
        nt_text_append(&text, ", %zu more", histogram->bins.count - MOST_NAMED_BINS);
    return text;
}

/** "setup (solver.c:41)" */
static void append_spot(char **text, const struct nt_catalog *catalog, struct nt_spot spot)
{
    const char *function = nt_spot_function(catalog, spot);
    char *place = nt_place_has_line(nt_spot_place(catalog, spot)) ? nt_spot_text(catalog, spot)
                                                                  : nt_spot_address(catalog, spot);
    if (*function)
        nt_text_append(text, "%s (%s)", function, place);
    else
        nt_text_append(text, "%s", place);
    nt_free(place);
}

static void print_size(const struct nt_label *label, const struct nt_object *object,
                       const struct nt_object_facts *facts, const struct nt_terminal *terminal)
{
    char *text = nt_text_format("%s: %s", label->name, nt_object_kind_name(object));
    if (facts->peak_bytes)
        nt_text_append(&text, ", %s%s", facts->estimated ? "an estimated " : "",
                       nt_figure_bytes(facts->peak_bytes).text);
    if (facts->allocations)
        nt_text_append(&text, " at its peak");
    if (facts->peak_bytes && facts->processes > 1)
        nt_text_append(&text, " per rank, %s over %" PRIu32 " ranks",
                       nt_figure_bytes(facts->summed_bytes).text, facts->processes);
    if (facts->allocations)
        nt_text_append(&text, "; %s%s, living %s%s", facts->estimated ? "about " : "",
                       nt_figure_things(facts->allocations, "allocation").text,
                       nt_figure_time(facts->lifetime).text, facts->allocations > 1 ? " on average" : "");
    if (!object->frame && label->place)
        nt_text_append(&text, "; declared at %s", label->place);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Object", "%s", text);
    nt_free(text);
}

static void print_allocation(const struct nt_catalog *catalog, const struct nt_label *label,
                             const struct nt_object *object, const struct nt_terminal *terminal)
{
    const struct nt_spot user = nt_spot_of_user(catalog, object->frame);
    const struct nt_spot innermost = nt_spot_innermost(catalog, object->frame);
    const char *allocator = nt_allocator_name(object->allocator);
    struct nt_spot spot = nt_spot_place(catalog, label->spot)->system ? label->spot : user;
    for (size_t shown = 0; spot.frame && shown < MOST_SHOWN_CALLS;
         shown++, spot = nt_call_path_next(catalog, spot)) {
        char *text = shown ? nt_text_copy("called from ")
                           : nt_text_format("%s %s ", allocator ? allocator : "allocation",
                                            nt_spot_equals(spot, innermost) ? "in" : "on behalf of");
        append_spot(&text, catalog, spot);
        const bool site = nt_spot_equals(spot, label->spot);
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, shown ? "" : "Made by", "%s%s", text,
                              site && shown ? ", the site" : "");
        nt_free(text);
    }
}

static void append_shares(char **text, const char *words, const struct nt_histogram *histogram)
{
    char *shares = nt_shares_text(histogram);
    if (*shares)
        nt_text_append(text, "; %s %s", words, shares);
    nt_free(shares);
}

static char *first_touch_text(const struct nt_labels *labels, const struct nt_object_facts *facts)
{
    const struct nt_touches *touches = &facts->touches;
    const uint64_t bytes = nt_histogram_amount(&touches->lines, facts->first_touch);
    char *text = nt_text_format("%s of the pages first touched in ",
                                nt_figure_percent(nt_fraction(bytes, touches->lines.total)).text);
    append_spot(&text, labels->catalog, nt_label(labels, facts->first_touch)->spot);
    if (!facts->has_users_line)
        nt_text_append(&text, ", whose caller is not known");
    append_shares(&text, "by thread", &touches->threads);
    append_shares(&text, "on node", &touches->nodes);
    const struct nt_bin *page_size = nt_histogram_largest(&touches->page_sizes);
    if (page_size)
        nt_text_append(&text, "; %spages of %s", touches->page_sizes.bins.count > 1 ? "mostly " : "",
                       nt_figure_bytes(page_size->key).text);
    if (touches->estimated)
        nt_text_append(&text, "; estimated from timer samples");
    return text;
}

static void print_placement(const struct nt_labels *labels, const struct nt_object_facts *facts,
                            const struct nt_terminal *terminal)
{
    char *text = facts->placement == NT_PLACEMENT_FIRST_TOUCH ? first_touch_text(labels, facts)
                 : facts->placement == NT_PLACEMENT_INHERITED
                     ? nt_text_copy("inherited: the allocator reused pages that earlier data had placed")
                     : nt_text_copy("unknown: no first touch was seen");
    if (facts->refaults)
        nt_text_append(&text, "; %s on pages that existed (NUMA balancing, copy on write)",
                       nt_figure_things(facts->refaults, "later fault").text);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Placement", "%s", text);
    nt_free(text);
}

void nt_print_object(const struct nt_result *result, uint64_t label, const struct nt_terminal *terminal)
{
    const struct nt_catalog *catalog = result->dataset->catalog;
    const struct nt_label *named = nt_label(&result->labels, label);
    const struct nt_object *object = &catalog->objects.items[named->row];
    const struct nt_object_facts *facts = nt_object_table_find(&result->objects, label);
    print_size(named, object, facts, terminal);
    if (object->frame)
        print_allocation(catalog, named, object, terminal);
    print_placement(&result->labels, facts, terminal);
}
