/* How plans name the objects of a run, and which entry an object then gets. */
#include "advise/plan_match.h"
#include "advise/plan_writer.h"
#include "base/text.h"
#include "support/memory_run.h"
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

#define HEAP(run, ...) nt_memory_run_heap(run, NT_STACK(run, __VA_ARGS__), 1 << 20)

/** The line of the entry of @p text that @p object gets, or 0. */
static uint32_t line_for(struct nt_memory_run *run, const char *text, uint32_t object)
{
    struct nt_plan plan = {0};
    NT_REQUIRE(nt_plan_parse(&plan, text, strlen(text), NULL));
    struct nt_labels labels;
    nt_labels_init(&labels, &run->catalog, &(struct nt_wrapper_rules){0});
    const struct nt_object *row = &run->catalog.objects.items[object];
    const struct nt_plan_entry *entry =
        row->kind == NT_OBJECT_HEAP ? nt_plan_find_allocation(&plan, &labels, object)
                                    : nt_plan_find_static(&plan, nt_catalog_text(&run->catalog, row->name));
    const uint32_t line = entry ? entry->line : 0;
    nt_labels_deinit(&labels);
    nt_plan_free(&plan);
    return line;
}

/** Checks the entry for @p object, and that it means no other. */
static void check_named(struct nt_memory_run *run, uint32_t object, const char *target)
{
    char *text = nt_plan_compose(&run->catalog, &(struct nt_plan_wish){.object = object}, 1, NULL);
    char *entry = nt_text_format("\n%-31s block ", target);
    NT_CHECK_CONTAINS(text, entry);
    for (uint32_t other = 1; other < run->catalog.objects.count; other++)
        CU_ASSERT_EQUAL(line_for(run, text, other) != 0, other == object);
    nt_free(entry);
    nt_free(text);
}

static void an_entry_says_just_enough(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    const uint32_t plain = HEAP(&run, "xmalloc u.c 3 wrapper", "main /src/m.c 10 =a");
    const uint32_t second = HEAP(&run, "main /src/m.c 11 =c");
    HEAP(&run, "main /src/m.c 11 =b");
    const uint32_t nested = HEAP(&run, "Grid g.cpp 5 =u", "setup m.c 20", "main m.c 31");
    HEAP(&run, "Grid g.cpp 5 =u", "setup m.c 20", "main m.c 30");
    const uint32_t lone = HEAP(&run, "init - 0", "main - 0");
    const uint32_t twin = HEAP(&run, "both - 0");
    HEAP(&run, "both - 0");
    const uint32_t table = nt_memory_run_named_object(&run, NT_OBJECT_STATIC, "app .bss");
    check_named(&run, plain, "m.c:10");
    check_named(&run, second, "m.c:11 variable c");
    check_named(&run, nested, "g.cpp:5 from m.c:31");
    check_named(&run, lone, "init");
    char *address =
        nt_spot_address(&run.catalog, nt_spot_innermost(&run.catalog, run.catalog.objects.items[twin].frame));
    check_named(&run, twin, address);
    nt_free(address);
    check_named(&run, table, "static \"app .bss\"");
    nt_memory_run_deinit(&run);
}

static void the_most_specific_entry_decides(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    const uint32_t object = HEAP(&run, "xmalloc u.c 3 wrapper", "setup /src/mesh.c 10 =g->x", "main m.c 4");
    CU_ASSERT_EQUAL(line_for(&run, "SRC/MESH.C:10 VARIABLE \"G -> X\" BLOCK", object), 1);
    CU_ASSERT_EQUAL(line_for(&run, "u.c:3 block", object), 1);
    CU_ASSERT_EQUAL(line_for(&run, "u.c:3 block\nsetup block\nmesh.c:10 block", object), 3);
    CU_ASSERT_EQUAL(line_for(&run, "mesh.c:10 block\nu.c:3 from main block", object), 2);
    CU_ASSERT_EQUAL(line_for(&run, "Mesh.c:10 block\nmesh.c:10 block", object), 2);
    CU_ASSERT_EQUAL(line_for(&run,
                             "main block\nm.c:4 block\nesh.c:10 block\nmesh.c:1 block\nstatic setup block\n"
                             "mesh.c:10 variable g block\nu.c:3 from main from setup block",
                             object),
                    0);
    nt_memory_run_deinit(&run);
}

static void names_and_comments_cannot_break_the_plan(void)
{
    struct nt_memory_run run;
    nt_memory_run_init(&run, 1);
    const uint32_t odd = nt_memory_run_named_object(&run, NT_OBJECT_STATIC, "a\n\"b\" #c");
    const struct nt_plan_wish wishes[] = {
        {odd, {.kind = NT_POLICY_MEMORY, .memory = "HBM"}, "hot\nx.c:1 block"},
        {.object = odd},
        {.object = nt_memory_run_named_object(&run, NT_OBJECT_STACK, "stack")},
    };
    size_t entries;
    char *text = nt_plan_compose(&run.catalog, wishes, NT_COUNT_OF(wishes), &entries);
    CU_ASSERT(entries == 1 && line_for(&run, text, odd) != 0 && !strstr(text, "\nx.c:1"));
    NT_CHECK_CONTAINS(text, "# stack: left out");
    nt_free(text);
    nt_memory_run_deinit(&run);
}

static void only_a_plan_is_overwritten(void)
{
    const struct {
        const char *text;
        bool replaced;
    } files[] = {{"", true},
                 {"a.c:1 block\n", true},
                 {"numatrace plan 1\nmistake\n", true},
                 {"int main(void);\n", false},
                 {"#include <stdio.h>\n", false}};
    char *path = nt_text_format("%s/plan", nt_test_directory());
    for (size_t i = 0; i < NT_COUNT_OF(files); i++) {
        FILE *file = fopen(path, "w");
        NT_REQUIRE(file && fputs(files[i].text, file) >= 0 && fclose(file) == 0);
        struct nt_error error = {""};
        CU_ASSERT_EQUAL(nt_plan_may_replace(path, &error), files[i].replaced);
        NT_CHECK_CONTAINS(error.message, files[i].replaced ? "" : "is not a plan");
    }
    nt_free(path);
}

NT_TEST_MAIN(NT_TEST(an_entry_says_just_enough), NT_TEST(the_most_specific_entry_decides),
             NT_TEST(names_and_comments_cannot_break_the_plan), NT_TEST(only_a_plan_is_overwritten))
