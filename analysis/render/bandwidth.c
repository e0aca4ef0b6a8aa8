#include "render/bandwidth.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/figures.h"
#include "render/json_values.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_LINES = 4
};

static bool is_measured_socket(const struct nt_controller *controller)
{
    return !controller->name && controller->duration > 0;
}

static double per_second(const struct nt_controller *controller, uint64_t bytes)
{
    return (double)bytes * NT_SECOND / (double)controller->duration;
}

static double mean(const struct nt_controller *controller)
{
    return per_second(controller, controller->read + controller->written);
}

/** A short run has no interval that counts for the peak. */
static double peak(const struct nt_controller *controller)
{
    return NT_MAX((double)controller->peak, mean(controller));
}

static const char *host_of(const struct nt_catalog *catalog, const struct nt_controller *controller)
{
    return nt_catalog_text(catalog, catalog->hosts.items[controller->host].name);
}

static void print_socket(const struct nt_catalog *catalog, const struct nt_controller *socket,
                         const char *label, const struct nt_terminal *terminal)
{
    char *text = catalog->hosts.count > 1 ? nt_text_format("%s ", host_of(catalog, socket)) : NULL;
    nt_text_append(&text, "socket %" PRIu32 " %s: %s", socket->socket,
                   nt_catalog_text(catalog, socket->memory),
                   nt_figure_bandwidth(per_second(socket, socket->read)).text);
    if (!socket->undivided)
        nt_text_append(&text, " read, %s written",
                       nt_figure_bandwidth(per_second(socket, socket->written)).text);
    nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, label, "%s, peak %s", text,
                          nt_figure_bandwidth(peak(socket)).text);
    nt_free(text);
}

static int compare_busiest_first(const void *left, const void *right)
{
    return NT_COMPARE(mean(right), mean(left));
}

void nt_print_bandwidth(const struct nt_catalog *catalog, const struct nt_terminal *terminal)
{
    NT_VEC(struct nt_controller) sockets = {0};
    NT_VEC_EACH (controller, &catalog->controllers)
        if (is_measured_socket(controller))
            NT_VEC_APPEND(&sockets, *controller);
    if (sockets.count > MOST_LINES)
        qsort(sockets.items, sockets.count, sizeof *sockets.items, compare_busiest_first);
    if (sockets.count > 0)
        nt_terminal_paragraph(terminal, NT_STYLE_PLAIN, "Traffic",
                              "at the memory controllers, of all programs%s",
                              sockets.count > MOST_LINES ? "; the busiest (JSON has the rest)" : "");
    for (size_t i = 0; i < NT_MIN(sockets.count, MOST_LINES); i++)
        print_socket(catalog, &sockets.items[i], "", terminal);
    NT_VEC_FREE(&sockets);
}

static void add_rates(json_t *object, const struct nt_controller *controller)
{
    const bool known = controller->duration > 0, divided = known && !controller->undivided;
    nt_json_set(object, "seconds", nt_json_seconds((double)controller->duration));
    nt_json_set(object, "read", divided ? json_real(per_second(controller, controller->read)) : json_null());
    nt_json_set(object, "write",
                divided ? json_real(per_second(controller, controller->written)) : json_null());
    nt_json_set(object, "total", known ? json_real(mean(controller)) : json_null());
    nt_json_set(object, "peak", known ? json_real(peak(controller)) : json_null());
}

/** A socket's row comes before those of its controllers, among the rows of its host. */
static json_t *controllers_of(const struct nt_catalog *catalog, const struct nt_controller *socket)
{
    json_t *list = json_array();
    const struct nt_controller *end = catalog->controllers.items + catalog->controllers.count;
    for (const struct nt_controller *row = socket + 1; row < end && row->host == socket->host; row++) {
        if (!row->name || row->socket != socket->socket || row->memory != socket->memory)
            continue;
        json_t *controller = json_pack("{s:o}", "name", nt_json_text(nt_catalog_text(catalog, row->name)));
        add_rates(controller, row);
        json_array_append_new(list, controller);
    }
    return list;
}

json_t *nt_json_bandwidth(const struct nt_catalog *catalog)
{
    json_t *list = json_array();
    NT_VEC_EACH (row, &catalog->controllers) {
        if (row->name)
            continue;
        json_t *socket = json_pack("{s:o, s:o, s:o}", "host", nt_json_text(host_of(catalog, row)), "socket",
                                   nt_json_count(row->socket), "memory",
                                   nt_json_text(nt_catalog_text(catalog, row->memory)));
        add_rates(socket, row);
        nt_json_set(socket, "controllers", controllers_of(catalog, row));
        json_array_append_new(list, socket);
    }
    return list;
}
