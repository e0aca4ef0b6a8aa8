/* numatrace resolve-plan: serves a traced process that applies a placement plan. */
#include "advise/plan_resolver.h"
#include "cli/options.h"

#include <unistd.h>

/* Programs allocate in bursts. In between, the debug information should not take their memory. */
#define LONGEST_IDLING (2 * NT_SECOND)
#define PATIENCE_AT_START (30 * NT_SECOND)

static void serve(const struct nt_plan *plan)
{
    struct nt_plan_resolver *resolver = nt_plan_resolver_create(plan);
    uint64_t patience = PATIENCE_AT_START;
    for (bool served = true; served; patience = LONGEST_IDLING) {
        size_t size, answer_size;
        struct nt_question *question = nt_message_receive(STDOUT_FILENO, patience, &size);
        void *answer = question ? nt_plan_resolver_answer(resolver, question, size, &answer_size) : NULL;
        served = answer && nt_message_send(STDOUT_FILENO, answer, answer_size);
        nt_free(answer);
        nt_free(question);
    }
    nt_plan_resolver_destroy(resolver);
}

static int resolve_plan(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_resolve_plan, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;
    size_t size;
    char *text = nt_message_receive(STDOUT_FILENO, PATIENCE_AT_START, &size);
    struct nt_plan plan = {0};
    const bool parsed = text && nt_plan_parse(&plan, text, size, NULL);
    if (parsed)
        serve(&plan);
    nt_plan_free(&plan);
    nt_free(text);
    return parsed ? NT_EXIT_DONE : NT_EXIT_FAILED;
}

const struct nt_command nt_command_resolve_plan = {
    .name = NT_RESOLVE_PLAN_COMMAND,
    .operands = "",
    .description = "Started by a traced process: finds the data and the nodes that its placement plan names.",
    .main = resolve_plan,
};
