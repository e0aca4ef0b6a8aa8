#include "archive/definer.h"
#include "base/text.h"

static OTF2_StringRef function_name(struct nt_definer *definer, const struct nt_call_function *function,
                                    const char *module)
{
    if (function->name)
        return nt_define_string(definer, nt_catalog_text(definer->catalog, function->name));
    char *name = nt_text_format("[unknown%s%s]", *module ? " in " : "", nt_path_base(module));
    const OTF2_StringRef id = nt_define_string(definer, name);
    nt_free(name);
    return id;
}

void nt_define_functions(struct nt_definer *definer, const struct nt_call_tree *tree)
{
    const struct nt_catalog *catalog = definer->catalog;
    OTF2_RegionRef region = (uint32_t)catalog->regions.count - 1;
    for (uint32_t id = 1; id <= tree->functions.keys.count; id++, region++) {
        const struct nt_call_function *function = nt_interner_get(&tree->functions, id);
        const char *module = nt_catalog_text(catalog, catalog->modules.items[function->module].path);
        const OTF2_StringRef name = function_name(definer, function, module);
        const OTF2_StringRef description = nt_define_string(definer, module);
        const OTF2_StringRef file = nt_define_string(definer, nt_catalog_text(catalog, function->file));
        NT_DEFINE(definer, Region, region, name, name, description, OTF2_REGION_ROLE_FUNCTION,
                  OTF2_PARADIGM_SAMPLING, OTF2_REGION_FLAG_NONE, file, 0, 0);
    }
}

/** Its period is the mean weight of its samples, since thinning and the kernel change it during a run. */
static void define_sampler(struct nt_definer *definer, uint32_t id, const struct nt_call_sampler *sampler)
{
    const bool timed = sampler->unit == NT_UNIT_NANOSECONDS;
    const double period = sampler->samples ? sampler->weight / (double)sampler->samples : 1;
    NT_DEFINE(definer, InterruptGenerator, id,
              nt_define_string(definer, nt_catalog_text(definer->catalog, sampler->name)),
              timed ? OTF2_INTERRUPT_GENERATOR_MODE_TIME : OTF2_INTERRUPT_GENERATOR_MODE_COUNT,
              OTF2_BASE_DECIMAL, timed ? -9 : 0, (uint64_t)NT_MIN(period, 0x1p63));
}

void nt_define_call_tree(struct nt_definer *definer, const struct nt_call_tree *tree)
{
    for (uint32_t id = 1; id <= tree->lines.keys.count; id++) {
        const struct nt_call_line *line = nt_interner_get(&tree->lines, id);
        NT_DEFINE(definer, SourceCodeLocation, id - 1,
                  nt_define_string(definer, nt_catalog_text(definer->catalog, line->file)), line->number);
    }
    for (uint32_t id = 1; id <= tree->nodes.keys.count; id++) {
        const struct nt_call_node *node = nt_call_tree_node(tree, id);
        NT_DEFINE(definer, CallingContext, id - 1, node->region - 1,
                  node->line ? node->line - 1 : OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                  node->parent ? node->parent - 1 : OTF2_UNDEFINED_CALLING_CONTEXT);
    }
    for (uint32_t id = 0; id < tree->samplers.count; id++)
        define_sampler(definer, id, &tree->samplers.items[id]);
}
