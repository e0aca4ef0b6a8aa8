#include "base/hash.h"
#include "base/interner.h"
#include "base/text.h"
#include "support/unit.h"

static void map_agrees_with_an_array_under_random_changes(void)
{
    enum {
        KEYS = 300
    };
    uint64_t expected[KEYS] = {0}, seed = 1;
    struct nt_map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        const uint64_t key = nt_random_next(&seed) % KEYS;
        if (nt_random_next(&seed) % 2) {
            *nt_map_insert(&map, key) = expected[key] = step;
        } else {
            NT_REQUIRE(nt_map_remove(&map, key) == (expected[key] != 0));
            expected[key] = 0;
        }
        const uint64_t probe = nt_random_next(&seed) % KEYS;
        const uint64_t *found = nt_map_find(&map, probe);
        NT_REQUIRE((found ? *found : 0) == expected[probe]);
    }
    size_t cursor = 0, seen = 0;
    for (const struct nt_map_entry *entry; (entry = nt_map_next(&map, &cursor)); seen++)
        CU_ASSERT_EQUAL(entry->value, expected[entry->key]);
    CU_ASSERT_EQUAL(seen, map.count);
    nt_map_free(&map);
}

static void interner_gives_dense_ids_and_stable_text(void)
{
    struct nt_interner interner = {0};
    const char *first = nt_interner_get(&interner, nt_interner_add_text(&interner, "first"));
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t key = 0; key < 5000; key++) {
            bool added;
            NT_REQUIRE(nt_interner_add(&interner, &key, sizeof key, &added) == key + 2);
            NT_REQUIRE(added == (round == 0));
        }
    }
    CU_ASSERT_STRING_EQUAL(first, "first");
    CU_ASSERT_EQUAL(nt_interner_find(&interner, "other", 5), 0);
    CU_ASSERT_EQUAL(nt_interner_add_text(&interner, ""), 0);
    nt_interner_free(&interner);
}

static void invalid_utf8_is_escaped_and_valid_kept(void)
{
    char *text = nt_text_to_utf8("caf\xc3\xa9 \xe9 \xed\xa0\x80 \xf0\x9f\x98\x80 \xc3");
    CU_ASSERT_STRING_EQUAL(text, "caf\xc3\xa9 \\xe9 \\xed\\xa0\\x80 \xf0\x9f\x98\x80 \\xc3");
    nt_free(text);
}

NT_TEST_MAIN(NT_TEST(map_agrees_with_an_array_under_random_changes),
             NT_TEST(interner_gives_dense_ids_and_stable_text),
             NT_TEST(invalid_utf8_is_escaped_and_valid_kept))
