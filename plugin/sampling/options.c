#include "sampling/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_OPTIONS = 4096
};

static bool check_size(const struct numatrace_sampler_options *options, struct nt_error *error)
{
    if (options->size < sizeof *options || options->size > LARGEST_OPTIONS)
        return nt_fail(error, "options.size is %zu; set it to sizeof(struct numatrace_sampler_options)",
                       options->size);
    for (size_t at = sizeof *options; at < options->size; at++)
        if (((const unsigned char *)options)[at] != 0)
            return nt_fail(error, "an option is set that this version of the library lacks; use a newer one");
    return true;
}

/** An option has the rules and the limits of its setting. */
static const struct nt_setting *setting_at(size_t offset)
{
    const struct nt_setting *setting = nt_setting_table;
    while (setting->offset != offset)
        setting++;
    return setting;
}

static bool set_number(struct nt_settings *settings, size_t offset, const char *option, uint32_t number,
                       struct nt_error *error)
{
    char text[16];
    snprintf(text, sizeof text, "%" PRIu32, number);
    return number == 0 || nt_settings_parse(settings, setting_at(offset), text, error) ||
           nt_fail(error, "options.%s is %s: %s", option, text, error->message);
}

static bool set_sampler(struct nt_settings *settings, const char *name, struct nt_error *error)
{
    const struct nt_setting *setting = setting_at(offsetof(struct nt_settings, sampler));
    return !name ||
           (nt_settings_parse(settings, setting, name, error) && strcmp(settings->sampler, "none") != 0) ||
           nt_fail(error, "options.sampler is \"%.100s\": expected auto, pebs, ibs, timer or signal", name);
}

bool nt_options_read(const struct numatrace_sampler_options *options, struct nt_settings *settings,
                     struct nt_error *error)
{
    nt_settings_init(settings);
    if (!options)
        return nt_fail(error, "the options are NULL");
    return check_size(options, error) && (options->callback || nt_fail(error, "options.callback is NULL")) &&
           set_sampler(settings, options->sampler, error) &&
           set_number(settings, offsetof(struct nt_settings, rate), "rate", options->rate, error) &&
           set_number(settings, offsetof(struct nt_settings, min_latency), "min_latency",
                      options->min_latency, error);
}
