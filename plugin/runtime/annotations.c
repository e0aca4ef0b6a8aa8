/* The other side of numatrace.h: pauses, phases and names, on the thread that asks for them. */
#include "base/hash.h"
#include "numatrace.h"
#include "runtime/allocations.h"
#include "runtime/session.h"

#include <errno.h>
#include <pthread.h>

enum {
    LONGEST_NAME = 255,
    MOST_NAMES = 16384,
    /* Phases that never end must leave room for OpenMP's and MPI's regions. */
    DEEPEST_PHASE = NT_DEEPEST_NESTING / 2,
};

#define PATIENCE_FOR_ROOM NT_SECOND

/** Not terminated. */
struct name {
    const char *text;
    size_t length;
};

/** Never freed, as the collector reads them later. */
static struct {
    pthread_mutex_t lock;
    struct nt_interner texts;
    NT_VEC(struct nt_region_type *) types; /* Id n is item n - 1. */
} names = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const struct nt_region_type unnamed = {"[unnamed phase]", NT_ROLE_USER};
static const struct nt_region_type surplus = {"[further names]", NT_ROLE_USER};

static struct name cut_to_length(const char *text, size_t length)
{
    if (length > LONGEST_NAME) {
        length = LONGEST_NAME;
        while (length > LONGEST_NAME - 3 && (text[length] & 0xc0) == 0x80) /* Within a UTF-8 character. */
            length--;
    }
    return (struct name){text, length ? strnlen(text, length) : 0};
}

/** Needs the lock. NULL if there is no room for another name. */
static const struct nt_region_type *find_or_add(struct name name, bool add)
{
    uint32_t id = nt_interner_find(&names.texts, name.text, name.length);
    if (id)
        return names.types.items[id - 1];
    if (!add || names.types.count >= MOST_NAMES || !NT_VEC_RESERVE(&names.types, names.types.count + 1))
        return NULL;
    struct nt_region_type *type = nt_alloc(1, sizeof *type);
    id = type ? nt_interner_add(&names.texts, name.text, name.length, NULL) : 0;
    if (!id) {
        nt_free(type);
        return NULL;
    }
    *type = (struct nt_region_type){nt_interner_get(&names.texts, id), NT_ROLE_USER};
    return names.types.items[names.types.count++] = type;
}

static bool has_name(const struct nt_region_type *type, struct name name)
{
    return type && strncmp(type->name, name.text, name.length) == 0 && type->name[name.length] == '\0';
}

static void warn_of_names(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        nt_event_warn("the program gives more than %d different names; the later ones are shown as %s",
                      MOST_NAMES, surplus.name);
}

/** The lasting copy of a name that is not empty. Without @p add, NULL if it has never been given. */
static const struct nt_region_type *intern(struct name name, bool add)
{
    const size_t position = nt_hash_bytes(name.text, name.length) % NT_REMEMBERED_NAMES;
    if (nt_self && has_name(nt_self->phases.recent[position], name))
        return nt_self->phases.recent[position];
    pthread_mutex_lock(&names.lock);
    const struct nt_region_type *type = find_or_add(name, add);
    const bool full = names.types.count >= MOST_NAMES;
    pthread_mutex_unlock(&names.lock);
    if (type && nt_self)
        nt_self->phases.recent[position] = type;
    if (!type && add && full)
        warn_of_names();
    return type || !(add || full) ? type : &surplus;
}

/** The state of the caller's phases. Skipped ones end with the recorded ones around them. */
static struct nt_phase_state *phases_of(struct nt_thread *thread)
{
    if (thread->depth < DEEPEST_PHASE || thread->phases.skipped == 0)
        thread->phases.skipped = thread->phases.skipped_names = 0;
    return &thread->phases;
}

static uint64_t name_bit(const struct nt_region_type *type)
{
    return UINT64_C(1) << nt_hash_bytes(type->name, strlen(type->name)) % 64;
}

static void begin_phase(struct nt_thread *thread, struct name name)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const struct nt_region_type *type = name.length ? intern(name, true) : &unnamed;
    struct nt_phase_state *phases = phases_of(thread);
    if (thread->depth < DEEPEST_PHASE) {
        nt_event_enter(type, NULL);
        return;
    }
    phases->skipped++;
    phases->skipped_names |= name_bit(type);
    if (!atomic_flag_test_and_set(&warned))
        nt_event_warn("phases that lie within %d regions are not recorded, such as \"%s\"; is a "
                      "numatrace_phase_end missing?",
                      DEEPEST_PHASE, type->name);
}

static bool is_phase(const struct nt_open_region *level)
{
    return level->type && level->type->role == NT_ROLE_USER;
}

static void end_phase(struct nt_thread *thread, struct name name)
{
    const struct nt_region_type *type = name.length ? intern(name, false) : NULL;
    if (name.length && !type)
        return;
    struct nt_phase_state *phases = phases_of(thread);
    if (phases->skipped > 0 && (!type || (phases->skipped_names & name_bit(type)))) {
        phases->skipped--;
        return;
    }
    for (nt_visit visit = thread->depth; visit > 0 && is_phase(&thread->open[visit - 1]); visit--) {
        if (!type || thread->open[visit - 1].type == type) {
            nt_event_leave(visit);
            return;
        }
    }
}

/** The loss of such an event would falsify all that follows, so the thread waits for room in its ring. */
static void send_surely(struct nt_event *header, size_t size)
{
    if (!nt_allocations_send(header, size) && nt_mailbox_await_round(PATIENCE_FOR_ROOM, NULL))
        nt_allocations_send(header, size);
}

static void set_paused(bool paused)
{
    struct nt_event event = {.kind = NT_EVENT_PAUSE, .value = paused, .time = nt_now()};
    send_surely(&event, sizeof event);
}

static void name_range(const void *address, size_t size, struct name name)
{
    if (!address || size == 0)
        return;
    const char *text = name.length ? intern(name, true)->name : NULL;
    const uint64_t now = nt_now();
    struct nt_name_event event = {{.kind = NT_EVENT_NAME, .time = now},
                                  {now, (uintptr_t)address, size, text}};
    if (text)
        nt_allocations_watch(address);
    send_surely(&event.header, sizeof event);
}

numatrace_private_entry nt_annotate;

__attribute__((used)) void nt_annotate(int request, const void *address, size_t size, const char *name,
                                       size_t name_length)
{
    if (!nt_session_start())
        return;
    const int program_errno = errno;
    nt_event_thread_begin();
    const struct name given = cut_to_length(name, name_length);
    if (request == NUMATRACE_PRIVATE_PAUSE || request == NUMATRACE_PRIVATE_RESUME)
        set_paused(request == NUMATRACE_PRIVATE_PAUSE);
    else if (request == NUMATRACE_PRIVATE_NAME_RANGE)
        name_range(address, size, given);
    else if (request == NUMATRACE_PRIVATE_PHASE_BEGIN && nt_self)
        begin_phase(nt_self, given);
    else if (request == NUMATRACE_PRIVATE_PHASE_END && nt_self)
        end_phase(nt_self, given);
    errno = program_errno;
}

/* The ELF note by which numatrace.h finds that function: two sizes, a type, a name and a distance. */
__asm__(".pushsection .note.numatrace, \"a\", @note\n"
        ".balign 4\n"
        ".long 10, 4, 1\n"
        ".asciz \"numatrace\"\n"
        ".balign 4, 0\n"
        ".long nt_annotate - .\n"
        ".popsection");
