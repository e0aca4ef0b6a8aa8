/** Catalogs with the real return addresses of the programs in tests/programs/names, without numatrace's
 * runtime. */
#ifndef NT_SUPPORT_RECORDED_PROGRAM_H
#define NT_SUPPORT_RECORDED_PROGRAM_H

#include "catalog/catalog.h"

/** Runs a shell command in the directory that holds a copy of the programs. False if it fails. */
NT_PRINTF(1, 2) bool nt_test_shell(const char *format, ...);

/** The path of @p name in that directory, valid until the next call. */
const char *nt_test_path(const char *name);

/**
 * Builds "program" from @p source, and records it. False, and the test is skipped, without the compiler,
 * which is the first word of @p command.
 */
bool nt_test_record(const char *command, const char *source);

/**
 * A catalog of what was last recorded, not yet named: a heap object for each large block, and two regions for
 * each team, of the kinds "body" and "call". Module 1 is the program.
 */
void nt_test_recorded_catalog(struct nt_catalog *catalog);

/** Adds the ELF file @p path, known by its build id or else its size and time, unless it is there. */
uint32_t nt_test_add_module(struct nt_catalog *catalog, const char *path);

/** Sorted lines "LINE WORD", for each word after @p marker in a comment of @p source. For nt_free(). */
char *nt_test_marked(const char *source, const char *marker);

typedef NT_VEC(char *) nt_test_lines;

/** Sorts, joins and frees the lines. For nt_free(). */
char *nt_test_join(nt_test_lines *lines);

/** Whether the texts are equal; if not, prints both. Frees them. */
bool nt_test_same_text(char *expected, char *found, const char *title);

#endif
