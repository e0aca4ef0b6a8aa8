/** The journal of one recorded process. It holds no descriptor, since there may be thousands. */
#ifndef NT_IMPORT_PART_H
#define NT_IMPORT_PART_H

#include "import/events.h"
#include "import/space.h"
#include "resolve/objects.h"
#include "resolve/slots.h"

/** What all parts have in common. */
struct nt_part_setting {
    const char *journals; /**< The directory. */
    const struct nt_recording *recording;
    const struct nt_events *events;
    struct nt_images *images;
};

struct nt_imported_part {
    const struct nt_part_setting *setting;
    char *path;
    char *perf_map;
    struct nt_recorder recorder;
    struct nt_objects objects;
    struct nt_slots slots;
    struct nt_mapping kernel; /**< Zeroed until it is needed. */
    uint64_t last_time;
};

/** The name of the recording's host in a run's files. */
const char *nt_part_setting_host(const struct nt_part_setting *setting);

/** @p number tells apart the processes that had one pid. Slot 0 is taken, for the main thread. */
struct nt_imported_part *nt_imported_part_create(const struct nt_part_setting *setting, uint32_t pid,
                                                 uint64_t number, uint64_t start);
void nt_imported_part_destroy(struct nt_imported_part *part); /**< Accepts NULL. */

bool nt_imported_part_add_sample(struct nt_imported_part *part, const struct nt_space *space, uint32_t slot,
                                 const struct nt_happening *happening, struct nt_error *error);

/** Ends the journal, and writes the rest of it. */
bool nt_imported_part_finish(struct nt_imported_part *part, const char *program, struct nt_error *error);

#endif
