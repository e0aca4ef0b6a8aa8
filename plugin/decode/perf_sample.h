/** The fields of a PERF_RECORD_SAMPLE. */
#ifndef NT_DECODE_PERF_SAMPLE_H
#define NT_DECODE_PERF_SAMPLE_H

#include "decode/process_image.h"

#include <linux/perf_event.h>
#include <stdbool.h>

/* Bits that the headers of older systems lack. */
#define NT_PERF_SAMPLE_PHYS_ADDR (UINT64_C(1) << 19)
#define NT_PERF_SAMPLE_CGROUP (UINT64_C(1) << 21)
#define NT_PERF_SAMPLE_DATA_PAGE_SIZE (UINT64_C(1) << 22)
#define NT_PERF_SAMPLE_WEIGHT_STRUCT (UINT64_C(1) << 24)
#define NT_PERF_FORMAT_LOST (UINT64_C(1) << 4)

/** For sample_regs_user on x86-64: the general registers, ip and flags. */
#define NT_PERF_REGISTERS UINT64_C(0xff03ff)

/** What the event did not ask for is zero. Pointers lead into the record. */
struct nt_perf_sample {
    uint64_t id;
    uint64_t ip;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint64_t address;
    uint32_t cpu;
    uint64_t period;
    uint64_t count; /**< The event's counter; of a group, its leader's. */
    uint64_t lost;  /**< Likewise, the kernel's count of its lost records. */
    const void *callchain;
    uint64_t callchain_length;
    const void *raw;
    uint32_t raw_size;
    bool has_registers;
    struct nt_registers registers; /**< Read as x86-64's. */
    struct nt_stack_copy stack;
    uint64_t weight;
    uint64_t data_source;
    uint64_t physical_address;
    uint64_t data_page_size;
};

/** Parses the @p size bytes after the record's header, however aligned. False if they are too few. */
bool nt_perf_sample_parse(const struct perf_event_attr *attr, const void *body, size_t size,
                          struct nt_perf_sample *sample);

#endif
