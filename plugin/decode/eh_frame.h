/** Finds a function's entry in .eh_frame, through the sorted table of .eh_frame_hdr. */
#ifndef NT_DECODE_EH_FRAME_H
#define NT_DECODE_EH_FRAME_H

#include "decode/dwarf_cursor.h"

/** A frame description entry (FDE), with what it inherits from its common entry (CIE). */
struct nt_frame_entry {
    struct nt_address_range code;
    struct nt_address_range common_program; /**< Call frame instructions that run before `program`. */
    struct nt_address_range program;
    uint64_t code_alignment;
    uint64_t data_alignment; /**< In two's complement. */
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
};

/** False if no well-formed entry covers @p ip. */
bool nt_eh_frame_find(const struct nt_process_image *image, uint64_t ip, struct nt_frame_entry *entry);

/** For code without an entry, such as assembly: the range between the entries on either side of @p ip. */
bool nt_eh_frame_find_gap(const struct nt_process_image *image, uint64_t ip, struct nt_address_range *gap);

#endif
