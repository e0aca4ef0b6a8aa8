/** What every unit test program needs: `NT_TEST_MAIN(NT_TEST(first), NT_TEST(second))`. */
#ifndef NT_SUPPORT_UNIT_H
#define NT_SUPPORT_UNIT_H

#include <CUnit/Basic.h>
#include <stdbool.h>
#include <stdlib.h>

// clang-format off
#define NT_TEST(function) {#function, function}
// clang-format on

#define NT_TEST_MAIN(...)                                       \
    int main(void)                                              \
    {                                                           \
        CU_TestInfo tests[] = {__VA_ARGS__, CU_TEST_INFO_NULL}; \
        return nt_test_run(__FILE__, tests);                    \
    }

/** As CU_ASSERT_FATAL, in a form that analysers understand. */
#define NT_REQUIRE(condition)                                                           \
    do {                                                                                \
        const bool nt_holds = (condition);                                              \
        CU_assertImplementation(nt_holds, __LINE__, #condition, __FILE__, "", CU_TRUE); \
        if (!nt_holds)                                                                  \
            abort();                                                                    \
    } while (0)

/** The exit status: 0, 1 for a failure, or 77 if every test was skipped. */
int nt_test_run(const char *suite, CU_TestInfo *tests);

/** Reports the running test as skipped. The caller then returns. */
void nt_test_skip(const char *reason);

/** The path of @p name under NUMATRACE_TEST_DATA, valid until the next call; or NULL, and the test is
 * skipped. */
const char *nt_test_data(const char *name);

/** A new empty directory, which is removed when the program ends. */
const char *nt_test_directory(void);

#endif
