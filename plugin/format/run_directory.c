#include "format/run_directory.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

void nt_host_file_name(const char *host, char out[NT_HOST_NAME_SIZE])
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
    snprintf(out, NT_HOST_NAME_SIZE, "%s", *host ? host : "_");
    for (char *letter = out; *letter; letter++)
        if (!strchr(allowed, *letter))
            *letter = '_';
}

bool nt_boot_id(char out[NT_BOOT_ID_SIZE])
{
    size_t size = 0;
    char *text = nt_file_read("/proc/sys/kernel/random/boot_id", NT_BOOT_ID_SIZE, &size);
    const bool known = text && size == NT_BOOT_ID_SIZE;
    snprintf(out, NT_BOOT_ID_SIZE, "%s", known ? text : "00000000-0000-0000-0000-000000000000");
    nt_free(text);
    return known;
}
