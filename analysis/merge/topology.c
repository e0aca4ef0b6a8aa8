#include "merge/topology.h"

#include "base/file.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "machine/machine.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_TOPOLOGY = 64 << 20
};

bool nt_topology_save(const char *path, struct nt_error *error)
{
    if (nt_files_exist(path))
        return true;
    char *xml = nt_machine_describe_host(error);
    if (!xml)
        return false;
    char *fresh = nt_text_format("%s.%llx" NT_CONVERTING_SUFFIX, path, nt_files_unique_word());
    const bool saved = (nt_files_write(fresh, xml, strlen(xml)) && rename(fresh, path) == 0) ||
                       nt_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (!saved)
        unlink(fresh);
    nt_free(fresh);
    nt_free(xml);
    return saved;
}

static bool tells_hosts_apart(const char *line)
{
    static const char *const starts[] = {"<info name=\"HostName\"", "<info name=\"ProcessName\"",
                                         "<info name=\"DMI"};
    line += strspn(line, " ");
    const size_t length = strcspn(line, "\n");
    for (size_t i = 0; i < NT_COUNT_OF(starts); i++)
        if (nt_text_starts_with(line, starts[i]))
            return memchr(line, '>', length) == line + length - 1;
    return false;
}

/** Leaves out names and serial numbers, so that hosts of one build share one string. */
static void make_anonymous(char *xml)
{
    char *out = xml;
    for (const char *line = xml; *line;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (!tells_hosts_apart(line))
            out = (char *)memmove(out, line, length) + length;
        line += length;
    }
    *out = '\0';
}

nt_string nt_topology_load(const struct nt_part *part, struct nt_catalog *catalog)
{
    char *xml = nt_file_read(nt_part_host_file(part, NT_TOPOLOGY_SUFFIX).text, LARGEST_TOPOLOGY, NULL);
    if (xml)
        make_anonymous(xml);
    const nt_string topology = nt_catalog_intern(catalog, xml);
    nt_free(xml);
    return topology;
}
