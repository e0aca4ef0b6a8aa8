#include "base/text.h"
#include "query/labels.h"
#include "support/recorded_program.h"
#include "support/unit.h"
#include "symbols/symbols.h"

static const struct nt_place *site_of(const struct nt_catalog *catalog, const struct nt_object *object)
{
    for (uint32_t frame = object->frame; frame; frame = catalog->frames.items[frame].caller) {
        for (uint32_t row = catalog->frames.items[frame].place; row;) {
            const struct nt_place *place = &catalog->places.items[row];
            if (!place->system && !place->wrapper)
                return place;
            row = place->inlined_into;
        }
    }
    return &catalog->places.items[0];
}

/* In the form of nt_test_marked(). */
static char *sites(const struct nt_catalog *catalog)
{
    nt_test_lines lines = {0};
    for (size_t i = 1; i < catalog->objects.count; i++) {
        const struct nt_place *site = site_of(catalog, &catalog->objects.items[i]);
        *NT_VEC_PUSH(&lines) = nt_text_format(
            "%3u %s", site->line, site->variable ? nt_catalog_text(catalog, site->variable) : "?");
    }
    return nt_test_join(&lines);
}

/* Each site's line, and the last of the names that lead outwards from it. */
static char *owners(const struct nt_catalog *catalog)
{
    nt_test_lines lines = {0};
    for (size_t i = 1; i < catalog->objects.count; i++) {
        const struct nt_spot site =
            nt_spot_of_site(catalog, catalog->objects.items[i].frame, &(struct nt_wrapper_rules){0});
        nt_string name = 0;
        for (struct nt_spot spot = site; spot.frame && nt_spot_place(catalog, spot)->variable;
             spot = nt_call_path_next(catalog, spot))
            name = nt_spot_place(catalog, spot)->variable;
        *NT_VEC_PUSH(&lines) =
            nt_text_format("%3u %s", nt_spot_place(catalog, site)->line, nt_catalog_text(catalog, name));
    }
    return nt_test_join(&lines);
}

/* The frames in the user's functions that are wrappers as a whole, up to each object's first other one. */
static char *wrapper_frames(const struct nt_catalog *catalog)
{
    nt_test_lines lines = {0};
    NT_VEC_EACH (object, &catalog->objects) {
        for (uint32_t row = object->frame; row; row = catalog->frames.items[row].caller) {
            const struct nt_frame *frame = &catalog->frames.items[row];
            const struct nt_place *whole = &catalog->places.items[frame->place];
            while (whole->inlined_into)
                whole = &catalog->places.items[whole->inlined_into];
            if (whole->wrapper)
                *NT_VEC_PUSH(&lines) = nt_text_format("%lx", frame->offset);
            else if (!whole->system)
                break;
        }
    }
    return nt_test_join(&lines);
}

static char *named(char *(*describe)(const struct nt_catalog *), size_t notes)
{
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    nt_symbols_name_catalog(&catalog);
    CU_ASSERT_EQUAL(catalog.notes.count, notes);
    char *text = describe(&catalog);
    nt_catalog_deinit(&catalog);
    return text;
}

static bool check_sites(const char *command, const char *source)
{
    if (!nt_test_record(command, source))
        return false;
    CU_ASSERT(nt_test_same_text(nt_test_marked(source, "site:"), named(sites, 0), command));
    return true;
}

static void check_stripped_too(const char *command, const char *source)
{
    if (!check_sites(command, source))
        return;
    char *with_sources = named(wrapper_frames, 0);
    CU_ASSERT(*with_sources);
    NT_REQUIRE(nt_test_shell("strip program"));
    CU_ASSERT(nt_test_same_text(with_sources, named(wrapper_frames, 0), command));
}

static void c_sites_by_gcc(void)
{
    check_stripped_too("gcc -g -O0", "sites.c");
    check_stripped_too("gcc -g -O1 -no-pie -fno-pie -gdwarf-4", "sites.c");
    check_stripped_too("gcc -g -O2 -fstack-protector-all -fcf-protection -D_FORTIFY_SOURCE=2", "sites.c");
    check_stripped_too("gcc -g -O3 -march=native -fno-plt", "sites.c");
}

static void c_sites_by_clang(void)
{
    check_stripped_too("clang -g -O0", "sites.c");
    check_stripped_too("clang -g -O3 -march=native", "sites.c");
}

static void cxx_sites_by_gcc(void)
{
    check_sites("g++ -g -O0", "classes.cpp");
    check_stripped_too("g++ -g -O2", "classes.cpp");
}

static void cxx_sites_by_clang(void)
{
    check_sites("clang++ -g -O0", "classes.cpp");
    check_stripped_too("clang++ -g -O2", "classes.cpp");
}

static void a_label_names_an_array_of_stripped_code(void)
{
    if (!nt_test_record("g++ -O2 -fno-ipa-cp -s", "classes.cpp"))
        return;
    char *found = named(sites, 0);
    CU_ASSERT_PTR_NOT_NULL(strstr(found, "\"atoms:mass\""));
    CU_ASSERT_PTR_NULL(strstr(found, "\"x\""));
    nt_free(found);
}

static void fortran_sites(void)
{
    check_sites("gfortran -g -O2", "fixed.f");
    check_sites("gfortran -g -O0", "arrays.f90");
    check_sites("gfortran -g -O2", "arrays.f90");
    check_sites("gfortran -g -O3 -fcheck=all", "arrays.f90");
}

static void blocks_are_followed_to_their_owners(void)
{
    static const char *const builds[][2] = {{"gcc -g -O2", "owners.c"},
                                            {"clang -g -O0", "owners.c"},
                                            {"g++ -g -O0", "owners.cpp"},
                                            {"clang++ -g -O2", "owners.cpp"},
                                            {"gfortran -g -O2", "owners.f90"}};
    for (size_t i = 0; i < NT_COUNT_OF(builds); i++)
        if (nt_test_record(builds[i][0], builds[i][1]))
            CU_ASSERT(
                nt_test_same_text(nt_test_marked(builds[i][1], "owners:"), named(owners, 0), builds[i][0]));
}

/* Each site must have its right line, and its right name or none. Gives how many have a name. */
static size_t count_right_names(const char *source, size_t notes)
{
    char *expected = nt_test_marked(source, "site:"), *found = named(sites, notes), *rest = found;
    size_t count = 0;
    for (const char *site; (site = strsep(&rest, ";")) && *site;) {
        const bool has_name = !nt_text_ends_with(site, "?");
        char *wanted = has_name ? nt_text_format("%s;", site) : nt_text_format("%.4s", site);
        if (!strstr(expected, wanted))
            printf("\nwrong in %s: %s\n", source, site);
        CU_ASSERT_PTR_NOT_NULL(strstr(expected, wanted));
        count += has_name;
        nt_free(wanted);
    }
    nt_free(expected);
    nt_free(found);
    return count;
}

static void a_missing_source_leaves_names_from_dwarf_and_symbols(void)
{
    static const char *const commands[] = {"gcc -g -O0", "gcc -g -O2", "clang -g -O0", "clang -g -O2"};
    for (size_t i = 0; i < NT_COUNT_OF(commands); i++) {
        char *command = nt_text_format("%s -fdebug-prefix-map=\"$PWD\"=/nowhere", commands[i]);
        if (nt_test_record(command, "sites.c"))
            CU_ASSERT(count_right_names("sites.c", 1) >= 8);
        nt_free(command);
    }
}

static void a_source_that_was_edited_later_is_not_believed(void)
{
    if (!nt_test_record("gcc -g -O0", "sites.c"))
        return;
    NT_REQUIRE(nt_test_shell("touch -d '1 hour ago' program"));
    char *found = named(sites, 1);
    CU_ASSERT_PTR_NULL(strstr(found, "grid->x"));
    nt_free(found);
}

static void without_columns_a_crowded_line_gives_no_wrong_name(void)
{
    if (nt_test_record("gcc -g -O2 -gno-column-info", "sites.c"))
        CU_ASSERT(count_right_names("sites.c", 0) >= 20);
}

NT_TEST_MAIN(NT_TEST(c_sites_by_gcc), NT_TEST(c_sites_by_clang), NT_TEST(cxx_sites_by_gcc),
             NT_TEST(cxx_sites_by_clang), NT_TEST(a_label_names_an_array_of_stripped_code),
             NT_TEST(fortran_sites), NT_TEST(blocks_are_followed_to_their_owners),
             NT_TEST(a_missing_source_leaves_names_from_dwarf_and_symbols),
             NT_TEST(a_source_that_was_edited_later_is_not_believed),
             NT_TEST(without_columns_a_crowded_line_gives_no_wrong_name))
