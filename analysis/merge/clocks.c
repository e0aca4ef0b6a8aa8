#include "merge/clocks.h"

#include "merge/causality.h"

#include <math.h>

/** The processes that share a clock. */
struct domain {
    uint64_t start;
    uint64_t end;
    struct nt_clock_pair first;
    struct nt_clock_pair last;
};

typedef NT_VEC(struct domain) domain_list;

static void add_entry(struct domain *domain, const struct nt_roster_entry *entry)
{
    const struct nt_part_facts *facts = &entry->facts;
    domain->start = NT_MIN(domain->start, entry->start);
    domain->end = NT_MAX(domain->end, entry->end);
    if (facts->first_clock.wall != 0 &&
        (domain->first.wall == 0 || facts->first_clock.time < domain->first.time))
        domain->first = facts->first_clock;
    if (facts->last_clock.wall != 0 && facts->last_clock.time >= domain->last.time)
        domain->last = facts->last_clock;
}

static void find_domains(const struct nt_roster *roster, domain_list *domains, uint32_t *entry_domains)
{
    struct nt_map numbers = {0};
    domains->items = nt_alloc(domains->capacity = roster->entries.count, sizeof *domains->items);
    for (size_t i = 0; i < roster->entries.count; i++) {
        const struct nt_roster_entry *entry = &roster->entries.items[i];
        uint64_t *number = nt_map_insert(&numbers, entry->facts.clock_domain);
        if (*number == 0) {
            domains->items[domains->count].start = UINT64_MAX;
            *number = ++domains->count;
        }
        entry_domains[i] = (uint32_t)*number - 1;
        add_entry(&domains->items[entry_domains[i]], entry);
    }
    nt_map_free(&numbers);
}

/** How much faster its wall clock runs. 0 if that was set in between. */
static double wall_drift(const struct domain *domain)
{
    const uint64_t elapsed = domain->last.time - domain->first.time;
    const double gain = (double)(int64_t)(domain->last.wall - domain->first.wall - elapsed);
    return fabs(gain) < NT_LARGEST_DRIFT * (double)elapsed ? gain / (double)elapsed : 0;
}

/** The first guess: that the wall clocks agree. Without one, that the processes started together. */
static struct nt_fitted_clock guess(const struct domain *domain, const struct domain *reference)
{
    struct nt_fitted_clock clock = {.start = domain->start,
                                    .span = ((domain->end - domain->start) / NT_CLOCK_SEGMENTS + 1) *
                                            NT_CLOCK_SEGMENTS,
                                    .base = (int64_t)(reference->start - domain->start)};
    if (domain->first.wall == 0 || reference->first.wall == 0)
        return clock;
    const uint64_t lead = domain->first.wall - reference->first.wall;
    clock.base = (int64_t)(reference->first.time + lead - domain->first.time);
    const double drift = wall_drift(domain), reference_drift = wall_drift(reference);
    for (int knot = 0; knot <= NT_CLOCK_SEGMENTS; knot++) {
        const double elapsed = (double)(int64_t)(clock.start - domain->first.time) +
                               (double)clock.span * knot / NT_CLOCK_SEGMENTS;
        clock.knots[knot] = (elapsed * (drift - reference_drift) - (double)(int64_t)lead * reference_drift) /
                            (1 + reference_drift);
    }
    return clock;
}

static uint64_t offset_at(const struct nt_fitted_clock *clock, size_t knot)
{
    return (uint64_t)clock->base + (uint64_t)llrint(clock->knots[knot]);
}

static void set_offsets(struct nt_roster *roster, const uint32_t *entry_domains,
                        const struct nt_fitted_clock *clocks, size_t count)
{
    /* Another host's processes may have started before the first host's clock did. */
    int64_t earliest = 1;
    for (size_t i = 0; i < count; i++)
        earliest = NT_MIN(earliest, (int64_t)(clocks[i].start + offset_at(&clocks[i], 0)));
    const uint64_t shift = 1 - (uint64_t)earliest;
    for (size_t i = 0; i < roster->entries.count; i++) {
        const struct nt_fitted_clock *clock = &clocks[entry_domains[i]];
        for (size_t knot = 0; knot <= NT_CLOCK_SEGMENTS; knot += clock->bent ? 1 : NT_CLOCK_SEGMENTS)
            *NT_VEC_PUSH(&roster->entries.items[i].clock) =
                (struct nt_clock_offset){clock->start + clock->span / NT_CLOCK_SEGMENTS * knot,
                                         (int64_t)(offset_at(clock, knot) + shift)};
    }
}

static void refine(const struct nt_roster *roster, const domain_list *domains, const uint32_t *entry_domains,
                   struct nt_fitted_clock *clocks, struct nt_catalog *catalog)
{
    nt_precedences precedences = {0};
    const size_t left_out = nt_causality_gather(roster, entry_domains, domains->count, &precedences);
    const size_t early = nt_clock_fit(clocks, domains->count, &precedences);
    if (early > 0)
        nt_catalog_note(catalog,
                        "the hosts' clocks could not be fully aligned: %zu of %zu messages and collectives "
                        "between hosts seem to end before they begin",
                        early, precedences.count);
    if (left_out > 0)
        nt_catalog_note(catalog,
                        "the hosts' clocks were aligned without the messages of %zu ranks, some of which "
                        "may seem to arrive before they are sent",
                        left_out);
    NT_VEC_FREE(&precedences);
}

/** Without a @p catalog for its notes, the first guess stands. */
static void align(struct nt_roster *roster, struct nt_catalog *catalog)
{
    domain_list domains = {0};
    uint32_t *entry_domains = nt_alloc(roster->entries.count, sizeof *entry_domains);
    find_domains(roster, &domains, entry_domains);
    if (domains.count > 1) {
        struct nt_fitted_clock *clocks = nt_alloc(domains.count, sizeof *clocks);
        for (size_t i = 0; i < domains.count; i++)
            clocks[i] = guess(&domains.items[i], &domains.items[0]);
        if (catalog)
            refine(roster, &domains, entry_domains, clocks, catalog);
        set_offsets(roster, entry_domains, clocks, domains.count);
        nt_free(clocks);
    }
    nt_free(entry_domains);
    NT_VEC_FREE(&domains);
}

void nt_clocks_align(struct nt_roster *roster, struct nt_catalog *catalog)
{
    align(roster, catalog);
}

void nt_clocks_guess(struct nt_roster *roster)
{
    align(roster, NULL);
}
