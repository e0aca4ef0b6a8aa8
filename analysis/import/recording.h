/** What a recording says about its machine and its files: perf's "features". */
#ifndef NT_IMPORT_RECORDING_H
#define NT_IMPORT_RECORDING_H

#include "base/error.h"
#include "base/interner.h"
#include "base/vocabulary.h"
#include "import/perf_format.h"
#include "resolve/ranges.h"

typedef NT_VEC(uint16_t) nt_by_cpu; /**< NT_NO_NODE where unknown. */

/** Texts are empty where the recording has none, and live as long as it does. */
struct nt_recording {
    struct nt_interner texts;
    const char *host;
    const char *kernel_release;
    const char *cpu_id; /**< As in "GenuineIntel,6,85,4"; on Arm, the MIDR in hexadecimal. */
    const char *command;
    NT_VEC(const char *) event_names; /**< In the order of the events. */
    struct nt_map pmu_names;          /**< From the type to a text. */
    struct nt_map build_ids;          /**< From the text of a path to a text. */
    nt_by_cpu cpu_nodes;
    nt_by_cpu cpu_packages;
    struct nt_map node_bytes;
    struct nt_ranges physical_memory; /**< Their owners are nodes. */
    uint64_t wall_clock_lead;         /**< What to add to a time for CLOCK_REALTIME; 0 if unknown. */
};

void nt_recording_init(struct nt_recording *recording);
void nt_recording_deinit(struct nt_recording *recording);

bool nt_recording_wants_feature(uint64_t number);
bool nt_recording_add_feature(struct nt_recording *recording, uint64_t number, struct nt_cursor bytes,
                              struct nt_error *error);

/** From a BUILD_ID record. */
void nt_recording_add_build_id(struct nt_recording *recording, struct nt_perf_record *record);

/** Takes @p size bytes, and keeps those before the first NUL as a text. */
const char *nt_recording_text(struct nt_recording *recording, struct nt_cursor *bytes, size_t size);

/** Keeps the first @p size bytes of a build id as a hexadecimal text. */
const char *nt_recording_hexadecimal(struct nt_recording *recording, const unsigned char *id, size_t size);

const char *nt_recording_build_id(const struct nt_recording *recording, const char *path);
const char *nt_recording_pmu_name(const struct nt_recording *recording, uint32_t type);

/** The node of a physical address, or NT_NO_NODE. */
uint16_t nt_recording_node_at(const struct nt_recording *recording, uint64_t address);

/** Whether it was made on a host of this one's name. */
bool nt_recording_is_local(const struct nt_recording *recording);

#endif
