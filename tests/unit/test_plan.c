/* The text of a placement plan. */
#include "base/hash.h"
#include "base/text.h"
#include "format/plan.h"
#include "support/memory_run.h"
#include "support/unit.h"

#include <ctype.h>
#include <string.h>

static const char sample[] = "numatrace plan 1\n"
                             "# A comment.\n"
                             "\n"
                             "solver.c:41 block # and another\n"
                             "src/grid.f90:7 variable g%w interleave\n"
                             "pool.c:3 from mesh.c:12 from main interleave 0-1,4\n"
                             "\"Grid<int, 3>::resize\" node 2\n"
                             "\"my app\"+0x1f30 memory HBM\n"
                             "static fields::density memory CPU-less\n";

static const char sample_entries[] = "solver.c:41 block\n"
                                     "src/grid.f90:7 variable g%w interleave\n"
                                     "pool.c:3 from mesh.c:12 from main interleave 0-1,4\n"
                                     "\"Grid<int, 3>::resize\" node 2\n"
                                     "\"my app\"+0x1f30 memory HBM\n"
                                     "static fields::density memory CPU-less\n";

/** The entries of @p text as the plan would print them, or else the error. To release with nt_free(). */
static char *reread(const char *text, size_t size, bool *parsed)
{
    struct nt_plan plan = {0};
    struct nt_error error;
    *parsed = nt_plan_parse(&plan, text, size, &error);
    char *result = nt_text_copy(*parsed ? "" : error.message);
    for (size_t i = 0; *parsed && i < plan.entries.count; i++) {
        nt_plan_append_target(&result, &plan.entries.items[i].target);
        nt_text_append(&result, " ");
        nt_plan_append_policy(&result, &plan.entries.items[i].policy);
        nt_text_append(&result, "\n");
    }
    nt_plan_free(&plan);
    return result;
}

static void check_reads_as(const char *text, const char *entries)
{
    bool parsed;
    char *result = reread(text, strlen(text), &parsed);
    CU_ASSERT_STRING_EQUAL(result, entries);
    nt_free(result);
}

static void check_refused(const char *text, const char *message)
{
    bool parsed;
    char *result = reread(text, strlen(text), &parsed);
    CU_ASSERT_FALSE(parsed);
    NT_CHECK_CONTAINS(result, message);
    nt_free(result);
}

static void entries_have_their_parts(void)
{
    struct nt_plan plan = {0};
    NT_REQUIRE(nt_plan_parse(&plan, sample, strlen(sample), NULL) && plan.entries.count == 6);
    const struct nt_plan_entry *entries = plan.entries.items;
    CU_ASSERT(entries[0].line == 4 && entries[0].policy.kind == NT_POLICY_BLOCK);
    CU_ASSERT(entries[0].target.places[0].kind == NT_PLAN_LINE && entries[0].target.places[0].number == 41);
    CU_ASSERT_STRING_EQUAL(entries[0].target.places[0].name, "solver.c");
    CU_ASSERT_STRING_EQUAL(entries[1].target.variable, "g%w");
    CU_ASSERT(entries[2].target.place_count == 3 && entries[2].target.places[2].kind == NT_PLAN_FUNCTION);
    CU_ASSERT_EQUAL(entries[2].policy.nodes.words[0], 0x13);
    CU_ASSERT_STRING_EQUAL(entries[3].target.places[0].name, "Grid<int, 3>::resize");
    CU_ASSERT(entries[4].target.places[0].kind == NT_PLAN_ADDRESS &&
              entries[4].target.places[0].number == 0x1f30);
    CU_ASSERT_STRING_EQUAL(entries[5].target.symbol, "fields::density");
    nt_plan_free(&plan);
}

static void check_respelt(const char *start, char byte, const char *replacement)
{
    char *text = nt_text_copy(start);
    bool quoted = false;
    for (const char *at = sample; *at; quoted ^= *at++ == '"')
        nt_text_append(&text, "%s", *at == byte && !quoted ? replacement : (char[]){*at, '\0'});
    check_reads_as(text, sample_entries);
    nt_free(text);
}

static void every_way_to_save_it_reads_the_same(void)
{
    check_respelt("\xef\xbb\xbf", '\n', "\r\n");
    check_respelt("", '\n', "\r");
    check_respelt("\n\n# First.\n", '\n', " \t\n\n  ");
    check_respelt("", ' ', "\t \t");
    check_respelt("", ' ', "\xc2\xa0");
    check_respelt("", ',', ", ");
    check_reads_as("a.c:1 block", "a.c:1 block\n");
    check_reads_as("NUMATRACE Plan 1\nSTATIC x Memory hbm\nApp+0XAB FROM f VARIABLE v INTERLEAVE",
                   "static x memory HBM\nApp+0xab variable v from f interleave\n");
    check_reads_as("\"a#\"\"b.c:1\" block", "\"a#\"\"b.c\":1 block\n");
    check_reads_as("", "");
}

static void an_error_names_its_line_and_cause(void)
{
    check_refused("# One.\r\n\r\na.c:1 blok\r\n", "line 3: 'blok' is no policy");
    check_refused("numatrace plan 2\n", "line 1: this numatrace reads only 'numatrace plan 1'");
    check_refused("a.c:1\n", "line 1: expected a policy");
    check_refused("a.c:1 block 4\n", "unexpected '4'");
    check_refused("a.c:1 node\n", "expected one number");
    check_refused("a.c:1 node 0-1\n", "expected one number");
    check_refused("a.c:1 memory fast\n", "expected DRAM, HBM");
    check_refused("static\n", "expected a name after 'static'");
    check_refused("\"a.c:1 block\n", "a quote is not closed");
    check_refused("a.c:1 \x01 block\n", "control character 0x01");
    check_refused("a.c:1 block\nb.c:1 block\na.c:01 node 0\n", "line 3: line 1 places the same data");
    static const char *const places[] = {"a.c:",    "a.c:0",  ":4",    "a.c:4x",
                                         "a.c:41:", "a.c:-4", "+0x10", "f from"};
    for (size_t i = 0; i < NT_COUNT_OF(places); i++)
        check_refused(places[i], "expected FILE:LINE");
    static const char *const lists[] = {"-1", "1024", "2-1", "0,", "0-", "0-,1", "0,,1", "x", "0-1-2", "1.5"};
    for (size_t i = 0; i < NT_COUNT_OF(lists); i++) {
        char *text = nt_text_format("a.c:1 interleave %s", lists[i]);
        check_refused(text, "expected nodes from 0 to 1023");
        nt_free(text);
    }
    bool parsed;
    char *utf16 = reread("\xff\xfen\0u\0", 6, &parsed);
    NT_CHECK_CONTAINS(utf16, "not as UTF-16");
    nt_free(utf16);
}

static void limits_are_stated(void)
{
    char *text = NULL;
    for (int line = 1; line <= NT_MOST_PLAN_ENTRIES; line++)
        nt_text_append(&text, "a.c:%d block\n", line);
    check_reads_as(text, text);
    nt_text_append(&text, "b.c:1 block\n");
    check_refused(text, "line 1001: a plan has at most 1000 entries");
    nt_free(text);
    text = nt_text_format("\n%0*d block", NT_LONGEST_PLAN_LINE, 0);
    check_refused(text, "line 2: it is longer than 4000 bytes");
    nt_free(text);
    check_refused("a from b from c from d from e from f from g from h from i from j block",
                  "at most 8 callers");
}

/** Damaged text is refused with a line number, or gives a plan whose own text reads back the same. */
static void damaged_text_is_refused_or_read_consistently(void)
{
    static const char bytes[] = "\"\"##\n\r\t  ::++0x19,-\0\xc2\xa0\xef\xff";
    uint64_t seed = 6;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        const size_t size = nt_random_next(&seed) % sizeof sample;
        char *text = memcpy(nt_alloc(size + !size, 1), sample, size);
        for (uint64_t edits = nt_random_next(&seed) % 4; size > 0 && edits > 0; edits--)
            text[nt_random_next(&seed) % size] = bytes[nt_random_next(&seed) % sizeof bytes];
        bool parsed;
        char *result = reread(text, size, &parsed);
        if (parsed)
            check_reads_as(result, result);
        else
            CU_ASSERT(nt_text_starts_with(result, "line ") && isdigit(result[strlen("line ")]));
        accepted += parsed;
        nt_free(result);
        nt_free(text);
    }
    CU_ASSERT(accepted > 1000 && accepted < 19000);
}

NT_TEST_MAIN(NT_TEST(entries_have_their_parts), NT_TEST(every_way_to_save_it_reads_the_same),
             NT_TEST(an_error_names_its_line_and_cause), NT_TEST(limits_are_stated),
             NT_TEST(damaged_text_is_refused_or_read_consistently))
