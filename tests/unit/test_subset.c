#include "base/compiler.h"
#include "format/subset.h"
#include "support/unit.h"

static void rank_lists_have_ranges_and_strides(void)
{
    static const char list[] = "1,4-6,10-20:5,100-:64";
    static const uint32_t in[] = {1, 4, 6, 10, 15, 20, 100, 164}, out[] = {0, 3, 7, 11, 25, 36, 165};
    CU_ASSERT(nt_rank_list_is_valid(list));
    for (size_t i = 0; i < NT_COUNT_OF(in); i++)
        CU_ASSERT(nt_rank_list_has(list, in[i]));
    for (size_t i = 0; i < NT_COUNT_OF(out); i++)
        CU_ASSERT_FALSE(nt_rank_list_has(list, out[i]));
}

static void malformed_lists_are_refused(void)
{
    static const char *const ranks[] = {"", "-1", "1,", ",1", "3-2", "0-:0", "0-:", "4:2", "a", "1 2"};
    static const char *const hosts[] = {"", "a,", ",a", "n[", "n[]", "n[1", "n[a]", "n]", "a b"};
    for (size_t i = 0; i < NT_COUNT_OF(ranks); i++)
        CU_ASSERT_FALSE(nt_rank_list_is_valid(ranks[i]));
    for (size_t i = 0; i < NT_COUNT_OF(hosts); i++)
        CU_ASSERT_FALSE(nt_host_list_is_valid(hosts[i]));
}

static void host_lists_have_wildcards_and_numbers(void)
{
    static const char list[] = "login,gpu*-ib,r?n[008-011,20],*[1-2]";
    static const char *const in[] = {"login",  "login.site.org", "gpu-ib", "gpu7-a-ib",
                                     "r1n009", "rxn020",         "n2"};
    static const char *const out[] = {"", "log", "login3", "gpu7", "r1n012", "r1n", "rn009", "n11"};
    CU_ASSERT(nt_host_list_is_valid(list));
    for (size_t i = 0; i < NT_COUNT_OF(in); i++)
        CU_ASSERT(nt_host_list_has(list, in[i]));
    for (size_t i = 0; i < NT_COUNT_OF(out); i++)
        CU_ASSERT_FALSE(nt_host_list_has(list, out[i]));
}

NT_TEST_MAIN(NT_TEST(rank_lists_have_ranges_and_strides), NT_TEST(malformed_lists_are_refused),
             NT_TEST(host_lists_have_wildcards_and_numbers))
