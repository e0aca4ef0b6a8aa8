#include "support/recorded_program.h"

#include "base/file.h"
#include "base/text.h"
#include "support/unit.h"
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>

enum {
    LARGEST_TEXT = 1 << 20
};

static const char *directory(void)
{
    static const char *made;
    if (!made)
        made = nt_test_directory();
    return made;
}

const char *nt_test_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory(), name);
    return path;
}

bool nt_test_shell(const char *format, ...)
{
    char command[4096];
    const int length = snprintf(command, sizeof command, "cd '%s' && ", directory());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command + length, sizeof command - (size_t)length, format, arguments);
    va_end(arguments);
    return system(command) == 0; // NOLINT(cert-env33-c): the tests' own commands
}

bool nt_test_record(const char *command, const char *source)
{
    if (!nt_test_shell("command -v %.*s >/dev/null", (int)strcspn(command, " "), command)) {
        nt_test_skip("one of gcc, g++, gfortran and clang is not installed");
        return false;
    }
    NT_REQUIRE(nt_test_shell("test -f use.o || { cp '%s'/names/* . && cc -c use.c && "
                             "cc -D_GNU_SOURCE -w -shared -fPIC recorder.c -o recorder.so -ldl; }",
                             NT_TEST_PROGRAMS));
    NT_REQUIRE(nt_test_shell("rm -f program && %s -w %s use.o -o program && "
                             "LD_PRELOAD=./recorder.so \"$PWD/program\" >record",
                             command, source));
    return true;
}

uint32_t nt_test_add_module(struct nt_catalog *catalog, const char *path)
{
    struct nt_module module = {.path = nt_catalog_intern(catalog, path)};
    for (uint32_t i = 1; i < catalog->modules.count; i++)
        if (catalog->modules.items[i].path == module.path)
            return i;
    struct stat status;
    Elf *elf = nt_elf_open(path, &status, NULL);
    NT_REQUIRE(elf);
    const void *bytes;
    char build_id[128] = "";
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    for (ssize_t i = 0; i < size; i++)
        snprintf(build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    elf_end(elf);
    module.build_id = nt_catalog_intern(catalog, build_id);
    module.file_size = (uint64_t)status.st_size;
    module.modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    *NT_VEC_PUSH(&catalog->modules) = module;
    return (uint32_t)catalog->modules.count - 1;
}

/* Gives the innermost frame. */
static uint32_t add_stack(struct nt_catalog *catalog, char *fields)
{
    NT_VEC(struct nt_frame) stack = {0};
    for (const char *offset; (offset = strsep(&fields, "\t"));)
        *NT_VEC_PUSH(&stack) = (struct nt_frame){.module = nt_test_add_module(catalog, strsep(&fields, "\t")),
                                                 .offset = strtoull(offset, NULL, 16)};
    uint32_t row = 0;
    while (stack.count) {
        stack.items[--stack.count].caller = row;
        row = (uint32_t)catalog->frames.count;
        *NT_VEC_PUSH(&catalog->frames) = stack.items[stack.count];
    }
    NT_VEC_FREE(&stack);
    return row;
}

void nt_test_recorded_catalog(struct nt_catalog *catalog)
{
    nt_catalog_init(catalog);
    nt_test_add_module(catalog, nt_test_path("program"));
    char *text = nt_file_read(nt_test_path("record"), LARGEST_TEXT, NULL), *rest = text;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *kind = strsep(&line, "\t");
        const uint32_t frame = add_stack(catalog, line);
        if (strcmp(kind, "heap") == 0)
            *NT_VEC_PUSH(&catalog->objects) = (struct nt_object){.kind = NT_OBJECT_HEAP, .frame = frame};
        else
            *NT_VEC_PUSH(&catalog->regions) = (struct nt_region){
                .role = NT_ROLE_OMP_PARALLEL, .kind = nt_catalog_intern(catalog, kind), .frame = frame};
    }
    nt_free(text);
}

char *nt_test_marked(const char *source, const char *marker)
{
    char *text = nt_file_read(nt_test_path(source), LARGEST_TEXT, NULL), *rest = text;
    nt_test_lines marks = {0};
    unsigned number = 1;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        char *words = strstr(line, marker);
        if (!words || words[strlen(marker)] != ' ')
            continue;
        words += strlen(marker) + 1;
        for (const char *word; (word = strsep(&words, " ")) && strcmp(word, "*/") != 0;)
            *NT_VEC_PUSH(&marks) = nt_text_format("%3u %s", number, word);
    }
    nt_free(text);
    return nt_test_join(&marks);
}

static int alphabetically(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *nt_test_join(nt_test_lines *lines)
{
    if (lines->count)
        qsort(lines->items, lines->count, sizeof *lines->items, alphabetically);
    char *text = nt_text_copy("");
    NT_VEC_EACH (line, lines) {
        char *longer = nt_text_format("%s%s;", text, *line);
        nt_free(text);
        nt_free(*line);
        text = longer;
    }
    NT_VEC_FREE(lines);
    return text;
}

bool nt_test_same_text(char *expected, char *found, const char *title)
{
    const bool same = strcmp(expected, found) == 0;
    if (!same)
        printf("\n%s\nexpected: %s\nfound:    %s\n", title, expected, found);
    nt_free(expected);
    nt_free(found);
    return same;
}
