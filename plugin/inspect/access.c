#include "inspect/access.h"

struct nt_sample_record nt_access_as_sampled(const struct nt_raw_sample *raw)
{
    return (struct nt_sample_record){.time = raw->time,
                                     .address = raw->address,
                                     .weight = raw->weight,
                                     .cpu = raw->cpu,
                                     .node = NT_NO_NODE,
                                     .flags = raw->flags,
                                     .level = raw->level,
                                     .size = raw->size,
                                     .latency = raw->latency};
}

static uint16_t flags_of(const struct nt_blame *blame)
{
    return (uint16_t)((blame->load ? NT_ACCESS_LOAD : 0) | (blame->store ? NT_ACCESS_STORE : 0) |
                      (blame->atomic ? NT_ACCESS_ATOMIC : 0) |
                      (blame->then_store ? NT_ACCESS_THEN_STORE : 0) |
                      (blame->dependent ? NT_ACCESS_DEPENDENT : 0));
}

static uint64_t decode_interrupt(struct nt_blamer *blamer, const struct nt_raw_sample *raw, uint64_t fs_base,
                                 struct nt_sample_record *record)
{
    struct nt_registers registers = *raw->registers;
    registers.fs_base = fs_base;
    struct nt_blame blame = {.ip = registers.ip};
    if (!raw->kernel_ip && raw->kind == NT_RAW_FAULT)
        nt_blamer_blame_fault(blamer, &registers, &blame);
    else if (!raw->kernel_ip)
        nt_blamer_blame_stall(blamer, &registers, &blame);
    record->flags |= flags_of(&blame);
    if (blame.addressed && !(record->flags & NT_ACCESS_ADDRESSED)) {
        record->address = blame.address;
        record->flags |= NT_ACCESS_ADDRESSED | (blame.inferred ? NT_ACCESS_ADDRESS_INFERRED : 0) |
                         (blame.base_only ? NT_ACCESS_BASE_ONLY : 0);
    }
    record->size = nt_size_code(blame.size);
    return blame.ip;
}

/** The hardware is right about what it tells. The instruction adds what it does not. */
static void complete_access(struct nt_blamer *blamer, const struct nt_raw_sample *raw,
                            struct nt_sample_record *record)
{
    struct nt_blame blame = {0};
    if (!raw->kernel_ip)
        nt_blamer_blame_fault(blamer, &(struct nt_registers){.ip = raw->ip}, &blame);
    if (record->flags & NT_ACCESS_LOAD ? blame.load : blame.store) {
        record->size = record->size ? record->size : nt_size_code(blame.size);
        if ((record->flags & NT_ACCESS_LOAD) && (blame.then_store || blame.store))
            record->flags |= NT_ACCESS_THEN_STORE;
    }
}

uint64_t nt_access_decode(struct nt_blamer *blamer, const struct nt_raw_sample *raw, uint64_t fs_base,
                          struct nt_sample_record *record)
{
    if (raw->kind != NT_RAW_ACCESS)
        return raw->registers ? decode_interrupt(blamer, raw, fs_base, record) : 0;
    complete_access(blamer, raw, record);
    return raw->ip;
}
