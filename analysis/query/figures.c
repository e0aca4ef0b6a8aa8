#include "query/figures.h"

#include "base/compiler.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

NT_PRINTF(1, 2) static struct nt_figure figure_of(const char *format, ...)
{
    struct nt_figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct nt_figure nt_figure_count(uint64_t count)
{
    const struct nt_figure digits = figure_of("%" PRIu64, count);
    struct nt_figure figure = {0};
    char *end = figure.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *end++ = ',';
        *end++ = *digit;
    }
    return figure;
}

struct nt_figure nt_figure_things(uint64_t count, const char *noun)
{
    return figure_of("%s %s%s", nt_figure_count(count).text, noun, count == 1 ? "" : "s");
}

/** Three significant digits, or all before the point. */
static struct nt_figure scaled(double value, double step, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < count; unit++)
        value /= step;
    const bool whole = value >= 99.95 || value == (double)(int)value;
    return figure_of("%.*f %s", whole ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
}

struct nt_figure nt_figure_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    return scaled((double)bytes, 1024, units, NT_COUNT_OF(units));
}

struct nt_figure nt_figure_bandwidth(double bytes_per_second)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"};
    return scaled(bytes_per_second, 1000, units, NT_COUNT_OF(units));
}

struct nt_figure nt_figure_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return nanoseconds > 0 ? scaled(nanoseconds, 1000, units, NT_COUNT_OF(units)) : figure_of("0");
}

struct nt_figure nt_figure_percent(double fraction)
{
    if (fraction <= 0 || fraction >= 1)
        return figure_of("%.0f%%", 100 * fraction);
    return fraction < 0.0005 ? figure_of("<0.1%%") : figure_of("%.1f%%", NT_MIN(100 * fraction, 99.9));
}
