#include "archive/otf2_support.h"

#include "base/text.h"
#include "format/run_directory.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_PIECE = 60000
};

static _Thread_local const char *complaint;

char *nt_location_path(const char *directory, OTF2_LocationRef location, const char *suffix)
{
    return nt_text_format("%s/" NT_ARCHIVE_NAME "/%" PRIu64 ".%s", directory, location, suffix);
}

static OTF2_ErrorCode keep_complaint(void *unused, const char *file, uint64_t line, const char *function,
                                     OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)unused, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (!complaint && code > OTF2_SUCCESS)
        complaint = OTF2_Error_GetDescription(code);
    return code;
}

void nt_otf2_watch(void)
{
    complaint = NULL;
    OTF2_Error_RegisterCallback(keep_complaint, NULL);
}

const char *nt_otf2_complaint(void)
{
    return complaint;
}

static OTF2_FlushType always_flush(void *unused, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool final)
{
    (void)unused, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes OTF2 flush the first. */
static void *allocate_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                            uint64_t size)
{
    (void)unused, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = nt_resize(NULL, size, 1));
}

static void free_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location, void **chunk, bool final)
{
    (void)unused, (void)type, (void)location, (void) final;
    nt_free(*chunk);
    *chunk = NULL;
}

OTF2_Archive *nt_otf2_create(const char *directory, uint64_t definition_chunk_size)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {.otf2_allocate = allocate_chunk, .otf2_free_all = free_chunk};
    nt_otf2_watch();
    OTF2_Archive *archive =
        OTF2_Archive_Open(directory, NT_ARCHIVE_NAME, OTF2_FILEMODE_WRITE, NT_EVENT_CHUNK_SIZE,
                          definition_chunk_size, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (archive) {
        OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
        OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    } else if (!complaint) {
        complaint = "OTF2 refused to create an archive";
    }
    return complaint ? NULL : archive;
}

char *nt_otf2_next_piece(const struct nt_table_text *text, size_t *done)
{
    const char *start = text->bytes.items + *done;
    const size_t left = text->bytes.count - *done;
    size_t length = NT_MIN(left, (size_t)LONGEST_PIECE);
    while (length < left && (start[length] & 0xc0) == 0x80) /* Within a character. */
        length--;
    *done += length;
    return memcpy(nt_alloc(length + 1, 1), start, length);
}

void nt_otf2_join_piece(struct nt_table_text *text, const char *piece)
{
    const size_t length = strlen(piece);
    if (length > 0)
        memcpy(NT_VEC_EXTEND(&text->bytes, length), piece, length);
}
