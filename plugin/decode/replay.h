/** Runs integer instructions on symbolic values, forwards or backwards. */
#ifndef NT_DECODE_REPLAY_H
#define NT_DECODE_REPLAY_H

#include "decode/values.h"

struct nt_register_values {
    nt_value_id of[NT_REGISTER_COUNT];
};

struct nt_replayed_store {
    nt_value_id address;
    nt_value_id value;
    uint16_t size;
};

struct nt_replay {
    struct nt_values values;
    struct nt_register_values registers;
    uint64_t frame_owner; /**< As for nt_values_read(). */
    size_t store_count;
    struct nt_replayed_store stores[32];
};

/** Drops all values and stores, and starts from the sampled registers. */
void nt_replay_reset(struct nt_replay *replay);

/** Returns to the sampled registers, but keeps the values and stores. */
void nt_replay_rewind(struct nt_replay *replay);

nt_value_id nt_replay_address(struct nt_replay *replay, const struct nt_operand *operand);
enum nt_knowledge nt_replay_knowledge(const struct nt_replay *replay, nt_value_id value);

void nt_replay_run(struct nt_replay *replay, const struct nt_instruction *instruction);

/** From the registers after @p instruction to those before it, as far as they can be told. */
void nt_replay_undo(struct nt_replay *replay, const struct nt_instruction *instruction);

#endif
