#include "support/process_image.h"

#include <link.h>
#include <stdbool.h>
#include <sys/uio.h>

struct lookup {
    uint64_t ip;
    uint64_t header;
};

static size_t read_process(void *context, uint64_t address, void *out, size_t size)
{
    const struct iovec local = {out, size}, remote = {(void *)address, size};
    const ssize_t got = process_vm_readv((pid_t)(intptr_t)context, &local, 1, &remote, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct lookup *lookup = data;
    uint64_t header = 0;
    bool holds_ip = false;
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        const uint64_t start = module->dlpi_addr + segment->p_vaddr;
        holds_ip |= segment->p_type == PT_LOAD && lookup->ip - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            header = start;
    }
    lookup->header = holds_ip ? header : 0;
    return holds_ip;
}

static uint64_t find_header(void *context, uint64_t ip)
{
    (void)context;
    struct lookup lookup = {.ip = ip};
    dl_iterate_phdr(search_module, &lookup);
    return lookup.header;
}

struct nt_process_image nt_test_image_of(pid_t process)
{
    return (struct nt_process_image){read_process, find_header, (void *)(intptr_t)process};
}
