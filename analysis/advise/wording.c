#include "advise/wording.h"

#include "query/match.h"

#include <string.h>

/** Takes @p text over. */
static struct nt_phrase phrase_of(char *text)
{
    struct nt_phrase phrase = {0};
    size_t length = text ? NT_MIN(strlen(text), sizeof phrase.text - 1) : 0;
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    memcpy(phrase.text, text ? text : "", length);
    nt_free(text);
    return phrase;
}

struct nt_phrase nt_phrase_objects(const struct nt_advice_finding *finding)
{
    const struct nt_finding_object *first = finding->objects.items;
    char *text = NULL;
    if (!first->object)
        text = nt_text_copy("data of unknown origin");
    else if (first->site && strcmp(first->site, first->name) == 0)
        text = nt_text_format("the data allocated at %s", first->site);
    else if (first->site)
        text = nt_text_format("`%s` (%s)", first->name, first->site);
    else
        text = nt_text_format("`%s`", first->name);
    if (finding->objects.count > 1)
        nt_text_append(&text, " and %s", nt_figure_things(finding->objects.count - 1, "more object").text);
    return phrase_of(text);
}

struct nt_phrase nt_phrase_at(const char *place)
{
    return phrase_of(place ? nt_text_format(" at %s", place) : NULL);
}

struct nt_phrase nt_phrase_at_fault(const struct nt_case *found, const struct nt_advice_finding *finding)
{
    const size_t lines = NT_MIN(found->faulty.bins.count, finding->objects.count);
    if (!finding->where || lines <= 1)
        return nt_phrase_at(finding->where);
    return phrase_of(
        nt_text_format(" at %s and %s", finding->where, nt_figure_things(lines - 1, "more line").text));
}

struct nt_phrase nt_phrase_numbered(const char *noun, const struct nt_histogram *histogram)
{
    NT_VEC(uint32_t) numbers = {0};
    NT_VEC_EACH (bin, &histogram->bins)
        *NT_VEC_PUSH(&numbers) = (uint32_t)bin->key;
    char *list = nt_number_list_text(numbers.items, numbers.count);
    char *text = nt_text_format("%s%s %s", noun, numbers.count == 1 ? "" : "s", list);
    nt_free(list);
    NT_VEC_FREE(&numbers);
    return phrase_of(text);
}

struct nt_phrase nt_phrase_ranks(const struct nt_study *study, const struct nt_case *found)
{
    struct nt_histogram ranks = {0};
    NT_VEC_EACH (process, &found->footprints.bins)
        nt_histogram_add(&ranks, study->catalog->processes.items[process->key].rank, 1);
    const struct nt_phrase phrase = nt_phrase_numbered("rank", &ranks);
    nt_histogram_free(&ranks);
    return phrase;
}

const char *nt_cost_noun(const struct nt_study *study)
{
    return nt_overview_is_timed(&study->result->overview) ? "time" : "sampled cost";
}

const char *nt_chief_place(const struct nt_study *study, const struct nt_histogram *lines)
{
    const struct nt_bin *chief = nt_histogram_largest(lines);
    return chief ? nt_label(study->labels, chief->key)->place : NULL;
}

void nt_describe_remote_cost(const struct nt_study *study, const struct nt_case *found,
                             struct nt_advice_finding *finding)
{
    const char *use = nt_chief_place(study, &found->uses);
    finding->evidence = nt_text_format(
        "Accesses to this data take %s of the working %s%s%s, and %s of that %s remote.",
        nt_figure_percent(nt_fraction(found->whole, found->work)).text, nt_cost_noun(study),
        use ? ", most at " : "", use ? use : "",
        nt_figure_percent(nt_fraction(found->cost, found->whole)).text, study->predicted ? "would be" : "is");
    finding->model =
        nt_text_format("Every remote access misses the caches, takes %.2g times as long as a local "
                       "one, and becomes local.",
                       found->slowdown);
}
