/*
 * The run's data is a line of JSON and then the cells of the cubes, deflated and in base 64. So no name can
 * be taken for markup.
 */
#include "html/page.h"

#include "html/facts.h"
#include "html/template.h"
#include "render/json_values.h"

#include <string.h>
#include <zlib.h>

enum {
    /** In base 64 and with the template, this stays below 10 MB. */
    MOST_PACKED_BYTES = 6000000
};

static int append_json(const char *text, size_t size, void *bytes)
{
    memcpy(NT_VEC_EXTEND((nt_page_bytes *)bytes, size), text, size);
    return 0;
}

static nt_page_bytes pack(json_t *facts, const struct nt_page_sums *sums)
{
    nt_page_bytes cells = {0}, plain = {0}, packed = {0};
    json_t *cubes = json_object();
    for (enum nt_page_cube cube = 0; cube < NT_CUBE_COUNT; cube++)
        nt_json_set(cubes, nt_page_cube_names[cube], nt_cube_encode(&sums->cubes[cube], &cells));
    nt_json_set(facts, "cubes", cubes);
    json_dump_callback(facts, append_json, &plain, NT_JSON_FLAGS | JSON_COMPACT);
    *NT_VEC_PUSH(&plain) = '\n';
    if (cells.count > 0)
        memcpy(NT_VEC_EXTEND(&plain, cells.count), cells.items, cells.count);
    uLongf size = compressBound(plain.count);
    NT_VEC_RESERVE(&packed, size);
    packed.count = compress(packed.items, &size, plain.items, plain.count) == Z_OK ? size : 0;
    NT_VEC_FREE(&cells);
    NT_VEC_FREE(&plain);
    return packed;
}

static bool coarsen_all(struct nt_page_sums *sums)
{
    bool coarser = false;
    for (enum nt_page_cube cube = 0; cube < NT_CUBE_COUNT; cube++)
        coarser |= nt_cube_coarsen(&sums->cubes[cube]);
    return coarser;
}

static void write_base64(const nt_page_bytes *bytes, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < bytes->count; done += 3) {
        const size_t count = NT_MIN(bytes->count - done, (size_t)3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes->items[done + i] : 0);
        for (size_t i = 0; i < 4; i++)
            fputc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 0x3f] : '=', out);
    }
}

void nt_page_write(const struct nt_page_request *request, FILE *out)
{
    const struct nt_query query = {nt_page_groupings, NT_PAGE_TABLE_COUNT,
                                   .wrapper_rules = request->advice->query.wrapper_rules};
    /* Only a filter can make a query fail. */
    struct nt_result *result = nt_query_run(request->shown, &query, NULL);
    struct nt_listing listing;
    nt_listing_init(&listing, result);
    struct nt_page_sums sums;
    nt_page_sums_init(&sums, request->archive, result, &listing);
    json_t *facts = nt_page_facts(request, result, &listing, &sums);
    nt_page_bytes packed = pack(facts, &sums);
    while (packed.count > MOST_PACKED_BYTES && coarsen_all(&sums)) {
        NT_VEC_FREE(&packed);
        packed = pack(facts, &sums);
    }
    fputs((const char *)nt_page_head, out);
    write_base64(&packed, out);
    fputs((const char *)nt_page_tail, out);
    NT_VEC_FREE(&packed);
    json_decref(facts);
    nt_page_sums_deinit(&sums);
    nt_listing_deinit(&listing);
    nt_result_destroy(result);
}
