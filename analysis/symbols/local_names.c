#include "symbols/local_names.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <dwarf.h>

/* These bound the work on damaged files. */
enum {
    MOST_REFERENCES = 8,
    DEEPEST_NESTING = 64
};

/* The entry that lies within the class, from that of a copy or a definition. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    Dwarf_Die next;
    for (int i = 0; i < MOST_REFERENCES; i++) {
        if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) && !dwarf_attr(&die, DW_AT_specification, &link))
            break;
        if (!dwarf_formref_die(&link, &next))
            break;
        die = next;
    }
    return die;
}

/* DWARF has no links to parents. But entries lie in order, each before all that it holds. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target)
{
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && next.addr > scope->addr && next.addr <= target->addr)
        *scope = next;
    return scope->addr <= target->addr;
}

static void append_function(char **path, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *plain = dwarf_diename(function);
    if (symbol) {
        char *whole = nt_demangle(symbol, false);
        nt_free(*path);
        *path = nt_text_format("%s::", whole);
        nt_free(whole);
    } else if (plain) {
        nt_text_append(path, "%s::", plain);
    }
}

static void append_scope(char **path, Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    int line = 0;
    switch (dwarf_tag(scope)) {
    case DW_TAG_subprogram:
        append_function(path, scope);
        break;
    case DW_TAG_namespace:
        nt_text_append(path, "%s::", name ? name : "(anonymous namespace)");
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        if (name && *name != '<' && *name != '.')
            nt_text_append(path, "%s::", name);
        else if (dwarf_decl_line(scope, &line) == 0)
            nt_text_append(path, "{lambda:%d}::", line);
        else
            nt_text_append(path, "{lambda}::");
        break;
    default:
        break;
    }
}

static char *qualified_name(Dwarf_Die *method)
{
    char *path = NULL;
    Dwarf_Die scope;
    bool found = dwarf_diecu(method, &scope, NULL, NULL);
    for (int depth = 0; found && depth < DEEPEST_NESTING; depth++) {
        found = step_towards(&scope, method);
        if (!found || scope.addr == method->addr)
            break;
        append_scope(&path, &scope);
    }
    nt_text_append(&path, "%s", dwarf_diename(method));
    return path;
}

const char *nt_local_method_name(struct nt_local_names *names, Dwarf_Die *function)
{
    if (!dwarf_hasattr_integrate(function, DW_AT_object_pointer))
        return NULL;
    Dwarf_Die method = declaration_of(*function);
    if (!dwarf_diename(&method))
        return NULL;
    uint64_t *id = nt_map_insert(&names->ids, (uintptr_t)method.addr);
    if (!*id) {
        char *name = qualified_name(&method);
        *id = nt_interner_add_text(&names->names, name);
        nt_free(name);
    }
    return nt_interner_get(&names->names, (uint32_t)*id);
}

void nt_local_names_free(struct nt_local_names *names)
{
    nt_map_free(&names->ids);
    nt_interner_free(&names->names);
}
