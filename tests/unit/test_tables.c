#include "catalog/schema.h"
#include "support/unit.h"

#include <string.h>

static bool read_text(struct nt_catalog *catalog, const char *text, size_t size)
{
    nt_catalog_init(catalog);
    return nt_tables_read(nt_catalog_tables, catalog, &catalog->strings, text, size, NULL);
}

static void a_catalog_comes_back_as_it_was(void)
{
    static const char awkward[] = "#a\tb\n\"\\n\\";
    struct nt_catalog before, after;
    nt_catalog_init(&before);
    before.run = (struct nt_run){.command = nt_catalog_intern(&before, awkward), .complete = true};
    NT_VEC_APPEND(&before.frames, (struct nt_frame){.offset = UINT64_MAX});
    NT_VEC_APPEND(&before.frames, (struct nt_frame){.caller = 1});
    struct nt_table_text text = {0};
    nt_tables_write(nt_catalog_tables, &before, &before.strings, &text);

    NT_REQUIRE(read_text(&after, text.bytes.items, text.bytes.count) && after.frames.count == 3);
    CU_ASSERT_STRING_EQUAL(nt_catalog_text(&after, after.run.command), awkward);
    CU_ASSERT(after.run.complete && after.frames.items[1].offset == UINT64_MAX &&
              after.frames.items[2].caller == 1);
    NT_VEC_FREE(&text.bytes);
    nt_catalog_deinit(&before);
    nt_catalog_deinit(&after);
}

static void later_additions_are_skipped(void)
{
    static const char text[] = "#gadgets\tsize\n3\n#frames\tcolour\toffset\n9\t42\n";
    struct nt_catalog catalog;
    NT_REQUIRE(read_text(&catalog, text, strlen(text)) && catalog.frames.count == 2);
    CU_ASSERT(catalog.frames.items[1].offset == 42 && catalog.frames.items[1].module == 0);
    nt_catalog_deinit(&catalog);
}

static void damage_is_refused(void)
{
    static const char *const texts[] = {
        "#frames\tcaller\n1\n",
        "#frames\tmodule\n1\n",
        "#notes\ttext\n1\n",
        "#threads\tindex\n0\n",
        "#run\tcomplete\n2\n",
        "#run\tworld_size\n4294967296\n",
        "#run\tend\n18446744073709551616\n",
        "#run\tstart\tend\n1\n",
        "#run\tend\n1\t2\n",
        "#run\tend\n1",
        "\"twice\n\"twice\n",
    };
    for (size_t i = 0; i < NT_COUNT_OF(texts); i++) {
        struct nt_catalog catalog;
        CU_ASSERT_FALSE(read_text(&catalog, texts[i], strlen(texts[i])));
        nt_catalog_deinit(&catalog);
    }
}

NT_TEST_MAIN(NT_TEST(a_catalog_comes_back_as_it_was), NT_TEST(later_additions_are_skipped),
             NT_TEST(damage_is_refused))
