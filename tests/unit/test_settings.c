#include "base/text.h"
#include "format/settings.h"
#include "support/unit.h"

#include <string.h>

static void sizes_read_as_people_write_them(void)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"4096", 4096},
                {"500M", 500000000},
                {"2GiB", UINT64_C(2) << 30},
                {"1.5 gb", 1500000000},
                {" 64Ki\r", 64 << 10},
                {"0.1m", 100000},
                {"7 B", 7}};
    static const char *const bad[] = {
        "", "M", "-1", "1e6", "1,5G", "12 apples", "5MM", "99999999999999999999", "9000000000T"};
    uint64_t bytes;
    for (size_t i = 0; i < NT_COUNT_OF(good); i++)
        CU_ASSERT(nt_parse_size(good[i].text, &bytes, NULL) && bytes == good[i].bytes);
    for (size_t i = 0; i < NT_COUNT_OF(bad); i++)
        CU_ASSERT_FALSE(nt_parse_size(bad[i], &bytes, NULL));
}

static void count_warning(void *count, const char *message)
{
    *(int *)count += strstr(message, "NUMATRACE_") != NULL;
}

static void bad_variables_warn_and_keep_the_default(void)
{
    char *environment[] = {"NUMATRACE_RATE=0",
                           "NUMATRACE_SAMPLER=Signal",
                           "NUMATRACE_STACKS=YES",
                           "NUMATRACE_OUTPUT=",
                           "NUMATRACE_RATES=10",
                           "NUMATRACE_MAX_SIZE=1",
                           "NUMATRACE_DELAY=1.5 min",
                           "NUMATRACE_DURATION=0",
                           "PATH=/bin",
                           NULL};
    struct nt_settings settings;
    int warnings = 0;
    nt_settings_init(&settings);
    nt_settings_read(&settings, environment, count_warning, &warnings);
    CU_ASSERT_EQUAL(warnings, 4);
    CU_ASSERT(settings.delay == UINT64_C(90000000000) && settings.duration == 0);
    CU_ASSERT(settings.rate == 1000 && settings.stacks && !settings.output &&
              strcmp(settings.sampler, "signal") == 0);
    CU_ASSERT_EQUAL(nt_settings_size_limit(&settings, 2), UINT64_C(1) << 30);
    CU_ASSERT_EQUAL(nt_settings_size_limit(&settings, 4096), UINT64_C(32) << 30);
}

static void keep_warning(void *kept, const char *message)
{
    nt_error_set(kept, "%s", message);
}

static void a_slip_gets_the_nearest_name_and_other_variables_are_left_alone(void)
{
    static const struct {
        char *entry;
        const char *ending; /* Empty for no warning. */
    } cases[] = {
        {"NUMATRACE_SAMPLR=timer", "did you mean NUMATRACE_SAMPLER?"},
        {"NUMATRACE_MAXSIZE=1G", "did you mean NUMATRACE_MAX_SIZE?"},
        {"NUMATRACE_OUT=x", "did you mean NUMATRACE_OUTPUT?"},
        {"NUMATRCE_RATE=10", "did you mean NUMATRACE_RATE?"},
        {"numatrace_rate=10", "did you mean NUMATRACE_RATE?"},
        {"NUMATRACE_SAMPLER=singal", "did you mean signal?"},
        {"NUMATRACE_COLOUR=1", "lists them"},
        {"NUMATRACE_=1", "lists them"},
        {"NUMATRACE_ROOT=/opt", ""},
        {"NUMATRACE_RUN_JOB=1", ""},
        {"NUMATRACE_TEST_DATA=/data", ""},
        {"numatrace_DIR=/opt", ""},
        {"NUMA_RANKS=2", ""},
        {"NCCL_OUTPUT=x", ""},
        {"=x", ""},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++) {
        struct nt_settings settings;
        struct nt_error warning = {""};
        nt_settings_read(&settings, (char *[]){cases[i].entry, NULL}, keep_warning, &warning);
        CU_ASSERT(*cases[i].ending ? nt_text_ends_with(warning.message, cases[i].ending) : !*warning.message);
    }
}

NT_TEST_MAIN(NT_TEST(a_slip_gets_the_nearest_name_and_other_variables_are_left_alone),
             NT_TEST(sizes_read_as_people_write_them), NT_TEST(bad_variables_warn_and_keep_the_default))
