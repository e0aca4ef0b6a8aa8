#include "cli/launch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/installation.h"
#include "cli/program.h"
#include "format/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static void set_and_release(const char *variable, char *value)
{
    setenv(variable, value, 1);
    nt_free(value);
}

/** Ours comes first, to see each call before other tools do. Only ASan insists on that place. */
static char *preload_list(const char *library, const char *address_sanitizer)
{
    const char *inherited = getenv("LD_PRELOAD");
    char *entries = nt_text_copy(inherited ? inherited : ""), *list = nt_text_copy(library), *rest = entries;
    for (const char *entry; (entry = strsep(&rest, " :"));) {
        if (nt_is_address_sanitizer(entry)) {
            address_sanitizer = entry;
        } else if (*entry && strcmp(nt_path_base(entry), NT_LIBRARY_NAME) != 0) {
            char *longer = nt_text_format("%s:%s", list, entry);
            nt_free(list);
            list = longer;
        }
    }
    char *whole = address_sanitizer ? nt_text_format("%s:%s", address_sanitizer, list) : nt_text_copy(list);
    nt_free(list);
    nt_free(entries);
    return whole;
}

static char *fresh_job_key(void)
{
    uint32_t noise;
    if (getrandom(&noise, sizeof noise, GRND_NONBLOCK) != sizeof noise)
        noise = (uint32_t)getpid();
    return nt_text_format("%" PRIx64 "%08" PRIx32, nt_clock_read(CLOCK_REALTIME), noise);
}

bool nt_launch_prepare(const char *address_sanitizer, struct nt_error *error)
{
    char *library = nt_installation_preload_path(error);
    if (!library)
        return false;
    set_and_release("LD_PRELOAD", preload_list(library, address_sanitizer));
    set_and_release(NT_TARGET_VARIABLE, nt_text_format("%d", getpid()));
    set_and_release(NT_JOB_VARIABLE, fresh_job_key());
    nt_free(library);
    return true;
}
