#include "support/unit.h"

#include "base/text.h"
#include "base/vec.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static unsigned skipped;
static NT_VEC(char *) directories;

void nt_test_skip(const char *reason)
{
    static CU_pTest last;
    if (last != CU_get_current_test()) {
        last = CU_get_current_test();
        skipped++;
        printf("\nSKIPPED %s: %s\n", last->pName, reason);
    }
}

const char *nt_test_data(const char *name)
{
    static char path[PATH_MAX];
    const char *root = getenv("NUMATRACE_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", root ? root : "", name);
    if (root && access(path, R_OK) == 0)
        return path;
    nt_test_skip("NUMATRACE_TEST_DATA does not name a folder with the recorded topologies and traces");
    return NULL;
}

const char *nt_test_directory(void)
{
    const char *root = getenv("TMPDIR");
    char *path = nt_text_format("%s/numatrace-test-XXXXXX", root ? root : "/tmp");
    *NT_VEC_PUSH(&directories) = path;
    NT_REQUIRE(mkdtemp(path) != NULL);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

int nt_test_run(const char *suite, CU_TestInfo *tests)
{
    CU_SuiteInfo suites[] = {{.pName = nt_path_base(suite), .pTests = tests}, CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 1;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    const int status = CU_get_number_of_failures() ? 1 : skipped == CU_get_number_of_tests_run() ? 77 : 0;
    CU_cleanup_registry();
    NT_VEC_EACH (directory, &directories) {
        nftw(*directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        nt_free(*directory);
    }
    NT_VEC_FREE(&directories);
    return status;
}
