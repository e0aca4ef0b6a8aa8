#include "samplers/pmu.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_FILE = 1 << 16,
    LONGEST_TERM = 64,
    LAST_BIT = 63
};

/** The first line of a file, to release with nt_free(); or NULL. */
static char *read_line(const struct nt_pmu *pmu, const char *folder, const char *file)
{
    char path[sizeof pmu->directory + (size_t)2 * LONGEST_TERM];
    snprintf(path, sizeof path, "%s/%s%s", pmu->directory, folder, file);
    char *text = nt_file_read(path, LONGEST_FILE, NULL);
    if (text)
        text[strcspn(text, "\n")] = '\0';
    return text;
}

/** Decimal, or hexadecimal after 0x. */
static bool parse_number(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, nt_text_starts_with(text, "0x") ? 16 : 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

bool nt_pmu_find(const char *root, const char *name, struct nt_pmu *pmu)
{
    snprintf(pmu->directory, sizeof pmu->directory, "%s/%s", root, name);
    char *text = read_line(pmu, "", "type");
    uint64_t type = 0;
    const bool found = text && parse_number(text, &type);
    pmu->type = (uint32_t)type;
    nt_free(text);
    return found;
}

struct listing {
    const char *prefix;
    nt_numbers *numbers;
    bool out_of_memory;
};

static bool add_if_numbered(void *context, const char *name)
{
    struct listing *listing = context;
    const char *prefix = listing->prefix;
    nt_numbers *numbers = listing->numbers;
    uint64_t number;
    if (!nt_text_starts_with(name, prefix) || name[strlen(prefix)] != '_' ||
        !parse_number(name + strlen(prefix) + 1, &number))
        return true;
    listing->out_of_memory = !NT_VEC_PUSH(numbers);
    if (listing->out_of_memory)
        return false;
    size_t hole = numbers->count - 1;
    for (; hole > 0 && numbers->items[hole - 1] > number; hole--)
        numbers->items[hole] = numbers->items[hole - 1];
    numbers->items[hole] = (uint32_t)number;
    return true;
}

bool nt_pmu_list(const char *root, const char *prefix, nt_numbers *numbers)
{
    struct listing listing = {.prefix = prefix, .numbers = numbers};
    nt_file_list_directory(root, add_if_numbered, &listing);
    return !listing.out_of_memory;
}

bool nt_pmu_has(const struct nt_pmu *pmu, const char *file, const char *wanted)
{
    char *text = read_line(pmu, "", file);
    const bool has = text && (!wanted || strcmp(text, wanted) == 0);
    nt_free(text);
    return has;
}

bool nt_pmu_cpus(const struct nt_pmu *pmu, const char *file, nt_numbers *cpus)
{
    char *list = read_line(pmu, "", file);
    bool whole = list != NULL;
    unsigned long cpu, last;
    for (const char *text = list; nt_text_next_range(&text, &cpu, &last);)
        for (; whole && cpu <= last; cpu++)
            whole = NT_VEC_APPEND(cpus, (uint32_t)cpu);
    nt_free(list);
    return whole;
}

/** Puts @p value where a @p format such as "config:0-7,32-35" says. False if it does not fit. */
static bool place(const char *format, uint64_t value, struct perf_event_attr *attr)
{
    __u64 *field = nt_text_starts_with(format, "config:")    ? &attr->config
                   : nt_text_starts_with(format, "config1:") ? &attr->config1
                   : nt_text_starts_with(format, "config2:") ? &attr->config2
                                                             : NULL;
    if (!field)
        return false;
    const char *ranges = strchr(format, ':') + 1;
    for (unsigned long bit, last; *ranges;) {
        if (!nt_text_next_range(&ranges, &bit, &last) || last > LAST_BIT)
            return false;
        for (; bit <= last; bit++, value >>= 1)
            *field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value == 0;
}

static bool apply_term(const struct nt_pmu *pmu, char *term, struct perf_event_attr *attr,
                       struct nt_error *error)
{
    char *equals = strchr(term, '=');
    const char *digits = equals ? equals + 1 : "1";
    if (equals)
        *equals = '\0';
    char *format = read_line(pmu, "format/", term);
    if (!format)
        return nt_fail(error, "%s knows no %s", pmu->directory, term);
    uint64_t value;
    const bool placed = (parse_number(digits, &value) && place(format, value, attr)) ||
                        nt_fail(error, "%s=%s does not fit %s in %s", term, digits, format, pmu->directory);
    nt_free(format);
    return placed;
}

/** Copies the next of the comma-separated @p terms. False at their end. */
static bool next_term(const char **terms, char term[LONGEST_TERM])
{
    *terms += strspn(*terms, ", ");
    const size_t length = strcspn(*terms, ",");
    snprintf(term, LONGEST_TERM, "%.*s", (int)length, *terms);
    *terms += length;
    return length > 0;
}

bool nt_pmu_encode(const struct nt_pmu *pmu, const char *terms, struct perf_event_attr *attr,
                   struct nt_error *error)
{
    attr->type = pmu->type;
    bool applied = true;
    for (char term[LONGEST_TERM]; applied && next_term(&terms, term);) {
        char *event = strchr(term, '=') ? NULL : read_line(pmu, "events/", term);
        if (!event)
            applied = apply_term(pmu, term, attr, error);
        for (const char *inner = event; event && applied && next_term(&inner, term);)
            applied = apply_term(pmu, term, attr, error);
        nt_free(event);
    }
    return applied;
}

bool nt_pmu_is_knights_landing(void)
{
    struct nt_pmu pmu;
    return nt_pmu_find(NT_PMU_ROOT, "cpu", &pmu) && nt_pmu_has(&pmu, "caps/pmu_name", "knights-landing");
}

struct nt_processor nt_processor_identify(void)
{
    /* As in "cpu:type:x86,ven0002fam0019mod0001:feature:...". */
    char *text = nt_file_read("/sys/devices/system/cpu/modalias", LONGEST_FILE, NULL);
    char *at = text ? strstr(text, "fam") : NULL;
    struct nt_processor processor = {0};
    if (at)
        processor.family = (unsigned)strtoul(at + strlen("fam"), &at, 16);
    if (at && nt_text_starts_with(at, "mod"))
        processor.model = (unsigned)strtoul(at + strlen("mod"), NULL, 16);
    nt_free(text);
    return processor;
}
