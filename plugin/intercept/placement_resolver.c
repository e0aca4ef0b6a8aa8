#include "intercept/placement_resolver.h"

#include "runtime/helper.h"
#include "runtime/mailbox.h"
#include "runtime/part.h"
#include "runtime/thread.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE (60 * NT_SECOND)

static struct {
    /* The asking thread's while it writes the question, and again once `answered`; else the collector's. */
    const struct nt_plan *plan;
    struct nt_question question;
    uint64_t stack[NT_DEEPEST_ALLOCATION_STACK];
    size_t depth;
    struct nt_cpu_mask *threads;
    void *answer;
    size_t answer_size;
    _Atomic bool answered;

    bool given_up; /* The asking threads'. */

    /* The collector's. */
    int socket;
    struct nt_address_space space; /* Its own list of mappings may be seconds old. */
    uint32_t code_generation;      /* When `space` was read. */
} resolver = {.socket = -1};

typedef NT_VEC(char) message;

static bool append(message *bytes, const void *part, size_t size)
{
    char *room = NT_VEC_EXTEND(bytes, size);
    if (room && size > 0)
        memcpy(room, part, size);
    return room;
}

static bool is_file(const struct nt_mapping *mapping)
{
    return mapping && mapping->kind == NT_MAPPING_MODULE && mapping->module_kind == NT_MODULE_ELF;
}

static bool append_module(message *bytes, const struct nt_mapping *mapping, uint64_t address)
{
    struct nt_asked_module *module = (struct nt_asked_module *)NT_VEC_EXTEND(bytes, sizeof *module);
    if (!module)
        return false;
    ((struct nt_question *)bytes->items)->module_count++;
    if (is_file(mapping)) {
        module->bias = mapping->bias;
        module->offset = address - mapping->bias;
        module->file_size = mapping->file_size;
        module->modified = mapping->modified;
        snprintf(module->build_id, sizeof module->build_id, "%s", mapping->build_id);
        snprintf(module->path, sizeof module->path, "%s", mapping->name);
    }
    return true;
}

/** Placed blocks can make the list of mappings very long, so it is not read for every stack. */
static bool knows_stack(uint32_t code_generation)
{
    bool known = resolver.question.kind == NT_QUESTION_STACK && code_generation == resolver.code_generation;
    for (size_t i = 0; known && i < resolver.depth; i++)
        known = is_file(nt_mappings_find(&resolver.space.mappings, resolver.stack[i]));
    return known;
}

static bool read_mappings(uint32_t code_generation)
{
    resolver.code_generation = code_generation;
    nt_address_space_deinit(&resolver.space);
    nt_address_space_init(&resolver.space, NULL, true);
    return nt_address_space_data(&resolver.space, nt_loader_own_image().start); /* The first look-up reads. */
}

static bool append_modules(message *bytes)
{
    const struct nt_mappings *mappings = &resolver.space.mappings;
    const uint32_t code_generation = atomic_load(&nt_process.code_generation);
    bool appended = knows_stack(code_generation) || read_mappings(code_generation);
    for (size_t i = 0; i < resolver.depth; i++)
        appended &= append_module(bytes, nt_mappings_find(mappings, resolver.stack[i]), resolver.stack[i]);
    if (resolver.question.kind != NT_QUESTION_STACK)
        NT_VEC_EACH (mapping, &mappings->list)
            appended &= !is_file(mapping) || append_module(bytes, mapping, mapping->start);
    return appended;
}

static bool compose(message *bytes, const struct nt_numa_nodes *nodes)
{
    for (size_t cpu = 0; cpu < NT_CPU_LIMIT; cpu++)
        resolver.question.cpu_nodes[cpu] =
            cpu < nodes->of_cpus.count ? nodes->of_cpus.items[cpu] : NT_NO_NODE;
    return append(bytes, &resolver.question, sizeof resolver.question) &&
           (resolver.question.kind == NT_QUESTION_TEAM || append_modules(bytes)) &&
           append(bytes, resolver.threads, resolver.question.thread_count * sizeof *resolver.threads);
}

static void hang_up(void)
{
    if (resolver.socket >= 0)
        close(resolver.socket);
    resolver.socket = -1;
}

static bool exchange(const message *bytes)
{
    if (resolver.socket >= 0 && nt_message_send(resolver.socket, bytes->items, bytes->count))
        resolver.answer = nt_message_receive(resolver.socket, PATIENCE, &resolver.answer_size);
    return resolver.answer;
}

/** The command ends after a moment of idleness, so that it holds no memory while the program works. */
static bool restart(const struct nt_setup *setup, struct nt_error *error)
{
    hang_up();
    resolver.socket = nt_helper_connect(setup, NT_RESOLVE_PLAN_COMMAND, error);
    return resolver.socket >= 0 &&
           nt_message_send(resolver.socket, resolver.plan->text, strlen(resolver.plan->text));
}

static void carry_question(struct nt_part *part)
{
    message bytes = {0};
    struct nt_error error = {"`numatrace " NT_RESOLVE_PLAN_COMMAND "` gave no answer"};
    const bool composed = compose(&bytes, &part->pipeline->nodes) ||
                          nt_fail(&error, "cannot list the modules from /proc/self/maps");
    if (!composed || !(exchange(&bytes) || (restart(part->setup, &error) && exchange(&bytes)))) {
        nt_error_set(&error, "placement: %.900s; the rest of the plan is not applied", error.message);
        nt_part_warn(part, error.message);
    }
    if (part->exposed || !resolver.answer)
        hang_up();
    NT_VEC_FREE(&bytes);
    atomic_store(&resolver.answered, true);
}

/** Copies all, since the collector may yet read it after the asking thread has run out of patience. */
static bool write_question(const struct nt_inquiry *inquiry)
{
    nt_free(resolver.threads);
    resolver.threads = nt_alloc(inquiry->thread_count, sizeof *resolver.threads);
    if (!resolver.threads)
        return false;
    for (size_t i = 0; i < inquiry->thread_count; i++)
        resolver.threads[i] = inquiry->threads[i];
    for (size_t i = 0; i < inquiry->depth; i++)
        resolver.stack[i] = inquiry->stack[i];
    resolver.depth = inquiry->depth;
    resolver.plan = inquiry->plan;
    resolver.question.kind = inquiry->kind;
    resolver.question.thread_count = (uint32_t)inquiry->thread_count;
    resolver.question.entry = inquiry->entry;
    if (inquiry->allowed)
        resolver.question.allowed = *inquiry->allowed;
    resolver.answer = NULL;
    atomic_store(&resolver.answered, false);
    return true;
}

void *nt_resolver_ask(const struct nt_inquiry *inquiry, size_t *size)
{
    struct nt_letter *letter =
        !resolver.given_up && write_question(inquiry) ? nt_letter_create(NT_LETTER_ERRAND, NULL, 0) : NULL;
    if (!letter)
        return NULL;
    letter->errand = carry_question;
    nt_mailbox_post(letter);
    nt_mailbox_await_round(3 * PATIENCE, NULL);
    resolver.given_up = !atomic_load(&resolver.answered) || !resolver.answer;
    if (resolver.given_up)
        return NULL;
    *size = resolver.answer_size;
    return resolver.answer;
}
