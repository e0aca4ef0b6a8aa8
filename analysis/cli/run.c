/* numatrace run: turns flags into variables, preloads the library, and becomes the program. */
#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/launch.h"
#include "cli/options.h"
#include "cli/program.h"
#include "format/settings.h"
#include "merge/merge.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OUTPUT_VARIABLE "NUMATRACE_OUTPUT"
#define PLACEMENT_VARIABLE "NUMATRACE_PLACEMENT"

/** A setting, and its flag's text if that was given. */
struct flag {
    const struct nt_setting *setting;
    const char *text;
};

struct flags {
    NT_VEC(struct flag) values;
    NT_VEC(struct nt_option) options;
};

static bool parse_flag(const char *text, void *field, struct nt_error *error)
{
    struct flag *flag = field;
    struct nt_settings unused;
    flag->text = text;
    return nt_settings_parse(&unused, flag->setting, text, error);
}

static bool is_output(const struct nt_setting *setting)
{
    return strcmp(setting->variable, OUTPUT_VARIABLE) == 0;
}

static void flags_init(struct flags *flags)
{
    *flags = (struct flags){0};
    for (const struct nt_setting *setting = nt_setting_table; setting->variable; setting++) {
        *NT_VEC_PUSH(&flags->options) = (struct nt_option){
            .name = setting->flag,
            .letter = is_output(setting) ? 'o' : '\0',
            .argument = setting->argument,
            .help = setting->help,
            .fallback = setting->fallback,
            .offset = flags->values.count * sizeof(struct flag),
            .parse = parse_flag,
            .choices = setting->choices,
        };
        NT_VEC_PUSH(&flags->values)->setting = setting;
    }
    NT_VEC_PUSH(&flags->options);
}

/** Better to stop now than to find no trace after hours of running. */
static bool make_output(const char *directory, struct nt_error *error)
{
    static const char cure[] = "name a directory that you can write with -o";
    if (!nt_file_make_directories(directory))
        return nt_fail(error, "cannot create the output directory %.700s: %s; %s", directory, strerror(errno),
                       cure);
    /* The trace will go beside an earlier one, which may well be read-only. */
    if (!nt_merge_has_archive(directory) && access(directory, W_OK | X_OK) != 0)
        return nt_fail(error, "cannot write to the directory %.700s: %s; %s", directory, strerror(errno),
                       cure);
    return true;
}

/** Makes the path absolute, since a wrapper script may change directory before it starts the program. */
static bool prepare_output(bool from_flag, struct nt_error *error)
{
    const char *output = getenv(OUTPUT_VARIABLE);
    const bool named = output && *output;
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        strcpy(here, ".");
    if (!named)
        return make_output(here, error);
    char *path = *output == '/' ? nt_text_copy(output) : nt_text_format("%s/%s", here, output);
    setenv(OUTPUT_VARIABLE, path, 1);
    /* A bad variable does not stop a program: the library warns of it. */
    const bool usable = !from_flag || make_output(path, error);
    nt_free(path);
    return usable;
}

/** For the same reason. */
static void prepare_placement(void)
{
    const char *plan = getenv(PLACEMENT_VARIABLE);
    char path[PATH_MAX];
    if (plan && realpath(plan, path))
        setenv(PLACEMENT_VARIABLE, path, 1);
}

static bool prepare_tracing(const struct flags *flags, const struct nt_program *program,
                            struct nt_error *error)
{
    if (!nt_program_is_traceable(program, error)) {
        nt_say("%s. It runs untraced now.", error->message);
        return true;
    }
    if (program->privilege)
        nt_say("%s %s, which would keep it from being traced; but here it gains no privilege by that",
               program->path, program->privilege);
    bool output_from_flag = false;
    NT_VEC_EACH (flag, &flags->values) {
        if (flag->text)
            setenv(flag->setting->variable, flag->text, 1);
        output_from_flag |= flag->text && is_output(flag->setting);
    }
    prepare_placement();
    return nt_launch_prepare(program->address_sanitizer, error) && prepare_output(output_from_flag, error);
}

/** Returns only on failure, with the exit status. */
static int become_program(const struct flags *flags, char **words, struct nt_error *error)
{
    struct nt_program program;
    if (!nt_program_init(&program, words[0]))
        return nt_program_explain_failure(words[0], errno, error);
    int status = NT_EXIT_FAILED;
    if (prepare_tracing(flags, &program, error)) {
        /* execvp() gives the shell what the kernel cannot run: right for a script without "#!" only. */
        (program.is_elf ? execv : execvp)(program.path, words);
        status = nt_program_explain_failure(program.path, errno, error);
    }
    nt_program_deinit(&program);
    return status;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    flags_init(&flags);
    struct nt_arguments arguments;
    if (nt_options_parse(&nt_command_run, flags.options.items, flags.values.items, argc, argv, &arguments)) {
        struct nt_error error;
        arguments.exit_status = become_program(&flags, arguments.operands, &error);
        nt_say("%s", error.message);
    }
    NT_VEC_FREE(&flags.options);
    NT_VEC_FREE(&flags.values);
    return arguments.exit_status;
}

const struct nt_command nt_command_run = {
    .name = "run",
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .least_operands = 1,
    .runs_program = true,
    .summary = "Run a program and trace it",
    .description = "Runs PROGRAM and traces it. With MPI, put this after the launcher:\n\n"
                   "mpirun -np 4 numatrace run -o trace -- ./app\n\n"
                   "Each option --some-name can also be given as the variable NUMATRACE_SOME_NAME. The exit "
                   "status is the program's.",
    .main = run,
};
