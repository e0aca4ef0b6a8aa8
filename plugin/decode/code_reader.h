/** Decodes instructions of the process image, and keeps the latest code and instructions. */
#ifndef NT_DECODE_CODE_READER_H
#define NT_DECODE_CODE_READER_H

#include "decode/instruction.h"

#include <Zydis/Decoder.h>

enum {
    NT_CODE_BLOCK_SIZE = 2048
};

/** An aligned block of code, and enough of the next to finish its last instruction. */
struct nt_code_block {
    uint64_t start;
    size_t size;
    uint8_t bytes[NT_CODE_BLOCK_SIZE + ZYDIS_MAX_INSTRUCTION_LENGTH];
};

struct nt_code_reader {
    struct nt_process_image image;
    ZydisDecoder full;
    ZydisDecoder minimal;
    struct nt_code_block blocks[16];
    struct nt_instruction instructions[1024]; /**< Samples in one loop all explore the same ones. */
};

void nt_code_reader_init(struct nt_code_reader *reader, const struct nt_process_image *image);
void nt_code_reader_forget(struct nt_code_reader *reader);

/** False if the bytes cannot be read or are no instruction. */
bool nt_code_reader_decode(struct nt_code_reader *reader, uint64_t address,
                           struct nt_instruction *instruction);

enum nt_skim {
    NT_SKIM_DONE,
    NT_SKIM_INVALID,
    NT_SKIM_UNREADABLE,
};

/** The quick way, for sweeps: only the next address, and the target of a direct jump or branch (else 0). */
enum nt_skim nt_code_reader_skim(struct nt_code_reader *reader, uint64_t address, uint64_t *next,
                                 uint64_t *target);

#endif
