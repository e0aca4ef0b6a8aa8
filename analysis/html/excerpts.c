#include "html/excerpts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "render/json_values.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 16 << 20,
    MOST_BYTES = 2 << 20,
    LONGEST_LINE = 400,
    CONTEXT_LINES = 12
};

static bool is_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

/** A module is no younger than its run, nor than the file that now has its path. 0 if nothing tells. */
static uint64_t built_by(const struct nt_catalog *catalog, const struct nt_module *module)
{
    const uint64_t recorded = module->modified ? module->modified : catalog->run.wall_start;
    struct stat status;
    if (!is_file(nt_catalog_text(catalog, module->path), &status))
        return recorded;
    const uint64_t written = nt_nanoseconds(status.st_mtim);
    return recorded ? NT_MIN(recorded, written) : written;
}

json_t *nt_excerpts_add(struct nt_excerpts *excerpts, const struct nt_catalog *catalog, struct nt_spot spot)
{
    const struct nt_place *place = nt_spot_place(catalog, spot);
    if (!nt_place_has_line(place))
        return json_null();
    uint64_t *position = nt_map_insert(&excerpts->positions, place->file);
    if (!*position) {
        NT_VEC_PUSH(&excerpts->files)->path = place->file;
        *position = excerpts->files.count;
    }
    struct nt_excerpt_file *file = &excerpts->files.items[*position - 1];
    const uint64_t built =
        built_by(catalog, &catalog->modules.items[catalog->frames.items[spot.frame].module]);
    file->built = NT_MAX(file->built, built);
    *NT_VEC_PUSH(&file->lines) = place->line;
    return json_pack("[o, o]", nt_json_count(*position - 1), nt_json_count(place->line));
}

/** Below each directory, the longest end of @p path that is there; else @p path. For nt_free(), or NULL. */
static char *locate(const char *path, const struct nt_patterns *directories, struct stat *status)
{
    for (const char *end = path; *end; end = strchrnul(end + 1, '/')) {
        for (size_t i = 0; i < directories->count; i++) {
            char *candidate = nt_text_format("%s/%s", directories->items[i], end + (*end == '/'));
            if (is_file(candidate, status))
                return candidate;
            nt_free(candidate);
        }
    }
    return is_file(path, status) ? nt_text_copy(path) : NULL;
}

/** Adds the wanted lines of @p text, which it cuts up, by their numbers. Gives how many it has. */
static uint64_t take_lines(json_t *lines, char *text, const struct nt_excerpt_file *file, size_t *bytes)
{
    struct nt_map wanted = {0};
    NT_VEC_EACH (line, &file->lines)
        for (uint64_t near = *line - NT_MIN(*line, (uint32_t)CONTEXT_LINES);
             near <= (uint64_t)*line + CONTEXT_LINES; near++)
            nt_map_insert(&wanted, near);
    uint64_t number = 0;
    while (text && *text) {
        const char *line = strsep(&text, "\n");
        if (!nt_map_find(&wanted, ++number))
            continue;
        const size_t length = strlen(line) - (size_t)nt_text_ends_with(line, "\r");
        size_t kept = NT_MIN(length, (size_t)LONGEST_LINE);
        while (kept < length && kept > 0 && (line[kept] & 0xc0) == 0x80)
            kept--;
        char *shown = nt_text_format("%.*s%s", (int)kept, line, kept < length ? "..." : "");
        json_array_append_new(lines, json_pack("[o, o]", nt_json_count(number), nt_json_text(shown)));
        *bytes += kept;
        nt_free(shown);
    }
    nt_map_free(&wanted);
    return number;
}

static bool has_line_beyond(const struct nt_excerpt_file *file, uint64_t count)
{
    NT_VEC_EACH (line, &file->lines)
        if (*line > count)
            return true;
    return false;
}

/** Gives the file's state, as page/types.d.ts lists them. */
static const char *read_file(json_t *lines, const struct nt_excerpt_file *file, const char *path,
                             const struct nt_source_search *search, size_t *bytes)
{
    if (search->omitted)
        return "omitted";
    if (*bytes > MOST_BYTES)
        return "no-room";
    struct stat status;
    char *found = locate(path, &search->directories, &status);
    if (!found)
        return "missing";
    size_t size;
    char *text = nt_file_read(found, LARGEST_FILE, &size);
    const char *state = "unreadable";
    if (text && strlen(text) == size) {
        /* Archives and some file systems keep whole seconds. */
        const bool newer = file->built && status.st_mtime > (time_t)(file->built / 1000000000);
        state = has_line_beyond(file, take_lines(lines, text, file, bytes)) ? "shorter"
                : newer                                                     ? "newer"
                                                                            : "read";
    }
    nt_free(text);
    nt_free(found);
    return state;
}

json_t *nt_excerpts_read(const struct nt_excerpts *excerpts, const struct nt_catalog *catalog,
                         const struct nt_source_search *search)
{
    json_t *files = json_array();
    size_t bytes = 0;
    NT_VEC_EACH (file, &excerpts->files) {
        const char *path = nt_catalog_text(catalog, file->path);
        json_t *lines = json_array();
        const char *state = read_file(lines, file, path, search, &bytes);
        json_array_append_new(
            files, json_pack("{s:o, s:s, s:o}", "path", nt_json_text(path), "state", state, "text", lines));
    }
    return files;
}

void nt_excerpts_free(struct nt_excerpts *excerpts)
{
    NT_VEC_EACH (file, &excerpts->files)
        NT_VEC_FREE(&file->lines);
    NT_VEC_FREE(&excerpts->files);
    nt_map_free(&excerpts->positions);
}
