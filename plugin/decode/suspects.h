/** The slow half of blaming: which instructions a sample at one address may mean, whatever its registers. */
#ifndef NT_DECODE_SUSPECTS_H
#define NT_DECODE_SUSPECTS_H

#include "decode/recover.h"

enum {
    NT_MAX_SUSPECTS = NT_MAX_PREDECESSORS + 3,
};

enum nt_suspect_role {
    NT_SUSPECT_RUNNING,       /**< Has not retired. If its condition holds, no other suspect counts. */
    NT_SUSPECT_RETIRED,       /**< May have run last. */
    NT_SUSPECT_BEFORE_LOOP,   /**< Likewise, but only on entering the loop. */
    NT_SUSPECT_SECOND_ACCESS, /**< Of the suspect before it, a string instruction. */
};

struct nt_suspect {
    uint64_t ip;
    uint32_t first_step; /**< Of its recipe. */
    uint16_t size;
    uint8_t step_count;
    uint8_t role;      /**< enum nt_suspect_role */
    uint8_t condition; /**< enum nt_condition */
    uint8_t certainty; /**< enum nt_certainty */
    bool load;
    bool store;
    bool atomic;
    bool then_store;
    bool dependent;
};

/** The suspects of many addresses, one after the other. */
struct nt_suspect_list {
    NT_VEC(struct nt_suspect) suspects;
    NT_VEC(struct nt_step) steps;
};

/** What finding suspects needs. Zero it, and initialise the reader. */
struct nt_suspect_finder {
    struct nt_code_reader reader;
    struct nt_function_cache functions;
    struct nt_recovery recovery;
    struct nt_path loop;
};

/* Both append up to NT_MAX_SUSPECTS, and are false when memory runs out. */
bool nt_suspects_of_stall(struct nt_suspect_finder *finder, uint64_t ip, struct nt_suspect_list *list);
bool nt_suspects_of_fault(struct nt_suspect_finder *finder, uint64_t ip, struct nt_suspect_list *list);

#endif
