/* Reads back what definitions.c wrote beyond the catalog, as far as events refer to it. */
#include "archive/events.h"
#include "archive/opened.h"
#include "format/run_directory.h"

struct group {
    enum nt_communicator_kind kind;
    uint32_t members;
};

/* Definitions of each kind come in the order of their ids, and before their first use. */
struct gatherer {
    struct nt_archive *archive;
    struct nt_interner texts;
    nt_id_map strings; /**< To `texts`. */
    NT_VEC(struct group) groups;
};

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef id, const char *text)
{
    struct gatherer *gatherer = context;
    const bool in_catalog = id <= gatherer->archive->anchor.catalog_strings;
    NT_VEC_APPEND(&gatherer->strings, in_catalog ? 0 : nt_interner_add_text(&gatherer->texts, text));
    return OTF2_CALLBACK_SUCCESS;
}

static nt_string name_of(const struct gatherer *gatherer, OTF2_StringRef id)
{
    const uint32_t text = id < gatherer->strings.count ? gatherer->strings.items[id] : 0;
    return nt_catalog_intern(&gatherer->archive->catalog, nt_interner_get(&gatherer->texts, text));
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members)
{
    (void)id, (void)name, (void)flags;
    struct gatherer *gatherer = context;
    struct nt_communication *communication = &gatherer->archive->communication;
    struct group group = {.kind = NT_COMMUNICATOR_SELF};
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && paradigm == OTF2_PARADIGM_MPI)
        communication->has_outsiders = count > communication->ranks;
    if (type == OTF2_GROUP_TYPE_COMM_GROUP) {
        uint32_t *narrow = nt_alloc(count, sizeof *narrow);
        for (size_t i = 0; i < count; i++)
            narrow[i] = (uint32_t)members[i];
        group.kind = paradigm == OTF2_PARADIGM_MPI ? NT_COMMUNICATOR_RANKS : NT_COMMUNICATOR_TEAM;
        group.members = nt_interner_add(&communication->member_lists, narrow, count * sizeof *narrow, NULL);
        nt_free(narrow);
    }
    NT_VEC_APPEND(&gatherer->groups, group);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    const struct gatherer *gatherer = context;
    if (group >= gatherer->groups.count)
        return OTF2_CALLBACK_INTERRUPT;
    NT_VEC_APPEND(&gatherer->archive->communication.communicators,
                  (struct nt_communicator){.kind = gatherer->groups.items[group].kind,
                                           .name = name_of(gatherer, name),
                                           .parent = parent < id ? parent + 1 : 0,
                                           .members = gatherer->groups.items[group].members});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_window(void *context, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
    (void)id, (void)flags;
    const struct gatherer *gatherer = context;
    struct nt_communication *communication = &gatherer->archive->communication;
    if (communicator >= communication->communicators.count)
        return OTF2_CALLBACK_INTERRUPT;
    NT_VEC_APPEND(&communication->windows, (struct nt_window){name_of(gatherer, name), communicator});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_calling_context(void *context, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                            OTF2_SourceCodeLocationRef line, OTF2_CallingContextRef parent)
{
    (void)id, (void)line, (void)parent;
    NT_VEC_APPEND(&((struct gatherer *)context)->archive->context_regions, region);
    return OTF2_CALLBACK_SUCCESS;
}

const struct nt_communication *nt_archive_communication(struct nt_archive *archive, struct nt_error *error)
{
    if (archive->has_communication)
        return &archive->communication;
    nt_communication_free(&archive->communication);
    archive->context_regions.count = 0;
    archive->communication = (struct nt_communication){.ranks = NT_MAX(archive->catalog.run.world_size, 1),
                                                       .teams_complete = archive->anchor.teams_complete};
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, on_window);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_calling_context);
    struct gatherer gatherer = {.archive = archive};
    archive->has_communication = nt_archive_read_definitions(archive, callbacks, &gatherer);
    nt_interner_free(&gatherer.texts);
    NT_VEC_FREE(&gatherer.strings);
    NT_VEC_FREE(&gatherer.groups);
    if (!archive->has_communication)
        nt_error_set(error, NT_ARCHIVE_NAME ".def in %s is missing, cut or changed", archive->directory);
    return archive->has_communication ? &archive->communication : NULL;
}

const uint32_t *nt_communication_members(const struct nt_communication *communication, uint32_t list,
                                         size_t *count)
{
    const struct nt_interner *lists = &communication->member_lists;
    *count = list ? lists->keys.items[list - 1].size / sizeof(uint32_t) : 0;
    return nt_interner_get(lists, list);
}

void nt_communication_free(struct nt_communication *communication)
{
    nt_interner_free(&communication->member_lists);
    NT_VEC_FREE(&communication->communicators);
    NT_VEC_FREE(&communication->windows);
}
