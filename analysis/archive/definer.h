/** What the files that write global definitions share. Private to them. */
#ifndef NT_ARCHIVE_DEFINER_H
#define NT_ARCHIVE_DEFINER_H

#include "archive/call_tree.h"
#include "archive/otf2_support.h"
#include "archive/writer.h"

enum {
    NT_EMPTY_STRING = 0
};

struct nt_definer {
    OTF2_GlobalDefWriter *writer;
    const struct nt_catalog *catalog;
    const struct nt_communication *communication;
    uint32_t catalog_strings;
    struct nt_interner strings; /**< Those that follow the catalog's. */
    nt_id_map stand_ins;
    uint32_t tree_nodes;
    uint32_t groups;
    struct nt_map list_groups; /**< From a paradigm and a member list to its group + 1. */
};

#define NT_DEFINE(definer, definition, ...) \
    (nt_otf2_complaint() ? (void)0          \
                         : (void)OTF2_GlobalDefWriter_Write##definition((definer)->writer, __VA_ARGS__))

/** The string of @p text, which is defined at its first use. */
OTF2_StringRef nt_define_string(struct nt_definer *definer, const char *text);

/** The regions of its functions, which follow those of the catalog. */
void nt_define_functions(struct nt_definer *definer, const struct nt_call_tree *tree);

/** Its source locations, calling contexts and interrupt generators. */
void nt_define_call_tree(struct nt_definer *definer, const struct nt_call_tree *tree);

#endif
