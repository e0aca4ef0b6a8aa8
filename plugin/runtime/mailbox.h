/**
 * How the program's threads reach the collector: they post *letters* to a lock-free list, and may ring its
 * *bell* to wake it. They share no descriptor with it, so the bell is a signal: one that glibc reserves for
 * cancellation, and so never sends to the process as a whole.
 */
#ifndef NT_RUNTIME_MAILBOX_H
#define NT_RUNTIME_MAILBOX_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum nt_letter_kind {
    NT_LETTER_THREAD,  /**< `thread` is to be watched. */
    NT_LETTER_WARNING, /**< `text` */
    NT_LETTER_JOURNAL, /**< The process is worth a journal. */
    NT_LETTER_RANK,    /**< `numbers` are the rank and the size; `text` names the library. */
    NT_LETTER_GROUP,   /**< `record` is a struct nt_group_record with its tail, and `text` its name. */
    NT_LETTER_ERRAND,  /**< The collector runs `errand`. */
    NT_LETTER_END,     /**< `numbers[0]` is an enum nt_ending. The one letter that is not allocated. */
};

struct nt_part;

struct nt_letter {
    struct nt_letter *next;
    enum nt_letter_kind kind;
    int32_t numbers[2];
    struct nt_thread *thread;
    void *record;
    size_t record_size;
    const char *text;
    void (*errand)(struct nt_part *part);
};

/* For the program's threads. All keep errno, and all but the first may be used in a signal handler. */

/** A letter with a copy of @p text and room for a record, for nt_free(). NULL when memory runs out. */
struct nt_letter *nt_letter_create(enum nt_letter_kind kind, const char *text, size_t record_size);

/** Hands over @p letter, which may be NULL. The collector reads it on its next round. */
void nt_mailbox_post(struct nt_letter *letter);

/** Starts that round now. */
void nt_mailbox_ring(void);

/** Rings, and waits at most @p patience ns for a whole round, calling @p progress (or NULL) meanwhile. */
bool nt_mailbox_await_round(uint64_t patience, void (*progress)(void));

/* For the collector. */

/** Makes the caller the one who is rung. With @p descriptors, gives one to poll for the bell; else -1. */
int nt_mailbox_open(bool descriptors);

/** Sleeps until the bell, an event on @p polled (whose first item is the bell's), or the timeout. */
void nt_mailbox_sleep(struct pollfd *polled, size_t count, uint64_t timeout);

/** Starts a round. All that was posted or recorded by those who await it is visible from here on. */
void nt_mailbox_begin_round(void);

/** The letters so far, oldest first. */
struct nt_letter *nt_mailbox_take(void);

void nt_mailbox_end_round(void);

/** There will be no more rounds: nobody waits from now on. */
void nt_mailbox_close(void);

#endif
