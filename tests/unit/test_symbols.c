#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "support/recorded_program.h"
#include "support/unit.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/symbols.h"
#include "symbols/system_code.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

enum {
    PROGRAM = 1,
    LARGEST_FILE = 64 << 20,
    SITE_IN_FILLED = 19, /* The object that filled() of sites.c allocates. */
};

static void names_are_those_of_the_source(void)
{
    static const char *const cases[][2] = {
        {"triad.constprop.0.isra.0", "triad"},
        {"triad.cold", "triad"},
        {"triad._omp_fn.3", "triad"},
        {"triad.omp_outlined_debug__", "triad"},
        {"buffer.0", "buffer"},
        {"main.partial", "main.partial"},
        {"stdout@GLIBC_2.2.5", "stdout"},
        {"_ZN9LAMMPS_NS9PairLJCut7computeEii.part.0", "LAMMPS_NS::PairLJCut::compute"},
        {"_Z5triadIdEvPT_._omp_fn.0", "triad<double>"},
        {"_ZNSt6vectorIdSaIdEE6resizeEm", "std::vector<...>::resize"},
        {"_ZN4Grid4nameB5cxx11Ev", "Grid::name"},
        {"_ZlsIiEvR4GridT_", "operator<< <int>"},
        {"_ZZ4mainE5table", "main::table"},
        {"_Znonsense", "_Znonsense"},
        {"__solver_MOD_relax._omp_fn.1", "solver::relax"},
        {"solver_mp_relax_", "solver::relax"},
        {"_QMsolverPrelax", "solver::relax"},
        {"dgemm_", "dgemm"},
        {"MAIN__._omp_fn.0", "MAIN"},
        {"__BLNK__", "blank common"},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++)
        CU_ASSERT(nt_test_same_text(nt_text_copy(cases[i][1]), nt_demangle(cases[i][0], true), cases[i][0]));
    CU_ASSERT(nt_test_same_text(nt_text_copy("size_"), nt_demangle("size_", false), "not Fortran"));
}

static void system_code_is_told_by_name_not_by_directory(void)
{
    static const char *const system[] = {"/lib64/libc-2.28.so",
                                         "/lib/ld-linux-x86-64.so.2",
                                         "libstdc++.so.6",
                                         "/opt/x/libgomp-a34b3233.so.1",
                                         "/opt/ompi/mca_btl_vader.so",
                                         "libmpi_mpifh.so.40",
                                         "libtcmalloc_minimal.so.4",
                                         "libnumatrace.so"};
    static const char *const users[] = {"/usr/lib/liblammps.so.0", "/usr/lib/libmpisolver.so",
                                        "/bin/mca_solver",         "/usr/lib/libopenblas.so.0",
                                        "/home/libc.so/app",       "libm-fast.so"};
    for (size_t i = 0; i < NT_COUNT_OF(system); i++)
        CU_ASSERT(nt_is_system_library(system[i]));
    for (size_t i = 0; i < NT_COUNT_OF(users); i++)
        CU_ASSERT_FALSE(nt_is_system_library(users[i]));
    CU_ASSERT(nt_is_system_function("memset", "/usr/include/x86_64-linux-gnu/bits/string_fortified.h"));
    CU_ASSERT(nt_is_system_function("_mm_load_pd", "/usr/lib/llvm-14/lib/clang/14.0.6/include/emmintrin.h"));
    CU_ASSERT(nt_is_system_function("std::vector<...>::resize", ""));
    CU_ASSERT(nt_is_system_function("Eigen::internal::pstore", "/src/third_party/Eigen/src/Core/Fill.h"));
    CU_ASSERT(nt_is_container_function("resize", "/usr/include/eigen3/Eigen/src/Core/DenseStorage.h"));
    CU_ASSERT(nt_is_container_function("init_cold", "/opt/include/armadillo_bits/Mat_meat.hpp"));
    CU_ASSERT(nt_is_container_function("allocate_space", "/usr/include/boost/multi_array.hpp"));
    CU_ASSERT(nt_is_container_function("resize", "/usr/include/xtensor/xstorage.hpp"));
    CU_ASSERT(nt_is_container_function("exec<void>", "/src/lib/kokkos/core/src/Kokkos_Serial.hpp"));
    CU_ASSERT(nt_is_system_function("Kokkos::HostSpace::allocate", ""));
    CU_ASSERT_FALSE(nt_is_system_function("compute", "/src/Kokkos_port/pair_lj_kokkos.cpp"));
    CU_ASSERT_FALSE(nt_is_system_function("lorentz", "/home/me/boost/lorentz.cpp"));
    CU_ASSERT_FALSE(nt_is_system_function("solve", "/home/me/bits/solve.c"));
    CU_ASSERT_FALSE(nt_is_system_function("Eigen::run", "/usr/include/eigen3/Eigen/Core"));
}

static void check_regions(const char *command, const char *source)
{
    if (!nt_test_record(command, source))
        return;
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    *NT_VEC_PUSH(&catalog.regions) = (struct nt_region){
        .role = NT_ROLE_MPI_BARRIER, .kind = nt_catalog_intern(&catalog, "MPI_Barrier"), .frame = 1};
    nt_symbols_name_catalog(&catalog);
    nt_test_lines lines[2] = {0};
    for (size_t i = 1; i + 1 < catalog.regions.count; i++) {
        const struct nt_region *region = &catalog.regions.items[i];
        const struct nt_place *place = &catalog.places.items[region->place];
        const char *function = nt_catalog_text(&catalog, place->function);
        *NT_VEC_PUSH(&lines[i % 2]) = nt_text_format("%3u %s", place->line, function);
        CU_ASSERT(nt_test_same_text(nt_text_format("%s %s %s:%u", nt_catalog_text(&catalog, region->kind),
                                                   function, source, place->line),
                                    nt_text_copy(nt_catalog_text(&catalog, region->name)), command));
    }
    for (size_t i = 0; i < NT_COUNT_OF(lines); i++)
        CU_ASSERT(nt_test_same_text(nt_test_marked(source, "region:"), nt_test_join(&lines[i]), command));
    CU_ASSERT_STRING_EQUAL(nt_catalog_text(&catalog, catalog.regions.items[catalog.regions.count - 1].name),
                           "MPI_Barrier");
    nt_catalog_deinit(&catalog);
}

static void regions_are_named_by_function_and_directive(void)
{
    check_regions("gcc -g -fopenmp -O0", "regions.c");
    check_regions("gcc -g -fopenmp -O2", "regions.c");
    check_regions("gfortran -g -fopenmp -O2", "fixed.f");
    check_regions("clang -g -fopenmp -O0", "regions.c");
    check_regions("clang -g -fopenmp -O2", "regions.c");
}

static void outlined_bodies_have_their_parent_without_dwarf(void)
{
    if (!nt_test_record("clang -fopenmp -O2", "regions.c"))
        return;
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    nt_symbols_name_catalog(&catalog);
    CU_ASSERT(nt_text_starts_with(nt_catalog_text(&catalog, catalog.regions.items[1].name),
                                  "body last_statement program+0x"));
    nt_catalog_deinit(&catalog);
}

/* Makes an object of each large symbol, as the merge would after a sample in its last byte. */
static void add_statics(struct nt_catalog *catalog, struct nt_data_symbols *symbols, bool thread_local)
{
    struct nt_binary *binary = nt_binary_open(catalog, PROGRAM);
    NT_VEC_EACH (
        raw, &nt_binary_symbols(binary, thread_local ? NT_SYMBOL_THREAD_LOCAL : NT_SYMBOL_DATA)->symbols) {
        const struct nt_data_symbol *symbol =
            nt_data_symbols_find(symbols, raw->value + raw->size - 1, thread_local);
        if (!symbol || raw->size < 1 << 18)
            continue;
        CU_ASSERT_PTR_EQUAL(symbol, nt_data_symbols_find(symbols, raw->value + raw->size - 1, thread_local));
        *NT_VEC_PUSH(&catalog->objects) =
            (struct nt_object){.kind = thread_local ? NT_OBJECT_THREAD_LOCAL : NT_OBJECT_STATIC,
                               .name = nt_catalog_intern(catalog, symbol->name),
                               .module = PROGRAM,
                               .offset = symbol->value};
    }
    nt_binary_close(binary);
}

static void name_statics(struct nt_catalog *catalog)
{
    struct nt_data_symbols *symbols = nt_data_symbols_load(catalog, PROGRAM);
    add_statics(catalog, symbols, false);
    add_statics(catalog, symbols, true);
    nt_data_symbols_destroy(symbols);
    nt_symbols_name_catalog(catalog);
}

static void check_statics(const char *command, const char *source)
{
    if (!nt_test_record(command, source))
        return;
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    name_statics(&catalog);
    nt_test_lines lines = {0};
    for (size_t i = 1; i < catalog.objects.count; i++) {
        const struct nt_object *object = &catalog.objects.items[i];
        const char *name = nt_catalog_text(&catalog, object->name);
        *NT_VEC_PUSH(&lines) =
            nt_text_format("%3u %s", catalog.places.items[object->declared].line,
                           nt_text_starts_with(name, "main.") ? name + strlen("main.") : name);
    }
    CU_ASSERT(nt_test_same_text(nt_test_marked(source, "declared:"), nt_test_join(&lines), command));
    nt_catalog_deinit(&catalog);
}

static void statics_have_names_and_declarations(void)
{
    check_statics("gcc -g -O2", "statics.c");
    check_statics("gcc -g -no-pie -fno-pie", "statics.c");
    check_statics("clang -g -O2", "statics.c");
    check_statics("gfortran -g -O2", "commons.f90");
}

static uint64_t section_address(const char *name)
{
    Elf *elf = nt_elf_open(nt_test_path("program"), NULL, NULL);
    GElf_Shdr header;
    NT_REQUIRE(gelf_getshdr(nt_elf_section(elf, name), &header));
    elf_end(elf);
    return header.sh_addr;
}

static void stripped_data_is_named_by_section_and_stubs_by_target(void)
{
    if (!nt_test_record("gcc -s", "statics.c"))
        return;
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    struct nt_data_symbols *symbols = nt_data_symbols_load(&catalog, PROGRAM);
    CU_ASSERT_STRING_EQUAL(nt_data_symbols_find(symbols, section_address(".rodata") + 99, false)->name,
                           "program .rodata");
    CU_ASSERT_STRING_EQUAL(nt_data_symbols_find(symbols, 99, true)->name, "program .tbss");
    CU_ASSERT_PTR_NULL(nt_data_symbols_find(symbols, 1U << 30, false));
    nt_data_symbols_destroy(symbols);
    *NT_VEC_PUSH(&catalog.frames) =
        (struct nt_frame){.module = PROGRAM, .offset = section_address(".plt") + 18};
    nt_symbols_name_catalog(&catalog);
    CU_ASSERT(nt_text_starts_with(
        nt_catalog_text(&catalog, catalog.places.items[catalog.frames.items[1].place].function),
        "PLT stub of "));
    nt_catalog_deinit(&catalog);
}

/* Records sites.c, changes the files, and checks what is then known of the call in filled(). */
static void check_after(const char *build, const char *change, const char *function, bool has_line,
                        const char *note)
{
    if (!nt_test_record(build, "sites.c"))
        return;
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    NT_REQUIRE(nt_test_shell("%s", change));
    nt_data_symbols_destroy(nt_data_symbols_load(&catalog, PROGRAM));
    nt_symbols_name_catalog(&catalog);
    const struct nt_frame *frame = &catalog.frames.items[catalog.objects.items[SITE_IN_FILLED + 1].frame];
    const struct nt_place *place = &catalog.places.items[frame->place];
    CU_ASSERT(nt_test_same_text(nt_text_format("%s %d %d", function, has_line, note != NULL),
                                nt_text_format("%s %d %zu", nt_catalog_text(&catalog, place->function),
                                               place->line != 0, catalog.notes.count),
                                change));
    if (note && catalog.notes.count)
        CU_ASSERT_PTR_NOT_NULL(strstr(nt_catalog_text(&catalog, catalog.notes.items[0].text), note));
    nt_catalog_deinit(&catalog);
}

#define SPLIT \
    "objcopy --only-keep-debug program lines && strip program && objcopy --add-gnu-debuglink=lines program"
#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define WITHOUT_ID "gcc -g -Wl,--build-id=none"

static void separate_debug_files_serve_if_they_match(void)
{
    check_after("gcc -g -gz", SPLIT, "filled", true, NULL);

    check_after("gcc -g", SPLIT " && gcc -w -g -O1 sites.c use.o -o lines", "", false, NULL);
    check_after("gcc -g", SPLIT " && rm lines && mkfifo lines", "", false, NULL);
    check_after("gcc -g", "rm lines && " SPLIT " && mkdir .debug && mv lines .debug", "filled", true, NULL);
    check_after("gcc -g -gsplit-dwarf", "true", "filled", true, NULL);
    check_after("gcc -g", "strip -g program", "filled", false, NULL);
}

static void debug_information_that_dwz_shared_serves(void)
{
    if (!nt_test_shell("command -v dwz >/dev/null")) {
        nt_test_skip("dwz is not installed");
        return;
    }
    check_after("gcc -g", "cp program twin && dwz -m shared program twin", "filled", true, NULL);
    check_after("gcc -g", "cp program twin && dwz -m shared program twin && rm shared && mkfifo shared",
                "filled", false, "dwz");
}

static void a_file_that_is_not_the_one_that_ran_is_never_used(void)
{
    check_after("gcc -g", "gcc -w -g -DOTHER -O1 sites.c use.o -o program", "", false, "changed");
    check_after("gcc -g", "touch program", "filled", true, NULL);
    check_after(WITHOUT_ID, "true", "filled", true, NULL);
    check_after(WITHOUT_ID, "touch -d tomorrow program", "", false, "changed");
    check_after("gcc -g", "rm program", "", false, "No such file");
    check_after("gcc -g", "rm program && mkfifo program", "", false, "not a regular file");
    check_after("gcc -g", "echo text >program", "", false, "not an ELF file");
    check_after("gcc -g", "truncate -s -3000 program", "", false, "damaged");
}

static void a_path_need_not_be_utf8(void)
{
    if (!nt_test_record("gcc -g", "regions.c -fopenmp"))
        return;
    NT_REQUIRE(nt_test_shell("cp program 'caf\xe9 x'"));
    struct nt_catalog catalog;
    nt_test_recorded_catalog(&catalog);
    catalog.modules.items[PROGRAM].path = nt_catalog_intern(&catalog, nt_test_path("caf\xe9 x"));
    nt_symbols_name_catalog(&catalog);
    CU_ASSERT(
        nt_text_starts_with(nt_catalog_text(&catalog, catalog.regions.items[1].name), "body last_statement"));
    nt_catalog_deinit(&catalog);
}

static void write_file(const char *name, const char *bytes, size_t size)
{
    const int fd = open(nt_test_path(name), O_WRONLY | O_TRUNC | O_CREAT, 0600);
    NT_REQUIRE(fd >= 0 && nt_file_write_all(fd, bytes, size) && close(fd) == 0);
}

static void check_damage(const char *command, const char *source, const char *victim)
{
    if (!nt_test_record(command, source))
        return;
    NT_REQUIRE(nt_test_shell("touch -d tomorrow program"));
    size_t size;
    char *intact = nt_file_read(nt_test_path(victim), LARGEST_FILE, &size), *damaged = nt_alloc(size, 1);
    const char *rounds = getenv("NUMATRACE_TEST_ROUNDS");
    for (uint64_t round = 0; round < (rounds ? strtoull(rounds, NULL, 10) : 25); round++) {
        struct nt_catalog catalog;
        nt_test_recorded_catalog(&catalog);
        memcpy(damaged, intact, size);
        uint64_t seed = round;
        for (uint64_t left = 1U << round % 8; left-- > 0;) {
            const uint64_t random = nt_random_next(&seed);
            damaged[random % size] = intact[(random >> 32) % size];
        }
        write_file(victim, damaged, size);
        name_statics(&catalog);
        for (size_t i = 1; i < catalog.frames.count; i++)
            NT_REQUIRE(catalog.frames.items[i].place && catalog.frames.items[i].place < catalog.places.count);
        nt_catalog_deinit(&catalog);
        write_file(victim, intact, size);
    }
    nt_free(intact);
    nt_free(damaged);
}

static void damaged_programs_and_sources_still_give_every_frame_a_place(void)
{
    check_damage("gcc -g -O2", "sites.c", "program");
    check_damage("clang -g -O2 -fopenmp", "regions.c", "program");
    check_damage("gfortran -g -O2", "arrays.f90", "program");
    check_damage("gcc -g -O2", "sites.c", "sites.c");
    check_damage("g++ -g -O1", "classes.cpp", "classes.cpp");
    check_damage("gfortran -g -O2", "arrays.f90", "arrays.f90");
}

/* The function at @p offset of a module that is no file, and whether it is the system's, as "name 1". */
static char *describe_in(uint32_t kind, const char *path, const char *build_id, uint64_t offset)
{
    struct nt_catalog catalog;
    nt_catalog_init(&catalog);
    *NT_VEC_PUSH(&catalog.modules) = (struct nt_module){.kind = kind,
                                                        .path = nt_catalog_intern(&catalog, path),
                                                        .build_id = nt_catalog_intern(&catalog, build_id)};
    *NT_VEC_PUSH(&catalog.frames) = (struct nt_frame){.module = 1, .offset = offset};
    nt_symbols_name_catalog(&catalog);
    const struct nt_place *place = &catalog.places.items[catalog.frames.items[1].place];
    char *text = nt_text_format("%s %d", nt_catalog_text(&catalog, place->function), place->system);
    nt_catalog_deinit(&catalog);
    return text;
}

#define CHECK_MODULE(expected, ...) \
    CU_ASSERT(nt_test_same_text(nt_text_copy(expected), describe_in(__VA_ARGS__), expected))

static void the_c_librarys_versions_for_this_cpu_have_their_public_names(void)
{
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *loaded;
    NT_REQUIRE(library && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0);
    struct nt_catalog catalog;
    nt_catalog_init(&catalog);
    struct nt_binary *binary = nt_binary_open(&catalog, nt_test_add_module(&catalog, loaded->l_name));
    const char *name = nt_binary_implemented(binary, (uintptr_t)dlsym(library, "memset") - loaded->l_addr);
    CU_ASSERT(name && strcmp(name, "memset") == 0);
    nt_binary_close(binary);
    nt_catalog_deinit(&catalog);
    dlclose(library);
}

static void generated_code_is_named_by_its_perf_map(void)
{
    static const char map[] = "7f0000 40 old\nnonsense\n7f0000 40 py::solve:a b.py\n7f0080 10 cut";
    write_file("perf.map", map, sizeof map - 1);
    CHECK_MODULE("py::solve:a b.py 0", NT_MODULE_GENERATED, nt_test_path("perf.map"), NULL, 0x7f003f);
    CHECK_MODULE(" 0", NT_MODULE_GENERATED, nt_test_path("perf.map"), NULL, 0x7f0040);
    CHECK_MODULE(" 0", NT_MODULE_GENERATED, nt_test_path("absent.map"), NULL, 0x7f0000);
}

/* 0, and the test is skipped, unless /proc/kallsyms has a line that ends so, and shows its address. */
static uint64_t kernel_address(const char *ending)
{
    char *listing = nt_file_read("/proc/kallsyms", LARGEST_FILE, NULL);
    const char *line = listing ? strstr(listing, ending) : NULL;
    const uint64_t address = line ? strtoull(line - 16, NULL, 16) : 0;
    nt_free(listing);
    if (!address)
        nt_test_skip("/proc/kallsyms hides its addresses");
    return address;
}

static void the_kernel_is_named_only_within_the_same_boot(void)
{
    const uint64_t address = kernel_address(" T schedule\n");
    if (!address)
        return;
    char *boot_id = nt_file_read(BOOT_ID, LARGEST_FILE, NULL);
    CHECK_MODULE("schedule 1", NT_MODULE_KERNEL, "[kernel]", boot_id, address + 2);
    CHECK_MODULE(" 1", NT_MODULE_KERNEL, "[kernel]", "0123", address + 2);
    nt_free(boot_id);
}

static void kernel_data_is_named_by_variables_not_by_section_bounds(void)
{
    struct nt_symbol_table table = {0};
    NT_REQUIRE(nt_symbol_table_take_kernel_listing(&table,
                                                   nt_text_copy("0000000000001000 A per_cpu\n"
                                                                "ffffffff81000000 T schedule\n"
                                                                "ffffffff81001000 D __start_rodata\n"
                                                                "ffffffff81002000 D init_task\n"
                                                                "ffffffff81003000 b last\n"
                                                                "ffffffffc0000000 d table\t[driver]\n"
                                                                "ffffffffc0000100 t probe\t[driver]\n"),
                                                   NT_SYMBOL_DATA));
    static const uint64_t unnamed[] = {0x1008, 0xffffffff81000008, 0xffffffff81001008, 0xffffffff90000000};
    for (size_t i = 0; i < NT_COUNT_OF(unnamed); i++)
        CU_ASSERT_PTR_NULL(nt_symbol_table_find(&table, unnamed[i]));
    CU_ASSERT_STRING_EQUAL(nt_symbol_table_find(&table, 0xffffffff81002fff)->name, "init_task");
    CU_ASSERT_STRING_EQUAL(nt_symbol_table_find(&table, 0xffffffffc0000008)->name, "table");
    nt_symbol_table_free(&table);
    CU_ASSERT_FALSE(nt_symbol_table_take_kernel_listing(&table, nt_text_copy("0000000000000000 D hidden\n"),
                                                        NT_SYMBOL_DATA));
    nt_symbol_table_free(&table);
}

NT_TEST_MAIN(NT_TEST(names_are_those_of_the_source), NT_TEST(system_code_is_told_by_name_not_by_directory),
             NT_TEST(regions_are_named_by_function_and_directive),
             NT_TEST(outlined_bodies_have_their_parent_without_dwarf),
             NT_TEST(statics_have_names_and_declarations),
             NT_TEST(stripped_data_is_named_by_section_and_stubs_by_target),
             NT_TEST(separate_debug_files_serve_if_they_match),
             NT_TEST(debug_information_that_dwz_shared_serves),
             NT_TEST(a_file_that_is_not_the_one_that_ran_is_never_used), NT_TEST(a_path_need_not_be_utf8),
             NT_TEST(damaged_programs_and_sources_still_give_every_frame_a_place),
             NT_TEST(the_c_librarys_versions_for_this_cpu_have_their_public_names),
             NT_TEST(generated_code_is_named_by_its_perf_map),
             NT_TEST(kernel_data_is_named_by_variables_not_by_section_bounds),
             NT_TEST(the_kernel_is_named_only_within_the_same_boot))
