#include "base/file.h"
#include "base/text.h"
#include "samplers/pmu.h"
#include "support/unit.h"

#include <stdio.h>
#include <string.h>

static const char *root;

static void describe(const char *folder, const char *file, const char *text)
{
    char *directory = nt_text_format("%s/%s", root, folder), *path = nt_text_format("%s/%s", directory, file);
    NT_REQUIRE(nt_file_make_directories(directory));
    FILE *stream = fopen(path, "w");
    NT_REQUIRE(stream && fprintf(stream, "%s\n", text) > 0 && fclose(stream) == 0);
    nt_free(path);
    nt_free(directory);
}

static struct nt_pmu fabric(void)
{
    root = nt_test_directory();
    describe("df", "type", "17");
    describe("df/format", "event", "config:0-7,32-35,59-60");
    describe("df/format", "edge", "config:18");
    describe("df/format", "ldlat", "config1:0-15");
    describe("df/format", "filter", "config2:0-63");
    describe("df/events", "loads", "event=0xcd,ldlat=3,edge");
    struct nt_pmu pmu;
    NT_REQUIRE(nt_pmu_find(root, "df", &pmu));
    return pmu;
}

static void a_value_fills_its_ranges_from_the_low_bits_on(void)
{
    const struct nt_pmu pmu = fabric();
    struct perf_event_attr attr = {0};
    CU_ASSERT(nt_pmu_encode(&pmu, "event=0x2ac7,filter=0xffffffffffffffff", &attr, NULL));
    CU_ASSERT_EQUAL(attr.type, 17);
    CU_ASSERT_EQUAL(attr.config, 0x1000000a000000c7);
    CU_ASSERT_EQUAL(attr.config2, UINT64_MAX);
}

static void a_later_term_replaces_that_of_an_event(void)
{
    const struct nt_pmu pmu = fabric();
    struct perf_event_attr attr = {0};
    CU_ASSERT(nt_pmu_encode(&pmu, "loads,ldlat=020", &attr, NULL));
    CU_ASSERT_EQUAL(attr.config, 0x400cd);
    CU_ASSERT_EQUAL(attr.config1, 20);
}

static void what_does_not_fit_is_refused_by_name(void)
{
    const struct nt_pmu pmu = fabric();
    describe("df/format", "far", "config:60-64");
    describe("df/format", "new", "config9:0-3");
    describe("df/format", "odd", "config:x");
    describe("df/events", "circle", "circle");
    static const char *const cases[][2] = {{"event=0x4000", "event=0x4000 does not fit"},
                                           {"ldlat=?", "ldlat=?"},
                                           {"ldlat=-1", "ldlat=-1"},
                                           {"edge=", "edge="},
                                           {"filter=0x10000000000000000", "filter="},
                                           {"far=1", "config:60-64"},
                                           {"new=1", "config9"},
                                           {"odd=0", "config:x"},
                                           {"loads,stores", "knows no stores"},
                                           {"circle", "knows no circle"}};
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++) {
        struct nt_error error = {0};
        CU_ASSERT_FALSE(nt_pmu_encode(&pmu, cases[i][0], &(struct perf_event_attr){0}, &error));
        CU_ASSERT_PTR_NOT_NULL(strstr(error.message, cases[i][1]));
    }
}

static void the_files_of_a_real_intel_pmu_give_its_store_event(void)
{
    const char *recorded = nt_test_data("recordings/sysfs");
    if (!recorded)
        return;
    struct nt_pmu pmu;
    struct perf_event_attr attr = {0};
    NT_REQUIRE(nt_pmu_find(recorded, "cpu", &pmu));
    CU_ASSERT(nt_pmu_encode(&pmu, "mem-stores,ldlat=30", &attr, NULL));
    CU_ASSERT(attr.type == PERF_TYPE_RAW && attr.config == 0x82d0 && attr.config1 == 30);
}

static void cpus_are_listed(void)
{
    const struct nt_pmu pmu = fabric();
    describe("df", "cpumask", "0-1,2048");
    nt_numbers cpus = {0};
    CU_ASSERT_FALSE(nt_pmu_cpus(&pmu, "cpus", &cpus));
    NT_REQUIRE(nt_pmu_cpus(&pmu, "cpumask", &cpus) && cpus.count == 3);
    CU_ASSERT(cpus.items[0] == 0 && cpus.items[1] == 1 && cpus.items[2] == 2048);
    NT_VEC_FREE(&cpus);
}

static void numbered_pmus_come_in_order_however_many(void)
{
    enum {
        PMUS = 300
    };
    root = nt_test_directory();
    describe("imc_free_running_1", "type", "1");
    describe("imc", "type", "1");
    for (unsigned i = 0; i < PMUS; i++) {
        char name[32];
        snprintf(name, sizeof name, "imc_%u", 2 * i);
        describe(name, "type", "1");
    }
    nt_numbers numbers = {0};
    NT_REQUIRE(nt_pmu_list(root, "imc", &numbers) && numbers.count == PMUS);
    for (unsigned i = 0; i < PMUS; i++)
        CU_ASSERT_EQUAL(numbers.items[i], 2 * i);
    NT_VEC_FREE(&numbers);
}

NT_TEST_MAIN(NT_TEST(a_value_fills_its_ranges_from_the_low_bits_on),
             NT_TEST(a_later_term_replaces_that_of_an_event), NT_TEST(what_does_not_fit_is_refused_by_name),
             NT_TEST(the_files_of_a_real_intel_pmu_give_its_store_event), NT_TEST(cpus_are_listed),
             NT_TEST(numbered_pmus_come_in_order_however_many))
