/* Whether a program can be traced, and how much a trace of it will tell. The program is never run. */
#include "base/memory.h"
#include "base/text.h"
#include "cli/capture.h"
#include "cli/doctor.h"
#include "cli/program.h"
#include "symbols/elf_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void check_debug_information(struct nt_checkup *checkup, const char *path)
{
    Elf *elf = nt_elf_open(path, NULL, NULL);
    if (!elf)
        return;
    char *debug_path = NULL;
    Elf *debug_elf = nt_elf_has_dwarf(elf) ? NULL : nt_elf_open_debug_file(elf, path, &debug_path);
    if (nt_elf_has_dwarf(debug_elf ? debug_elf : elf))
        nt_checkup_tell(checkup, NT_VERDICT_OK, "debug info", "in %s",
                        debug_elf ? debug_path : "the program");
    else
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "debug info",
                        "none, so reports give %s in place of source lines; compile with -g, which costs no "
                        "speed, and do not strip",
                        nt_elf_section(debug_elf ? debug_elf : elf, ".symtab") ? "functions"
                                                                               : "exported names or offsets");
    nt_free(debug_path);
    elf_end(debug_elf);
    elf_end(elf);
}

/** False if @p library is no OpenMP runtime. */
static bool check_openmp_library(struct nt_checkup *checkup, const char *library)
{
    /* Not by its name: some distributions install LLVM's runtime as libgomp.so. */
    if (nt_library_exports(library, "__kmpc_fork_call")) {
        nt_checkup_tell(checkup, NT_VERDICT_OK, "OpenMP", "%s, traced through OMPT", library);
        return true;
    }
    if (!nt_library_exports(library, "GOMP_parallel"))
        return false;
    const char *tools = getenv("OMP_TOOL_LIBRARIES"), *preloaded = getenv("LD_PRELOAD");
    const bool relies_on_ompt =
        tools && strstr(tools, "numatrace") && !(preloaded && strstr(preloaded, "numatrace"));
    nt_checkup_tell(
        checkup, relies_on_ompt ? NT_VERDICT_PROBLEM : NT_VERDICT_OK, "OpenMP",
        "%s has no OMPT, so OMP_TOOL_LIBRARIES does nothing; `numatrace run` and LD_PRELOAD trace it",
        library);
    return true;
}

static void ask_for_list(const void *unused)
{
    (void)unused;
    unsetenv("LD_PRELOAD");
    setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
}

/**
 * Lines of "NAME => PATH (ADDRESS)". From our own loader: the one that the program names could be anything.
 */
static char *list_libraries(const char *path)
{
    struct nt_program self;
    nt_program_init(&self, "/proc/self/exe");
    char *list =
        self.loader ? nt_capture((const char *[]){self.loader, path, NULL}, ask_for_list, NULL) : NULL;
    nt_program_deinit(&self);
    return list;
}

static void check_libraries(struct nt_checkup *checkup, const char *path)
{
    static const char arrow[] = " => ";
    bool has_mpi = false, has_openmp = false;
    char *list = list_libraries(path), *rest = list;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, "\t");
        char *library = strstr(line, arrow), *address = strrchr(line, '(');
        if (library && !address) {
            nt_checkup_tell(checkup, NT_VERDICT_PROBLEM, "library",
                            "%.*s is not found; load its module, or add its directory to LD_LIBRARY_PATH",
                            (int)(library - line), line);
        } else if (address && address > line) {
            address[-1] = '\0';
            library = library ? library + strlen(arrow) : line;
            has_mpi = has_mpi || nt_check_mpi_library(checkup, library);
            has_openmp |= check_openmp_library(checkup, library);
        }
    }
    nt_free(list);
    if (!has_mpi)
        nt_checkup_tell(checkup, NT_VERDICT_OK, "MPI", "no such library is linked; one loaded later is seen");
    if (!has_openmp)
        nt_checkup_tell(checkup, NT_VERDICT_OK, "OpenMP",
                        "no such library is linked; all threads are sampled");
}

static void check_dynamic_program(struct nt_checkup *checkup, const struct nt_program *program)
{
    nt_checkup_tell(checkup, NT_VERDICT_OK, "file", "%s is dynamically linked, and can be traced",
                    program->path);
    if (program->privilege)
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "file",
                        "it %s, so a user who gains privilege by that must trace a plain copy",
                        program->privilege);
    if (program->address_sanitizer)
        nt_checkup_tell(
            checkup, NT_VERDICT_NOTE, "sanitizer",
            "%s takes over malloc, so heap objects get no names; build without -fsanitize=address",
            program->address_sanitizer);
    /* $ORIGIN and debug links start from where the file really is. */
    char *path = realpath(program->path, NULL);
    check_debug_information(checkup, path ? path : program->path);
    check_libraries(checkup, path ? path : program->path);
    free(path);
}

void nt_check_program(struct nt_checkup *checkup, const char *name)
{
    struct nt_program program;
    struct nt_error error;
    if (!nt_program_init(&program, name)) {
        nt_program_explain_failure(name, errno, &error);
        nt_checkup_tell(checkup, NT_VERDICT_PROBLEM, "file", "%s", error.message);
    } else if (!nt_program_is_traceable(&program, &error)) {
        nt_checkup_tell(checkup, NT_VERDICT_PROBLEM, "file", "%s", error.message);
    } else if (!program.is_elf) {
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "file",
                        "%s is a script, or cannot be read; the programs that it starts are traced, so give "
                        "doctor one of those",
                        program.path);
    } else {
        check_dynamic_program(checkup, &program);
    }
    nt_program_deinit(&program);
}
