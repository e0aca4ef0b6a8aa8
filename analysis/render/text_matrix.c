/* The matrix of CPU nodes by memory nodes. */
#include "base/text.h"
#include "query/figures.h"
#include "render/text_parts.h"

#include <string.h>

struct matrix {
    struct nt_histogram cpu_nodes;
    struct nt_histogram memory_nodes;
    struct nt_map cells; /**< The position of each row of the table. */
};

static uint64_t cell_key(uint64_t cpu_node, uint64_t memory_node)
{
    return cpu_node << 32 | memory_node;
}

static void collect(struct matrix *matrix, const struct nt_dataset *dataset, const struct nt_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct nt_row *row = &table->rows.items[i];
        nt_histogram_add(&matrix->cpu_nodes, row->keys[0], row->measure.weight);
        nt_histogram_add(&matrix->memory_nodes, row->keys[1], row->measure.weight);
        *nt_map_insert(&matrix->cells, cell_key(row->keys[0], row->keys[1])) = i;
    }
    /* The memory next to working CPUs is shown even if unused: that is how serial placement looks. */
    NT_VEC_EACH (bin, &matrix->cpu_nodes.bins) {
        const struct nt_node *node = nt_dataset_node(dataset, bin->key);
        if (node && node->has_memory)
            nt_histogram_add(&matrix->memory_nodes, bin->key, 0);
    }
}

static char *column_title(const struct nt_result *result, uint64_t number)
{
    const struct nt_node *node = nt_dataset_node(result->dataset, number);
    char *title = nt_key_name(&result->labels, NT_VIEW_NODE, number, 0);
    if (node && strcmp(node->memory, "DRAM") != 0 && strcmp(node->memory, "unknown") != 0)
        nt_text_append(&title, " %s", node->memory);
    return title;
}

static void put_row(struct nt_grid *grid, const struct matrix *matrix, const struct nt_result *result,
                    const struct nt_table *table, uint64_t cpu_node)
{
    char *name = nt_key_name(&result->labels, NT_VIEW_CPU_NODE, cpu_node, 0);
    nt_grid_cell(grid, (struct nt_column){"CPU \\ memory", NT_NEED_ALWAYS, false}, "%s", name);
    nt_free(name);
    NT_VEC_EACH (bin, &matrix->memory_nodes.bins) {
        const uint64_t *position = nt_map_find(&matrix->cells, cell_key(cpu_node, bin->key));
        const struct nt_row *row = position ? &table->rows.items[*position] : NULL;
        char *title = column_title(result, bin->key);
        nt_grid_cell(grid, (struct nt_column){title, NT_NEED_ALWAYS, false}, "%s",
                     row ? nt_figure_percent(nt_row_share(table, row)).text : "-");
        nt_free(title);
        if (row && nt_is_much_remote(nt_fraction(row->measure.locality[NT_LOCALITY_REMOTE],
                                                 nt_histogram_amount(&matrix->cpu_nodes, cpu_node))))
            nt_grid_alert(grid);
    }
    nt_grid_end_row(grid);
}

void nt_print_matrix(const struct nt_result *result, const struct nt_table *table,
                     const struct nt_terminal *terminal)
{
    struct matrix matrix = {0};
    struct nt_grid grid = {0};
    collect(&matrix, result->dataset, table);
    NT_VEC_EACH (bin, &matrix.cpu_nodes.bins)
        put_row(&grid, &matrix, result, table, bin->key);
    if (!nt_grid_flush(&grid, terminal))
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, NULL,
                              "More nodes than fit here: see --by cpu-node,node.");
    nt_histogram_free(&matrix.cpu_nodes);
    nt_histogram_free(&matrix.memory_nodes);
    nt_map_free(&matrix.cells);
}
