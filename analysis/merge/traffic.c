#include "merge/traffic.h"

#include "base/clock.h"

#include <string.h>

/* The counters are read one after another, so the rate of a shorter interval means little. */
#define SHORTEST_INTERVAL (20 * NT_MILLISECOND)

struct nt_traffic_point {
    uint64_t time;
    uint32_t controller;
    uint8_t directions;
    double rates[2];
};

static bool find_traffic(const struct nt_record *record, size_t controller, struct nt_traffic *traffic)
{
    memcpy(traffic, (const char *)record->tail + controller * sizeof *traffic, sizeof *traffic);
    return traffic->read != NT_TRAFFIC_UNKNOWN;
}

static double per_second(const struct nt_record *record, uint64_t bytes)
{
    return (double)bytes * NT_SECOND / (double)record->traffic.duration;
}

void nt_traffic_add(struct nt_catalog *catalog, const struct nt_record *record)
{
    struct nt_traffic traffic;
    for (size_t i = 0; i < NT_MIN(catalog->controllers.count, record->traffic.count); i++) {
        if (!find_traffic(record, i, &traffic))
            continue;
        struct nt_controller *controller = &catalog->controllers.items[i];
        controller->read += traffic.read;
        controller->written += traffic.written;
        controller->duration += record->traffic.duration;
        if (record->traffic.duration >= SHORTEST_INTERVAL) {
            const double rate = NT_MIN(per_second(record, traffic.read + traffic.written), 0x1p62);
            controller->peak = NT_MAX(controller->peak, (uint64_t)rate);
        }
    }
}

void nt_traffic_points_add(struct nt_traffic_points *points, const struct nt_catalog *catalog,
                           const struct nt_record *record)
{
    if (record->traffic.duration < SHORTEST_INTERVAL)
        return;
    struct nt_traffic traffic;
    for (uint32_t i = 0; i < NT_MIN(catalog->controllers.count, record->traffic.count); i++)
        if (find_traffic(record, i, &traffic))
            *NT_VEC_PUSH(&points->list) = (struct nt_traffic_point){
                .time = record->traffic.time,
                .controller = i,
                .directions = nt_controller_directions(&catalog->controllers.items[i]),
                .rates = {per_second(record, traffic.read), per_second(record, traffic.written)}};
}

void nt_traffic_points_draw(struct nt_traffic_points *points, struct nt_timeline *timeline, uint64_t until)
{
    for (; points->drawn < points->list.count; points->drawn++) {
        const struct nt_traffic_point *point = &points->list.items[points->drawn];
        if (point->time > until)
            return;
        nt_timeline_bandwidth(timeline, point->time, point->controller, point->rates, point->directions);
    }
    points->list.count = points->drawn = 0;
}
