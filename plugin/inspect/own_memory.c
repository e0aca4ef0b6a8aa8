#include "inspect/own_memory.h"

#include "base/compiler.h"
#include "base/page.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_SEGMENTS = 64,
    LONGEST_NOTES = 1024,
};

size_t nt_own_memory_read(uint64_t address, void *out, size_t size)
{
    static _Atomic bool refused;
    ssize_t got = -1;
    if (!refused) {
        /* By our own thread's id: the main thread may have ended. */
        got = process_vm_readv((pid_t)syscall(SYS_gettid), &(struct iovec){out, size}, 1,
                               &(struct iovec){(void *)address, size}, 1, 0);
        refused = got < 0 && (errno == EPERM || errno == ENOSYS);
    }
    const int memory = refused ? open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC) : -1;
    if (memory >= 0) {
        got = pread(memory, out, size, (off_t)address);
        close(memory);
    }
    return got > 0 ? (size_t)got : 0;
}

static void find_build_id(const Elf64_Phdr *segment, uint64_t bias, char text[NT_BUILD_ID_TEXT_SIZE])
{
    unsigned char notes[LONGEST_NOTES];
    const size_t size =
        nt_own_memory_read(bias + segment->p_vaddr, notes, NT_MIN(segment->p_memsz, sizeof notes));
    const size_t padding = segment->p_align == 8 ? 7 : 3;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const size_t name = at + sizeof note, contents = (name + note.n_namesz + padding) & ~padding;
        if (contents + note.n_descsz > size)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + name, "GNU", sizeof "GNU") == 0 && note.n_descsz <= NT_BUILD_ID_TEXT_SIZE / 2)
            for (size_t i = 0; i < note.n_descsz; i++)
                snprintf(text + 2 * i, 3, "%02x", notes[contents + i]);
        at = (contents + note.n_descsz + padding) & ~padding;
    }
}

bool nt_own_memory_describe_image(struct nt_mapping *module, char build_id[NT_BUILD_ID_TEXT_SIZE])
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (nt_own_memory_read(module->start, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segments)
        return false;
    const size_t wanted = NT_MIN(header.e_phnum, (size_t)MOST_SEGMENTS) * sizeof *segments;
    const size_t count =
        nt_own_memory_read(module->start + header.e_phoff, segments, wanted) / sizeof *segments;
    const Elf64_Phdr *first = segments;
    while (first < segments + count && first->p_type != PT_LOAD)
        first++;
    if (first == segments + count)
        return false;
    module->bias = module->start - nt_page_start(first->p_vaddr);
    *build_id = '\0';
    module->build_id = build_id;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type == PT_LOAD)
            module->end = NT_MAX(module->end, module->bias + segment->p_vaddr + segment->p_memsz);
        else if (segment->p_type == PT_GNU_EH_FRAME)
            module->eh_frame_hdr = module->bias + segment->p_vaddr;
        else if (segment->p_type == PT_NOTE)
            find_build_id(segment, module->bias, build_id);
    }
    return true;
}
