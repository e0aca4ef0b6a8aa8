/** The settings. One table drives the environment variables, the flags of `run`, the defaults and the help.
 */
#ifndef NT_FORMAT_SETTINGS_H
#define NT_FORMAT_SETTINGS_H

#include "base/error.h"
#include "base/suggest.h"

#include <stddef.h>
#include <stdint.h>

/** Set by `run`, and no settings: the process id of its target, and the job key where no launcher gives one.
 */
#define NT_TARGET_VARIABLE "NUMATRACE_RUN_TARGET"
#define NT_JOB_VARIABLE "NUMATRACE_RUN_JOB"

enum {
    NT_MOST_RANKS_MERGED_AT_ONCE = 256,
    NT_MOST_RANKS_BY_DEFAULT = 4096
};

enum nt_merge_time {
    NT_MERGE_AUTO,
    NT_MERGE_NOW,
    NT_MERGE_LATER
};

/** Strings point into the text that was parsed. */
struct nt_settings {
    const char *output;            /**< NULL: named after the program and the job. */
    const char *journal_directory; /**< NULL: the output directory. */
    const char *ranks;             /**< This and `hosts` are lists of format/subset.h, or NULL. */
    const char *hosts;
    enum nt_merge_time merge;
    const char *sampler;
    uint64_t rate;
    uint64_t max_size; /**< 0: by the number of ranks. */
    bool stacks;
    bool calling_contexts;
    bool kernel;
    bool no_bandwidth;
    uint64_t min_latency;   /**< Core cycles. */
    uint64_t delay;         /**< Nanoseconds. */
    uint64_t duration;      /**< Nanoseconds; 0 until the end. */
    uint64_t finalize_wait; /**< Seconds. */
    const char *placement;  /**< The path of a plan that was readable; or NULL. */
};

struct nt_setting {
    const char *variable; /**< NUMATRACE_SOME_NAME */
    const char *flag;     /**< some-name */
    const char *argument; /**< Its name in the help; NULL for a switch, which is on or off. */
    const char *fallback; /**< The default, as the help words it. */
    const char *help;
    size_t offset;
    bool (*parse)(const char *text, void *field, struct nt_error *error);
    nt_choices
        *choices; /**< For suggestions and completion. Left out if the value is not one of a few words. */
};

/** Ends with a row of zeros. */
extern const struct nt_setting nt_setting_table[];

void nt_settings_init(struct nt_settings *settings);

/** On failure @p settings is unchanged, and @p error says what was expected, without naming the setting. */
bool nt_settings_parse(struct nt_settings *settings, const struct nt_setting *setting, const char *text,
                       struct nt_error *error);

/** Applies @p environment. Each bad or unknown NUMATRACE_ variable is told to @p warn and ignored. */
void nt_settings_read(struct nt_settings *settings, char *const *environment,
                      void (*warn)(void *context, const char *message), void *context);

/** Whether a job that traces @p ranks leaves its journals unmerged. */
bool nt_settings_merge_later(const struct nt_settings *settings, uint64_t ranks);

/** The bytes that a job of @p ranks may put on disk. */
uint64_t nt_settings_size_limit(const struct nt_settings *settings, uint64_t ranks);

/** Reads on, off, yes, no and the like. */
bool nt_parse_switch(const char *text, bool *on, struct nt_error *error);

/** Reads sizes such as `4096`, `500M`, `1.5GB` or `2GiB`. K, M, G and T are powers of 1000; with i, of 1024.
 */
bool nt_parse_size(const char *text, uint64_t *bytes, struct nt_error *error);

#endif
