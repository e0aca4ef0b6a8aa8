/** What is mapped where in one process: its modules, and its other memory by name. */
#ifndef NT_RESOLVE_MAPPINGS_H
#define NT_RESOLVE_MAPPINGS_H

#include "resolve/ranges.h"
#include "resolve/recorder.h"

enum nt_mapping_kind {
    NT_MAPPING_MODULE, /**< The whole image of a program or library, its zeroed data included. */
    NT_MAPPING_MAIN_STACK,
    NT_MAPPING_ANONYMOUS, /**< Memory from which an allocator may hand out blocks. */
    NT_MAPPING_NAMED,
};

struct nt_mapping {
    uint64_t start;
    uint64_t end;
    enum nt_mapping_kind kind;
    const char *name; /**< A path, or as the kernel names it. */
    bool executable;
    /* The rest is for modules. */
    enum nt_module_kind module_kind;
    uint64_t bias; /**< An address less the bias is the module's own address. */
    uint64_t eh_frame_hdr;
    const char *build_id;
    uint64_t file_size;
    uint64_t modified;
    uint32_t module; /**< The journal's id; 0 until nt_mappings_module() is called. */
};

/** A zeroed set is empty. */
struct nt_mappings {
    struct nt_ranges ranges;
    NT_VEC(struct nt_mapping) list;
    struct nt_interner texts;
};

/** Copies @p mapping and its strings, in place of whatever was at its addresses. */
bool nt_mappings_add(struct nt_mappings *mappings, const struct nt_mapping *mapping);

/** The mapping that holds @p address, or NULL. Valid until the set is next changed. */
struct nt_mapping *nt_mappings_find(const struct nt_mappings *mappings, uint64_t address);

/** The journal's id of the module of @p mapping, which is defined if need be. */
uint32_t nt_mappings_module(struct nt_mapping *mapping, struct nt_recorder *recorder);

/** The code at @p ip. In executable memory that is no module, it is generated code, named by @p perf_map. */
nt_code nt_mappings_code(const struct nt_mappings *mappings, struct nt_recorder *recorder, uint64_t ip,
                         const char *perf_map);

void nt_mappings_free(struct nt_mappings *mappings);

#endif
