#include "import/images.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/page.h"
#include "base/text.h"
#include "format/run_directory.h"
#include "symbols/elf_file.h"

#include <inttypes.h>
#include <sys/utsname.h>

#define KERNEL_NAME "[kernel.kallsyms]"
enum {
    LONGEST_KERNEL_LISTING = 256 << 20
};

struct nt_image {
    NT_VEC(GElf_Phdr) segments; /**< Those that are loaded. Empty unless the file is the one that ran. */
    uint64_t file_size;
    uint64_t modified;
};

/** The texts are the recording's, so their addresses tell them apart. */
struct key {
    const char *path;
    const char *build_id;
    uint64_t inode;
};

void nt_images_free(struct nt_images *images)
{
    NT_VEC_EACH (image, &images->list)
        NT_VEC_FREE(&image->segments);
    NT_VEC_FREE(&images->list);
    nt_interner_free(&images->keys);
    nt_free(images->boot_id);
}

static void read_image(const struct nt_images *images, const struct key *key, struct nt_image *image)
{
    struct stat status;
    if (*key->path != '/' || stat(key->path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const bool same_file =
        status.st_ino == key->inode && nt_nanoseconds(status.st_ctim) <= images->recorded_by;
    Elf *elf = *key->build_id || same_file ? nt_elf_open(key->path, &status, NULL) : NULL;
    if (elf && (!*key->build_id || nt_elf_has_build_id(elf, key->build_id))) {
        image->file_size = (uint64_t)status.st_size;
        image->modified = nt_nanoseconds(status.st_mtim);
        GElf_Phdr segment;
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            if (segment.p_type == PT_LOAD)
                NT_VEC_APPEND(&image->segments, segment);
    }
    elf_end(elf);
}

static const struct nt_image *find_image(struct nt_images *images, const struct key *key)
{
    bool added;
    const uint32_t id = nt_interner_add(&images->keys, key, sizeof *key, &added);
    if (added)
        read_image(images, key, NT_VEC_PUSH(&images->list));
    return &images->list.items[id - 1];
}

static const GElf_Phdr *code_segment(const struct nt_image *image, const struct nt_mapped *code)
{
    NT_VEC_EACH (segment, &image->segments)
        if ((segment->p_flags & PF_X) && code->offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < code->offset + (code->end - code->start))
            return segment;
    return NULL;
}

struct nt_mapping nt_images_module(struct nt_images *images, const struct nt_mapped *code,
                                   uint64_t *zeroed_start)
{
    const char *build_id =
        *code->build_id ? code->build_id : nt_recording_build_id(images->recording, code->path);
    struct nt_mapping module = {.start = code->start,
                                .end = code->end,
                                .kind = NT_MAPPING_MODULE,
                                .name = code->path,
                                .module_kind = *code->path == '[' ? NT_MODULE_VDSO : NT_MODULE_ELF,
                                .bias = code->start - (*code->path == '[' ? 0 : code->offset),
                                .build_id = build_id};
    *zeroed_start = module.end;
    const struct nt_image *image = find_image(images, &(struct key){code->path, build_id, code->inode});
    const GElf_Phdr *segment = code_segment(image, code);
    if (!segment)
        return module;
    const GElf_Phdr *first = image->segments.items, *last = first + image->segments.count - 1;
    module.bias -= segment->p_vaddr - segment->p_offset;
    module.start = module.bias + nt_page_start(first->p_vaddr);
    module.end = module.bias + last->p_vaddr + last->p_memsz;
    module.file_size = image->file_size;
    module.modified = image->modified;
    *zeroed_start = module.bias + nt_page_start(last->p_vaddr + last->p_filesz);
    return module;
}

void nt_images_add_kernel(struct nt_images *images, const struct nt_mapped *mapping)
{
    if (nt_text_starts_with(mapping->path, KERNEL_NAME)) {
        images->kernel_mark = mapping->path + strlen(KERNEL_NAME);
        images->kernel_mark_address = mapping->offset;
    }
}

/** Where the kernel lies is chosen anew at each boot, or else is the same for the same release. */
static bool is_running_kernel(const struct nt_images *images)
{
    struct utsname host;
    if (!images->kernel_mark_address || !nt_recording_is_local(images->recording) || uname(&host) != 0 ||
        strcmp(host.release, images->recording->kernel_release) != 0)
        return false;
    char *listing = nt_file_read("/proc/kallsyms", LONGEST_KERNEL_LISTING, NULL);
    char *line = nt_text_format("%016" PRIx64 " T %s\n", images->kernel_mark_address, images->kernel_mark);
    const bool same = listing && strstr(listing, line);
    nt_free(line);
    nt_free(listing);
    return same;
}

struct nt_mapping nt_images_kernel(struct nt_images *images)
{
    if (!images->boot_id) {
        char own[NT_BOOT_ID_SIZE];
        images->boot_id = nt_text_copy(is_running_kernel(images) && nt_boot_id(own) ? own : "");
    }
    return (struct nt_mapping){.end = UINT64_MAX,
                               .kind = NT_MAPPING_MODULE,
                               .name = "[kernel]",
                               .module_kind = NT_MODULE_KERNEL,
                               .build_id = images->boot_id};
}
