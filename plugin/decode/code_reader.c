#include "decode/code_reader.h"

#include "base/compiler.h"

void nt_code_reader_init(struct nt_code_reader *reader, const struct nt_process_image *image)
{
    reader->image = *image;
    ZydisDecoderInit(&reader->full, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    reader->minimal = reader->full;
    ZydisDecoderEnableMode(&reader->minimal, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    nt_code_reader_forget(reader);
}

void nt_code_reader_forget(struct nt_code_reader *reader)
{
    for (size_t i = 0; i < NT_COUNT_OF(reader->blocks); i++)
        reader->blocks[i].size = 0;
    for (size_t i = 0; i < NT_COUNT_OF(reader->instructions); i++)
        reader->instructions[i].address = 0;
}

/** The bytes from @p address on, or NULL. There are enough for any instruction, unless the mapping ends. */
static const uint8_t *bytes_at(struct nt_code_reader *reader, uint64_t address, size_t *size)
{
    const uint64_t offset = address % NT_CODE_BLOCK_SIZE;
    struct nt_code_block *block = &reader->blocks[address / NT_CODE_BLOCK_SIZE % NT_COUNT_OF(reader->blocks)];
    if (block->start != address - offset || offset >= block->size) {
        block->start = address - offset;
        block->size =
            reader->image.read(reader->image.context, block->start, block->bytes, sizeof block->bytes);
        if (offset >= block->size)
            return NULL;
    }
    *size = block->size - offset;
    return block->bytes + offset;
}

bool nt_code_reader_decode(struct nt_code_reader *reader, uint64_t address,
                           struct nt_instruction *instruction)
{
    struct nt_instruction *kept = &reader->instructions[address / 2 % NT_COUNT_OF(reader->instructions)];
    if (address && kept->address == address) {
        *instruction = *kept;
        return true;
    }
    size_t size;
    const uint8_t *bytes = bytes_at(reader, address, &size);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!bytes || ZYAN_FAILED(ZydisDecoderDecodeFull(&reader->full, bytes, size, &decoded, operands)))
        return false;
    nt_instruction_describe(instruction, address, &decoded, operands);
    *kept = *instruction;
    return true;
}

enum nt_skim nt_code_reader_skim(struct nt_code_reader *reader, uint64_t address, uint64_t *next,
                                 uint64_t *target)
{
    size_t size;
    const uint8_t *bytes = bytes_at(reader, address, &size);
    if (!bytes)
        return NT_SKIM_UNREADABLE;
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&reader->minimal, NULL, bytes, size, &decoded)))
        return NT_SKIM_INVALID;
    *next = address + decoded.length;
    const bool jumps = decoded.raw.imm[0].is_relative && decoded.mnemonic != ZYDIS_MNEMONIC_CALL;
    *target = jumps ? *next + decoded.raw.imm[0].value.u : 0;
    return NT_SKIM_DONE;
}
