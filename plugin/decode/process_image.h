/** What the x86 decoder and the unwinder know of the sampled process. They make no system call themselves. */
#ifndef NT_DECODE_PROCESS_IMAGE_H
#define NT_DECODE_PROCESS_IMAGE_H

#include <stddef.h>
#include <stdint.h>

/** General registers, in the order of their x86-64 encoding. */
enum nt_register {
    NT_RAX,
    NT_RCX,
    NT_RDX,
    NT_RBX,
    NT_RSP,
    NT_RBP,
    NT_RSI,
    NT_RDI,
    NT_R8,
    NT_R9,
    NT_R10,
    NT_R11,
    NT_R12,
    NT_R13,
    NT_R14,
    NT_R15,
    NT_REGISTER_COUNT
};

/** A thread's user-mode state at an interrupt. */
struct nt_registers {
    uint64_t general[NT_REGISTER_COUNT];
    uint64_t ip;
    uint64_t flags;
    uint64_t fs_base; /**< 0 if unknown. */
};

/** The bytes that stood at [address, address + size) of a thread's stack. May be empty. */
struct nt_stack_copy {
    uint64_t address;
    const void *bytes;
    size_t size;
};

struct nt_process_image {
    /** Copies up to @p size bytes from @p address and gives their number. Never faults; may be slow. */
    size_t (*read)(void *context, uint64_t address, void *out, size_t size);
    /** The address of the .eh_frame_hdr of the module that holds the code at @p ip, or 0. */
    uint64_t (*find_eh_frame_hdr)(void *context, uint64_t ip);
    void *context;
};

#endif
