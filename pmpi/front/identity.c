#include "front/identity.h"

#include "base/text.h"
#include "front/lookup.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#define CONSEQUENCE "MPI calls are not traced, but sampling goes on"

/** An ABI is told by a symbol that its mpi.h refers to, so that every library of that ABI must export it. */
static const struct abi {
    const char *name;
    const char *symbol;
} abis[] = {
    {"openmpi", "ompi_mpi_comm_world"},
    {"mpich", "MPIR_Dup_fn"},
};

static const struct nt_mpi_runtime runtime = {
#define INITIALIZER(member, function) .member = (function),
    NT_RUNTIME_FUNCTIONS(INITIALIZER)};

static const struct abi *abi_of(void *library)
{
    for (size_t i = 0; library && i < NT_COUNT_OF(abis); i++) {
        if (nt_lookup_symbol(library, abis[i].symbol))
            return &abis[i];
    }
    return NULL;
}

/** Replaces the description by the first line of the library's own, which takes no handle to ask for. */
static void describe(struct nt_mpi_identity *identity, void *library)
{
    enum {
        LONGEST_VERSION = 1 << 16 /* MPICH's limit is 8 KiB, Open MPI's 256 bytes. */
    };
    int (*get_version)(char *, int *) = nt_lookup_symbol(library, "PMPI_Get_library_version");
    char *text = get_version ? nt_alloc(LONGEST_VERSION, 1) : NULL;
    int length = 0;
    if (text && get_version(text, &length) == 0 && text[0]) {
        size_t used = 0;
        for (const char *c = text; *c && *c != '\n' && used + 1 < sizeof identity->description; c++)
            identity->description[used++] = (char)(*c == '\t' ? ' ' : *c);
        identity->description[used] = '\0';
    }
    nt_free(text);
}

static const struct nt_mpi_module *open_module(const char *path, void *library, const char *description)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        nt_event_warn("no module for \"%s\" (%s); " CONSEQUENCE ". To trace them, build numatrace with "
                      "-DNUMATRACE_MPI_COMPILERS=<the mpicc of this MPI>",
                      description, dlerror());
        return NULL;
    }
    const struct nt_mpi_module *module = nt_lookup_symbol(handle, "numatrace_mpi_module");
    if (!module || module->version != NT_MPI_MODULE_VERSION) {
        nt_event_warn("%s is not of this version of numatrace; " CONSEQUENCE ". Install numatrace anew",
                      path);
        return NULL;
    }
    const struct nt_mpi_symbols symbols = {nt_lookup_symbol, nt_lookup_variable, library};
    const char *missing = module->bind(&runtime, &symbols);
    if (missing) {
        nt_event_warn("\"%s\" lacks %s, and MPI 3 or later is needed; " CONSEQUENCE, description, missing);
        return NULL;
    }
    return module;
}

static const struct nt_mpi_module *load_module(const struct abi *abi, void *library, const char *description)
{
    const char *directory = nt_event_library_directory();
    char *path = directory ? nt_text_format("%s/numatrace/mpi-%s.so", directory, abi->name) : NULL;
    if (!path) {
        nt_event_warn("cannot tell where libnumatrace.so and its MPI modules are; " CONSEQUENCE);
        return NULL;
    }
    const struct nt_mpi_module *module = open_module(path, library, description);
    nt_free(path);
    return module;
}

struct nt_mpi_identity nt_mpi_identify(const void *init)
{
    const int program_errno = errno;
    struct nt_mpi_identity identity = {0};
    Dl_info file;
    snprintf(identity.description, sizeof identity.description, "%s",
             dladdr(init, &file) ? file.dli_fname : "no file");
    void *library = nt_lookup_handle_at(init);
    const struct abi *abi = abi_of(library);
    if (abi) {
        describe(&identity, library);
        identity.module = load_module(abi, library, identity.description);
    } else {
        nt_event_warn("unknown MPI (%s): it has the ABI of neither Open MPI nor MPICH; " CONSEQUENCE,
                      identity.description);
    }
    errno = program_errno;
    return identity;
}
