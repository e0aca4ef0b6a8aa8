/* numatrace doctor: what works on this machine, and the cure for what does not. */
#include "cli/doctor.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/installation.h"
#include "cli/options.h"
#include "format/settings.h"
#include "numatrace.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TEXT_COLUMN = 25
};

void nt_checkup_tell(struct nt_checkup *checkup, enum nt_verdict verdict, const char *subject,
                     const char *format, ...)
{
    static const char *const verdicts[] = {"ok", "note", "PROBLEM"};
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *letter = text; *letter; letter++)
        if (isspace((unsigned char)*letter))
            *letter = ' ';
    char *head = nt_text_format("  %-7s %s", verdicts[verdict], subject);
    nt_help_print_entry(stdout, head, TEXT_COLUMN, text);
    nt_free(head);
    fflush(stdout);
    checkup->problems += verdict == NT_VERDICT_PROBLEM;
}

static void tell_of_variable(void *checkup, const char *message)
{
    nt_checkup_tell(checkup, NT_VERDICT_NOTE, "variable", "%s", message);
}

static void examine(struct nt_checkup *checkup, const char *program)
{
    puts("Installation");
    nt_checkup_tell(checkup, NT_VERDICT_OK, "numatrace", NUMATRACE_VERSION " in %s", checkup->prefix);
    struct nt_settings settings;
    nt_settings_init(&settings);
    nt_settings_read(&settings, environ, tell_of_variable, checkup);

    static const struct {
        const char *title;
        void (*check)(struct nt_checkup *checkup);
    } sections[] = {
        {"Samplers", nt_check_samplers},
        {"Topology", nt_check_topology},
        {"Kernel", nt_check_kernel},
        {"MPI and OpenMP", nt_check_runtimes},
    };
    for (size_t i = 0; i < NT_COUNT_OF(sections); i++) {
        printf("\n%s\n", sections[i].title);
        sections[i].check(checkup);
    }
    if (program) {
        puts("\nProgram");
        nt_check_program(checkup, program);
    }
}

static int doctor(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_doctor, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    struct nt_error error;
    char *prefix = nt_installation_prefix(&error);
    if (!prefix) {
        nt_say("%s", error.message);
        return NT_EXIT_FAILED;
    }
    struct nt_checkup checkup = {.prefix = prefix};
    examine(&checkup, arguments.operands[0]);
    nt_free(prefix);
    if (checkup.problems)
        printf("\n%u problem%s in the way of a useful trace.\n", checkup.problems,
               checkup.problems == 1 ? " is" : "s are");
    else
        puts("\nReady to trace.");
    return checkup.problems ? NT_EXIT_FAILED : NT_EXIT_DONE;
}

const struct nt_command nt_command_doctor = {
    .name = "doctor",
    .operands = "[PROGRAM]",
    .most_operands = 1,
    .summary = "Check what works on this machine, and for a program",
    .description =
        "Tries each sampler on a short workload, and shows the topology, the kernel's settings and "
        "the support for MPI and OpenMP, with the cure for whatever is missing. PROGRAM is "
        "inspected, not run. Use it where the job will run: a login node may differ.\n\n"
        "The exit status is 1 if something stands in the way of a useful trace.",
    .main = doctor,
};
