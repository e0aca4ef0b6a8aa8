#include "symbols/code.h"

#include "decode/eh_frame.h"
#include "symbols/elf_file.h"

#include <Zydis/Zydis.h>
#include <string.h>

static size_t read_image(void *elf, uint64_t address, void *out, size_t size)
{
    size_t available;
    const uint8_t *bytes = nt_elf_bytes(elf, address, &available);
    if (bytes)
        memcpy(out, bytes, NT_MIN(size, available));
    return NT_MIN(size, available);
}

static uint64_t find_eh_frame_hdr(void *elf, uint64_t ip)
{
    (void)ip;
    GElf_Phdr segment;
    return nt_elf_segment(elf, PT_GNU_EH_FRAME, &segment) ? segment.p_vaddr : 0;
}

bool nt_code_bounds(struct nt_binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
    const struct nt_symbol *symbol = nt_symbol_table_find(nt_binary_symbols(binary, NT_SYMBOL_CODE), address);
    const struct nt_process_image image = {read_image, find_eh_frame_hdr, binary->elf};
    struct nt_frame_entry entry;
    if (symbol)
        entry.code = (struct nt_address_range){symbol->value, symbol->value + symbol->size};
    else if (!binary->elf || !nt_eh_frame_find(&image, address, &entry))
        return false;
    *start = entry.code.start;
    *end = entry.code.end;
    return true;
}

bool nt_code_starts_function(struct nt_binary *binary, uint64_t address)
{
    uint64_t start, end;
    return nt_code_bounds(binary, address, &start, &end) && start == address;
}

static uint8_t register_number(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return (uint8_t)(whole - ZYDIS_REGISTER_RAX);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (uint8_t)(NT_REGISTER_COUNT + whole - ZYDIS_REGISTER_ZMM0);
    return NT_NO_REGISTER;
}

/* Leaves out flags, masks and the like. */
static void add_operand(struct nt_instruction *instruction, const ZydisDecodedOperand *given)
{
    struct nt_operand operand = {
        .base = NT_NO_REGISTER,
        .index = NT_NO_REGISTER,
        .size = (uint8_t)(given->size / 8),
        .read = given->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE),
        .written = given->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
    };
    if (given->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand.kind = NT_OPERAND_REGISTER;
        operand.base = register_number(given->reg.value);
        if (operand.base == NT_NO_REGISTER)
            return;
    } else if (given->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        const bool relative = given->mem.base == ZYDIS_REGISTER_RIP;
        operand.kind = NT_OPERAND_MEMORY;
        operand.base = register_number(given->mem.base);
        operand.index = register_number(given->mem.index);
        operand.absolute = operand.base == NT_NO_REGISTER && given->mem.segment != ZYDIS_REGISTER_FS;
        operand.value = (int64_t)((uint64_t)given->mem.disp.value +
                                  (relative ? instruction->address + instruction->length : 0));
    } else {
        operand.kind = NT_OPERAND_IMMEDIATE;
        operand.value = given->imm.value.s;
    }
    if (instruction->operand_count < NT_MOST_OPERANDS)
        instruction->operands[instruction->operand_count++] = operand;
}

static enum nt_control control_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return NT_CONTROL_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return NT_CONTROL_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return NT_CONTROL_CALL;
    case ZYDIS_CATEGORY_RET:
        return NT_CONTROL_RETURN;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
                       decoded->mnemonic == ZYDIS_MNEMONIC_HLT
                   ? NT_CONTROL_STOP
                   : NT_CONTROL_NEXT;
    }
}

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct nt_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!bytes || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
        return false;
    *instruction = (struct nt_instruction){.address = address,
                                           .mnemonic = decoded.mnemonic,
                                           .control = control_of(&decoded),
                                           .length = decoded.length};
    for (size_t i = 0; i < decoded.operand_count && decoded.mnemonic != ZYDIS_MNEMONIC_NOP; i++)
        add_operand(instruction, &operands[i]);
    const struct nt_operand *first = &instruction->operands[0];
    if (instruction->control == NT_CONTROL_NEXT || instruction->control >= NT_CONTROL_RETURN)
        return true;
    if (first->kind == NT_OPERAND_IMMEDIATE)
        instruction->target = address + decoded.length + (uint64_t)first->value;
    else if (first->absolute && first->index == NT_NO_REGISTER)
        instruction->slot = (uint64_t)first->value;
    return true;
}

bool nt_function_decode(struct nt_function *function, struct nt_binary *binary, uint64_t address,
                        size_t limit)
{
    *function = (struct nt_function){0};
    if (!nt_code_bounds(binary, address, &function->start, &function->end))
        return false;
    size_t available;
    const uint8_t *bytes = nt_elf_bytes(binary->elf, function->start, &available);
    const uint64_t size = function->end - function->start;
    if (size > NT_MIN(limit, available))
        return false;
    struct nt_instruction next;
    for (size_t done = 0; done < size && decode(bytes + done, size - done, function->start + done, &next);
         done += next.length)
        *NT_VEC_PUSH(&function->instructions) = next;
    return function->instructions.count > 0;
}

void nt_function_free(struct nt_function *function)
{
    NT_VEC_FREE(&function->instructions);
    nt_free(function->order);
    *function = (struct nt_function){0};
}

const struct nt_instruction *nt_function_at(const struct nt_function *function, uint64_t address)
{
    size_t low = 0, high = function->instructions.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const struct nt_instruction *instruction = &function->instructions.items[middle];
        if (address < instruction->address)
            high = middle;
        else if (address - instruction->address >= instruction->length)
            low = middle + 1;
        else
            return instruction;
    }
    return NULL;
}

bool nt_function_leaves(const struct nt_function *function, const struct nt_instruction *instruction)
{
    if (instruction->control != NT_CONTROL_JUMP && instruction->control != NT_CONTROL_BRANCH)
        return false;
    return instruction->slot || (instruction->target && (instruction->target < function->start ||
                                                         instruction->target >= function->end));
}

/* The import that the code at @p address jumps to at once, or NULL. */
static const char *forwarded_import(struct nt_binary *binary, uint64_t address)
{
    size_t size;
    const uint8_t *bytes = nt_elf_bytes(binary->elf, address, &size);
    struct nt_instruction first;
    if (!decode(bytes, size, address, &first))
        return NULL;
    if (first.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
        !decode(bytes + first.length, size - first.length, address + first.length, &first))
        return NULL;
    return first.control == NT_CONTROL_JUMP && first.slot ? nt_binary_import(binary, first.slot) : NULL;
}

struct nt_callee nt_code_callee(struct nt_binary *binary, const struct nt_instruction *instruction)
{
    const uint64_t target = instruction->target;
    const char *import = instruction->slot ? nt_binary_import(binary, instruction->slot)
                         : target          ? forwarded_import(binary, target)
                                           : NULL;
    if (import || !target)
        return (struct nt_callee){import ? import : "", 0};
    const struct nt_symbol *symbol = nt_symbol_table_find(nt_binary_symbols(binary, NT_SYMBOL_CODE), target);
    return (struct nt_callee){symbol ? symbol->name : "", target};
}

const char *nt_code_stub_target(struct nt_binary *binary, uint64_t address)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    enum {
        USUAL_STUB_SIZE = 16
    };
    for (size_t i = 0; i < NT_COUNT_OF(sections); i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(nt_elf_section(binary->elf, sections[i]), &header) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const uint64_t stub_size = header.sh_entsize ? header.sh_entsize : USUAL_STUB_SIZE;
        return forwarded_import(binary, address - (address - header.sh_addr) % stub_size);
    }
    return NULL;
}
