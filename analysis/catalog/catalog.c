#include "catalog/catalog.h"

#include "base/text.h"
#include "catalog/schema.h"
#include "format/subset.h"
#include "machine/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void nt_catalog_init(struct nt_catalog *catalog)
{
    *catalog = (struct nt_catalog){0};
    NT_VEC_PUSH(&catalog->modules);
    NT_VEC_PUSH(&catalog->places);
    NT_VEC_PUSH(&catalog->frames);
    NT_VEC_PUSH(&catalog->regions);
    NT_VEC_PUSH(&catalog->contexts);
    NT_VEC_PUSH(&catalog->objects);
}

void nt_catalog_deinit(struct nt_catalog *catalog)
{
    nt_interner_free(&catalog->strings);
    nt_tables_free(nt_catalog_tables, catalog);
}

nt_string nt_catalog_intern(struct nt_catalog *catalog, const char *text)
{
    if (!text)
        return 0;
    char *valid = nt_text_to_utf8(text);
    const nt_string string = nt_interner_add_text(&catalog->strings, valid);
    nt_free(valid);
    return string;
}

void nt_catalog_note(struct nt_catalog *catalog, const char *format, ...)
{
    struct nt_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.message, sizeof note.message, format, arguments);
    va_end(arguments);
    const nt_string text = nt_catalog_intern(catalog, note.message);
    NT_VEC_EACH (known, &catalog->notes)
        if (known->text == text)
            return;
    NT_VEC_PUSH(&catalog->notes)->text = text;
}

bool nt_catalog_expects_rank(const struct nt_catalog *catalog, uint32_t rank)
{
    const struct nt_run *run = &catalog->run;
    return rank < run->world_size && !run->chosen_hosts &&
           (!run->chosen_ranks || nt_rank_list_has(nt_catalog_text(catalog, run->chosen_ranks), rank));
}

struct nt_machine *nt_catalog_machine(const struct nt_catalog *catalog, const struct nt_host *host)
{
    NT_VEC(uint16_t) nodes = {0};
    for (const char *word = nt_catalog_text(catalog, host->cpu_nodes); *word; word += strspn(word, " ")) {
        char *end;
        const unsigned long node = strtoul(word, &end, 10);
        *NT_VEC_PUSH(&nodes) = end > word && node < NT_NO_NODE ? (uint16_t)node : NT_NO_NODE;
        word += strcspn(word, " ");
    }
    struct nt_machine *machine =
        nt_machine_create(nt_catalog_text(catalog, host->topology), nodes.items, nodes.count, NULL);
    if (!machine)
        machine = nt_machine_create("", nodes.items, nodes.count, NULL);
    NT_VEC_FREE(&nodes);
    return machine;
}

const struct nt_controller *nt_catalog_curve(const struct nt_catalog *catalog, uint32_t curve)
{
    NT_VEC_EACH (controller, &catalog->controllers)
        if (controller->curve == curve)
            return controller;
    return NULL;
}

char *nt_controller_title(const struct nt_catalog *catalog, const struct nt_controller *controller,
                          uint8_t direction)
{
    const char *name = nt_catalog_text(catalog, controller->name);
    const char *flow = direction == 0 ? "read " : "write ";
    return nt_text_format("%s %sbandwidth, socket %u%s%s", nt_catalog_text(catalog, controller->memory),
                          controller->undivided ? "" : flow, controller->socket, *name ? ", " : "", name);
}
