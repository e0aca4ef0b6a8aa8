/** The process's mappings, read from /proc again only when they have proved to be out of date. */
#ifndef NT_INSPECT_ADDRESS_SPACE_H
#define NT_INSPECT_ADDRESS_SPACE_H

#include "decode/process_image.h"
#include "format/run_directory.h"
#include "inspect/variables.h"
#include "resolve/mappings.h"

struct nt_address_space {
    struct nt_recorder *recorder;
    struct nt_mappings mappings;
    uint64_t now;
    uint64_t read_at;
    uint64_t read_cost;
    uint64_t shelf_life;
    bool read_this_round;
    bool stale;
    bool code_unloaded; /**< Nothing that is known of modules may be kept. */
    bool code_changed;  /**< For the owner to clear, once it has dropped what it has cached. */
    uint32_t code_generation;
    uint32_t mapping_generation;
    char perf_map[32];
    char boot_id[NT_BOOT_ID_SIZE];
    struct nt_variables variables; /**< As of this round. */
};

/**
 * Unless the process is @p interposed, nothing tells of changes, and the mappings are read more often. Only
 * nt_address_space_code() needs the @p recorder.
 */
void nt_address_space_init(struct nt_address_space *space, struct nt_recorder *recorder, bool interposed);
void nt_address_space_deinit(struct nt_address_space *space);

/** @p code and @p mappings are numbers that change when code may have been unloaded, or mappings changed. */
void nt_address_space_begin_round(struct nt_address_space *space, uint64_t now, uint32_t code,
                                  uint32_t mappings);

/** The mapping of a data address, or NULL. Valid until the next call. */
struct nt_mapping *nt_address_space_data(struct nt_address_space *space, uint64_t address);

nt_code nt_address_space_code(struct nt_address_space *space, uint64_t ip);

/** For the decoder and the unwinder. Borrows @p space. */
struct nt_process_image nt_address_space_image(struct nt_address_space *space);

#endif
