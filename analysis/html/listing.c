#include "html/listing.h"

#include <stdlib.h>

enum {
    MOST_OBJECTS = 500,
    MOST_REGIONS = 100,
    MOST_LINES = 2000,
    MOST_HOSTS = 64,
    MOST_DRAWN_THREADS = 2048,
    MOST_LANES = 1024
};

const struct nt_grouping nt_page_groupings[NT_PAGE_TABLE_COUNT] = {
    [NT_PAGE_OBJECTS] = {{NT_VIEW_OBJECT}, 1},
    [NT_PAGE_REGIONS] = {{NT_VIEW_REGION}, 1},
    [NT_PAGE_LINES] = {{NT_VIEW_LINE}, 1},
    [NT_PAGE_RANKS] = {{NT_VIEW_RANK}, 1},
};

static struct nt_listed list_rows(const struct nt_table *table, size_t most)
{
    struct nt_listed listed = {table, (uint32_t)NT_MIN(table->rows.count, most), {0}};
    for (uint32_t i = 0; i < listed.count; i++)
        *nt_map_insert(&listed.positions, table->rows.items[i].keys[0]) = i;
    return listed;
}

struct candidate {
    uint32_t host;
    uint32_t threads;
    uint64_t remote;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->remote != b->remote ? NT_COMPARE(b->remote, a->remote) : NT_COMPARE(a->host, b->host);
}

static void choose_hosts(struct nt_listing *listing, const struct nt_catalog *catalog,
                         const struct nt_table *ranks)
{
    struct candidate *candidates = nt_alloc(catalog->hosts.count + 1, sizeof *candidates);
    for (uint32_t host = 0; host < catalog->hosts.count; host++)
        candidates[host].host = host;
    NT_VEC_EACH (thread, &catalog->threads)
        candidates[catalog->processes.items[thread->process].host].threads++;
    NT_VEC_EACH (row, &ranks->rows)
        candidates[catalog->processes.items[row->keys[0]].host].remote +=
            row->measure.locality[NT_LOCALITY_REMOTE];
    qsort(candidates, catalog->hosts.count, sizeof *candidates, compare_candidates);
    for (size_t i = 0, threads = 0; i < NT_MIN(catalog->hosts.count, (size_t)MOST_HOSTS); i++) {
        threads += candidates[i].threads;
        if (i > 0 && threads > MOST_DRAWN_THREADS)
            break;
        *NT_VEC_PUSH(&listing->hosts) = candidates[i].host;
    }
    nt_free(candidates);
}

static void choose_threads(struct nt_listing *listing, const struct nt_catalog *catalog)
{
    listing->drawn_threads = nt_alloc(catalog->threads.count + 1, sizeof *listing->drawn_threads);
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++) {
        listing->drawn_threads[thread] = NT_NOT_DRAWN;
        NT_VEC_EACH (host, &listing->hosts) {
            if (*host == nt_thread_process(catalog, thread)->host) {
                listing->drawn_threads[thread] = (uint32_t)listing->threads.count;
                *NT_VEC_PUSH(&listing->threads) = thread;
            }
        }
    }
}

static void divide_lanes(struct nt_listing *listing, const struct nt_catalog *catalog)
{
    const uint32_t ranks = (uint32_t)catalog->processes.count;
    listing->lane_count = (uint32_t)catalog->threads.count;
    if (listing->lane_count > MOST_LANES) {
        listing->ranks_per_lane = (ranks + MOST_LANES - 1) / MOST_LANES;
        listing->lane_count = (ranks + listing->ranks_per_lane - 1) / listing->ranks_per_lane;
    }
}

void nt_listing_init(struct nt_listing *listing, const struct nt_result *result)
{
    const struct nt_table *tables = result->tables.items;
    const struct nt_catalog *catalog = result->dataset->catalog;
    *listing = (struct nt_listing){
        .objects = list_rows(&tables[NT_PAGE_OBJECTS], MOST_OBJECTS),
        .regions = list_rows(&tables[NT_PAGE_REGIONS], MOST_REGIONS),
        .lines = list_rows(&tables[NT_PAGE_LINES], MOST_LINES),
    };
    choose_hosts(listing, catalog, &tables[NT_PAGE_RANKS]);
    choose_threads(listing, catalog);
    divide_lanes(listing, catalog);
}

void nt_listing_deinit(struct nt_listing *listing)
{
    nt_map_free(&listing->objects.positions);
    nt_map_free(&listing->regions.positions);
    nt_map_free(&listing->lines.positions);
    NT_VEC_FREE(&listing->hosts);
    NT_VEC_FREE(&listing->threads);
    nt_free(listing->drawn_threads);
}
