/** Follows the blocks that a function allocates through its machine code, and tells what becomes of them. */
#ifndef NT_SYMBOLS_BLOCK_FLOW_H
#define NT_SYMBOLS_BLOCK_FLOW_H

#include "symbols/pointer_state.h"

/** The bit, in nt_pointer.blocks, of the call that was asked about. */
enum {
    NT_OWN_BLOCK = 1
};

enum nt_effect_kind {
    NT_EFFECT_RETURN,   /**< value */
    NT_EFFECT_STORE,    /**< address, value */
    NT_EFFECT_LOAD,     /**< address; only through an argument */
    NT_EFFECT_PASS,     /**< value: to a function that may write through it */
    NT_EFFECT_CONSTANT, /**< value: static data, as an argument of the call that was asked about */
    NT_EFFECT_FORK,     /**< An OpenMP team starts. */
};

struct nt_effect {
    enum nt_effect_kind kind;
    const struct nt_instruction *instruction;
    struct nt_pointer address;
    struct nt_pointer value;
};

typedef NT_VEC(struct nt_effect) nt_effects;

struct nt_flow_question {
    struct nt_binary *binary;
    const struct nt_function *function; /**< Linked. */
    const struct nt_instruction *call;  /**< Which allocates, */
    int outlet;                         /**< and how it hands out the block. */
    Dwarf_Die *within;                  /**< If not NULL, only this inlined code counts. */
    bool alone; /**< Follow no other block, and this one only a short way: enough to see where it is put. */
};

/** Appends to @p effects, in the order in which they can happen. */
void nt_block_flow(const struct nt_flow_question *question, nt_effects *effects);

#endif
