#include "format/settings.h"

#include "base/text.h"
#include "format/plan.h"
#include "format/subset.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define PREFIX "NUMATRACE_"
#define MEBIBYTE (UINT64_C(1) << 20)
enum {
    HIGHEST_RATE = 100000,
    LEAST_LATENCY = 3,
    LONGEST_VARIABLE = 80,
    LONGEST_WAIT = 86400,
    SMALLEST_SIZE = 200000
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/** Whether @p text is @p word, in any letter case and between any blanks. */
static bool is_word(const char *text, const char *word)
{
    text = skip_blanks(text);
    return strncasecmp(text, word, strlen(word)) == 0 && *skip_blanks(text + strlen(word)) == '\0';
}

static bool parse_within(const char *text, uint64_t least, uint64_t most, void *field, struct nt_error *error)
{
    uint64_t value;
    const char *end = nt_text_read_digits(skip_blanks(text), &value);
    if (!end || *skip_blanks(end) || value < least || value > most)
        return nt_fail(error, "expected a whole number from %lu to %lu", least, most);
    *(uint64_t *)field = value;
    return true;
}

static bool parse_rate(const char *text, void *field, struct nt_error *error)
{
    return parse_within(text, 1, HIGHEST_RATE, field, error);
}

static bool parse_latency(const char *text, void *field, struct nt_error *error)
{
    return parse_within(text, LEAST_LATENCY, UINT16_MAX, field, error);
}

static bool parse_seconds(const char *text, void *field, struct nt_error *error)
{
    return parse_within(text, 0, LONGEST_WAIT, field, error);
}

static bool parse_path(const char *text, void *field, struct nt_error *error)
{
    if (!*text)
        return nt_fail(error, "expected a path");
    *(const char **)field = text;
    return true;
}

static bool parse_plan(const char *text, void *field, struct nt_error *error)
{
    struct nt_plan plan = {0};
    const bool readable = nt_plan_load(&plan, text, error);
    nt_plan_free(&plan);
    return readable && parse_path(text, field, error);
}

static const char *sampler_choice(size_t index)
{
    static const char *const names[] = {"auto", "pebs", "ibs", "timer", "signal", "none", NULL};
    return names[index];
}

static bool parse_sampler(const char *text, void *field, struct nt_error *error)
{
    for (size_t i = 0; sampler_choice(i); i++) {
        if (is_word(text, sampler_choice(i))) {
            *(const char **)field = sampler_choice(i);
            return true;
        }
    }
    return nt_fail(error, "expected auto, pebs, ibs, timer, signal or none");
}

bool nt_parse_switch(const char *text, bool *on, struct nt_error *error)
{
    static const char *const off_then_on[] = {"off", "on", "0", "1", "no", "yes", "false", "true"};
    for (size_t i = 0; i < NT_COUNT_OF(off_then_on); i++) {
        if (is_word(text, off_then_on[i])) {
            *on = i % 2 == 1;
            return true;
        }
    }
    return nt_fail(error, "expected on or off");
}

static bool parse_switch(const char *text, void *field, struct nt_error *error)
{
    return nt_parse_switch(text, field, error);
}

static bool parse_ranks(const char *text, void *field, struct nt_error *error)
{
    text = is_word(text, "all") ? NT_ALL_RANKS : text;
    if (!nt_rank_list_is_valid(text))
        return nt_fail(error, "expected all, or ranks as in 0,2,8-15, or every 64th as in 0-:64");
    *(const char **)field = text;
    return true;
}

static bool parse_hosts(const char *text, void *field, struct nt_error *error)
{
    if (!nt_host_list_is_valid(text))
        return nt_fail(error, "expected names of hosts, as in n01,gpu*,node[08-15]");
    *(const char **)field = text;
    return true;
}

static const char *merge_choice(size_t index)
{
    static const char *const names[] = {
        [NT_MERGE_AUTO] = "auto", [NT_MERGE_NOW] = "now", [NT_MERGE_LATER] = "later", NULL};
    return names[index];
}

static bool parse_merge(const char *text, void *field, struct nt_error *error)
{
    for (enum nt_merge_time time = NT_MERGE_AUTO; time <= NT_MERGE_LATER; time++) {
        if (is_word(text, merge_choice(time))) {
            *(enum nt_merge_time *)field = time;
            return true;
        }
    }
    return nt_fail(error, "expected auto, now or later");
}

/** The bytes in one @p unit, or 0 if it is none. */
static double unit_bytes(const char *unit)
{
    if (is_word(unit, "") || is_word(unit, "B"))
        return 1;
    unit = skip_blanks(unit);
    double decimal = 1, binary = 1;
    for (const char *prefix = "kmgt"; *prefix; prefix++) {
        decimal *= 1000;
        binary *= 1024;
        if ((unit[0] | ('a' - 'A')) != *prefix)
            continue;
        if (is_word(unit + 1, "") || is_word(unit + 1, "B"))
            return decimal;
        if (is_word(unit + 1, "i") || is_word(unit + 1, "iB"))
            return binary;
    }
    return 0;
}

/** Without strtod, which goes by the program's locale. NULL if there is no number. */
static const char *read_decimal(const char *text, double *number)
{
    uint64_t whole;
    const char *end = nt_text_read_digits(skip_blanks(text), &whole);
    double place = 1;
    *number = (double)whole;
    if (end && *end == '.')
        for (end++; *end >= '0' && *end <= '9'; end++)
            *number += (*end - '0') * (place /= 10);
    return end;
}

static bool parse_time(const char *text, void *field, struct nt_error *error)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double number;
    const char *end = read_decimal(text, &number);
    for (size_t i = 0; end && i < NT_COUNT_OF(units); i++) {
        if (is_word(end, units[i].name) && number * units[i].nanoseconds < 0x1p60) {
            *(uint64_t *)field = (uint64_t)(number * units[i].nanoseconds + 0.25);
            return true;
        }
    }
    return nt_fail(error, "expected a time such as 30, 0.5s, 200ms, 10m or 2h");
}

static bool parse_duration(const char *text, void *field, struct nt_error *error)
{
    uint64_t time;
    if (!parse_time(text, &time, error))
        return false;
    if (time == 0)
        return nt_fail(error, "expected a time above 0");
    *(uint64_t *)field = time;
    return true;
}

bool nt_parse_size(const char *text, uint64_t *bytes, struct nt_error *error)
{
    double number;
    const char *end = read_decimal(text, &number);
    const double unit = end ? unit_bytes(end) : 0;
    if (unit == 0 || number * unit >= 0x1p63)
        return nt_fail(error, "expected a size such as 500M or 2GiB");
    *bytes = (uint64_t)(number * unit + 0.25);
    return true;
}

static bool parse_max_size(const char *text, void *field, struct nt_error *error)
{
    uint64_t bytes;
    if (!nt_parse_size(text, &bytes, error))
        return false;
    if (bytes < SMALLEST_SIZE)
        return nt_fail(error, "expected at least %dK, since names and topologies need room",
                       SMALLEST_SIZE / 1000);
    *(uint64_t *)field = bytes;
    return true;
}

#define FIELD(name) offsetof(struct nt_settings, name)

const struct nt_setting nt_setting_table[] = {
    {PREFIX "OUTPUT", "output", "DIR", "named after the program and the job",
     "Where the trace goes. If DIR holds another run, a fresh name beside it is used.", FIELD(output),
     parse_path},
    {PREFIX "SAMPLER", "sampler", "NAME", "auto",
     "pebs, ibs, timer, signal or none; auto takes the first of these that works.", FIELD(sampler),
     parse_sampler, sampler_choice},
    {PREFIX "RATE", "rate", "N", "1000", "Samples per second and thread, as a request.", FIELD(rate),
     parse_rate},
    {PREFIX "MAX_SIZE", "max-size", "SIZE", "1GiB, or 8MiB per rank if that is more",
     "Bytes on disk for the whole job, journals included, as 500M or 2GiB.", FIELD(max_size), parse_max_size},
    {PREFIX "PLACEMENT", "placement", "FILE", "none",
     "A plan to apply, as `advise --plan` writes it: which data goes to which memory.", FIELD(placement),
     parse_plan},
    {PREFIX "STACKS", "stacks", NULL, "off", "Record the call stack of each sample, for the callers view.",
     FIELD(stacks), parse_switch},
    {PREFIX "CALLING_CONTEXTS", "calling-contexts", NULL, "off",
     "Write the archive with OTF2's calling contexts, for Vampir, in place of Enter and Leave.",
     FIELD(calling_contexts), parse_switch},
    {PREFIX "KERNEL", "kernel", NULL, "off", "Sample kernel code too, where perf_event_paranoid allows.",
     FIELD(kernel), parse_switch},
    {PREFIX "MIN_LATENCY", "min-latency", "CYCLES", "30",
     "With pebs, sample only loads that take longer than this.", FIELD(min_latency), parse_latency},
    {PREFIX "NO_BANDWIDTH", "no-bandwidth", NULL, "off",
     "Leave the counters of the memory controllers to other tools.", FIELD(no_bandwidth), parse_switch},
    {PREFIX "DELAY", "delay", "TIME", "0",
     "Keep no samples or calls of the first TIME, as 30, 0.5s, 10m or 2h.", FIELD(delay), parse_time},
    {PREFIX "DURATION", "duration", "TIME", "until the end",
     "Keep samples and calls for only this long after the delay.", FIELD(duration), parse_duration},
    {PREFIX "FINALIZE_WAIT", "finalize-wait", "SECONDS", "60",
     "How long a rank that has finished waits for the others and the merge.", FIELD(finalize_wait),
     parse_seconds},
    {PREFIX "RANKS", "ranks", "LIST", "all, or 4096 at most, evenly spread",
     "The ranks to trace: all, or as in 0,2,8-15, or every 64th as in 0-:64.", FIELD(ranks), parse_ranks},
    {PREFIX "HOSTS", "hosts", "LIST", "all", "The hosts to trace, as in n01,gpu*,node[08-15].", FIELD(hosts),
     parse_hosts},
    {PREFIX "JOURNAL_DIR", "journal-dir", "DIR", "the output directory",
     "A directory on each host's own disk, which holds a journal until its process ends.",
     FIELD(journal_directory), parse_path},
    {PREFIX "MERGE", "merge", "WHEN", "auto: later if more than 256 ranks are traced",
     "now makes the archive as the run ends; later leaves that to `numatrace merge`.", FIELD(merge),
     parse_merge, merge_choice},
    {0},
};

void nt_settings_init(struct nt_settings *settings)
{
    *settings = (struct nt_settings){.sampler = "auto", .rate = 1000, .min_latency = 30, .finalize_wait = 60};
}

bool nt_settings_parse(struct nt_settings *settings, const struct nt_setting *setting, const char *text,
                       struct nt_error *error)
{
    return setting->parse(text, (char *)settings + setting->offset, error);
}

static const struct nt_setting *find_setting(const char *variable)
{
    for (const struct nt_setting *setting = nt_setting_table; setting->variable; setting++)
        if (strcmp(variable, setting->variable) == 0)
            return setting;
    return NULL;
}

/** Of `run` itself, of the tests, or of the kind that a site's module files set for every package. */
static bool has_other_use(const char *name)
{
    static const char *const of_modules[] = {"ROOT", "HOME",    "DIR",   "PREFIX", "BASE",
                                             "PATH", "VERSION", "BIN",   "LIB",    "LIBDIR",
                                             "INC",  "INCLUDE", "INCDIR"};
    for (size_t i = 0; i < NT_COUNT_OF(of_modules); i++)
        if (strcmp(name, of_modules[i]) == 0)
            return true;
    return nt_text_starts_with(name, "RUN_") || nt_text_starts_with(name, "TEST_");
}

/** Judged without the prefix, which would make all names seem alike. */
static struct nt_suggestion nearest_setting(const char *name)
{
    struct nt_suggestion suggestion = {.typed = name};
    for (const struct nt_setting *setting = nt_setting_table; setting->variable; setting++)
        nt_suggestion_offer(&suggestion, setting->variable + strlen(PREFIX));
    return suggestion;
}

/** The setting, without its prefix, if @p variable differs from it only by case or a slip in the prefix. */
static const char *setting_behind_wrong_prefix(const char *variable)
{
    const char *name = strchr(variable, '_');
    if (!name || strncasecmp(variable, PREFIX, 1) != 0)
        return NULL;
    const struct nt_suggestion setting = nearest_setting(name + 1);
    if (!setting.best || setting.distance > 0)
        return NULL;
    char prefix[LONGEST_VARIABLE];
    snprintf(prefix, sizeof prefix, "%.*s", (int)(name + 1 - variable), variable);
    struct nt_suggestion ours = {.typed = prefix};
    nt_suggestion_offer(&ours, PREFIX);
    return ours.best && ours.distance <= 1 ? setting.best : NULL;
}

/** False, with a whole warning in @p error, if @p variable, which is no setting, seems meant as one. */
static bool check_unknown_variable(const char *variable, struct nt_error *error)
{
    const bool ours = nt_text_starts_with(variable, PREFIX);
    if (ours && has_other_use(variable + strlen(PREFIX)))
        return true;
    const char *meant =
        ours ? nearest_setting(variable + strlen(PREFIX)).best : setting_behind_wrong_prefix(variable);
    if (meant)
        return nt_fail(error, "%s is no setting and is ignored; did you mean " PREFIX "%s?", variable, meant);
    return !ours ||
           nt_fail(error, "%s is no setting and is ignored; `numatrace run --help` lists them", variable);
}

/** False, with a whole warning in @p error, if the NAME=VALUE of @p entry is ours and is of no use. */
static bool apply_variable(struct nt_settings *settings, const char *entry, struct nt_error *error)
{
    const char *equals = strchr(entry, '=');
    if (!equals || !equals[1])
        return true;
    char variable[LONGEST_VARIABLE];
    snprintf(variable, sizeof variable, "%.*s", (int)(equals - entry), entry);
    const struct nt_setting *setting = find_setting(variable);
    if (!setting)
        return check_unknown_variable(variable, error);
    if (nt_settings_parse(settings, setting, equals + 1, error))
        return true;
    nt_error_set(error, "%.200s: %s; using the default (%s)", entry, error->message, setting->fallback);
    nt_suggest_choice(setting->choices, equals + 1, error);
    return false;
}

void nt_settings_read(struct nt_settings *settings, char *const *environment,
                      void (*warn)(void *context, const char *message), void *context)
{
    for (; environment && *environment; environment++) {
        struct nt_error error;
        if (!apply_variable(settings, *environment, &error))
            warn(context, error.message);
    }
}

bool nt_settings_merge_later(const struct nt_settings *settings, uint64_t ranks)
{
    return settings->merge == NT_MERGE_AUTO ? ranks > NT_MOST_RANKS_MERGED_AT_ONCE
                                            : settings->merge == NT_MERGE_LATER;
}

uint64_t nt_settings_size_limit(const struct nt_settings *settings, uint64_t ranks)
{
    return settings->max_size ? settings->max_size : NT_MAX(1024 * MEBIBYTE, 8 * MEBIBYTE * ranks);
}
