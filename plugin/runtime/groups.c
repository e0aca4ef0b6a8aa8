/* Communicators and windows, on their way to the journal. */
#include "format/records.h"
#include "runtime/thread.h"

#include <pthread.h>

/** Gives the number of runs that @p members make, and writes them to @p runs if that is not NULL. */
static uint32_t compress(const int32_t *members, uint32_t count, struct nt_rank_run *runs)
{
    uint32_t written = 0;
    for (uint32_t first = 0, next = 1; first < count; first = next++, written++) {
        const int32_t stride = next < count ? members[next] - members[first] : 1;
        while (next < count && members[next] - members[next - 1] == stride)
            next++;
        if (runs)
            runs[written] = (struct nt_rank_run){members[first], stride, next - first};
    }
    return written;
}

uint32_t nt_event_define_group(const struct nt_group_definition *definition)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint32_t last_id;
    if (!nt_is_recording())
        return 0;
    const uint32_t runs = compress(definition->members, definition->member_count, NULL);
    const uint32_t remote_runs = compress(definition->remote_members, definition->remote_member_count, NULL);
    const size_t size =
        sizeof(struct nt_group_record) + ((size_t)runs + remote_runs) * sizeof(struct nt_rank_run);
    struct nt_letter *letter =
        size <= NT_RECORD_LARGEST ? nt_letter_create(NT_LETTER_GROUP, definition->name, size) : NULL;
    if (!letter)
        return 0;
    struct nt_group_record *record = letter->record;
    *record = (struct nt_group_record){.identity = definition->identity,
                                       .kind = definition->kind,
                                       .parent = definition->parent,
                                       .runs = runs,
                                       .remote_runs = remote_runs};
    struct nt_rank_run *tail = (struct nt_rank_run *)(record + 1);
    compress(definition->members, definition->member_count, tail);
    compress(definition->remote_members, definition->remote_member_count, tail + runs);

    /* The collector numbers the groups in the order of their letters. */
    pthread_mutex_lock(&lock);
    const uint32_t id = ++last_id;
    nt_mailbox_post(letter);
    pthread_mutex_unlock(&lock);
    return id;
}
