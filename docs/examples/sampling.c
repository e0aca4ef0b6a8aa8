/*
 * A small tool on the sampling library: it samples its own thread, and tells how the samples divide between
 * two arrays, and between local and remote memory. The first argument, if any, names the sampler.
 *
 *     cc -O2 sampling.c -I$PREFIX/include -L$PREFIX/lib -Wl,-rpath,$PREFIX/lib -lnumatrace_sampling
 */
#include <inttypes.h>
#include <numatrace_sampling.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct array {
    const char *name;
    size_t length;
    uint32_t *links;
    uint64_t samples;
    uint64_t remote;
};

struct profile {
    struct array arrays[2];
    uint64_t lost;
};

/* Runs on the library's thread. main() reads the counts only after the stop, so they need no lock. */
static void count_batch(const struct numatrace_batch *batch, void *context)
{
    struct profile *profile = context;
    profile->lost += batch->lost;
    for (size_t i = 0; i < batch->count; i++) {
        const struct numatrace_sample *sample = batch->samples[i];
        for (struct array *array = profile->arrays; array < profile->arrays + 2; array++) {
            if (sample->address - (uintptr_t)array->links >= array->length * sizeof *array->links)
                continue;
            array->samples++;
            array->remote +=
                sample->page_node >= 0 && sample->cpu_node >= 0 && sample->page_node != sample->cpu_node;
        }
    }
}

static void fill(struct array *array)
{
    array->links = malloc(array->length * sizeof *array->links);
    if (!array->links)
        abort();
    for (size_t i = 0; i < array->length; i++)
        array->links[i] = (uint32_t)((i * 1664525 + 1013904223) % array->length);
}

static void follow_links(const struct array *array)
{
    const volatile uint32_t *links = array->links;
    for (uint32_t step = 0, at = 0; step < 100000; step++)
        at = links[at];
}

static void work(const struct profile *profile)
{
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 3;) {
        follow_links(&profile->arrays[0]);
        follow_links(&profile->arrays[1]);
    }
}

static void print_bandwidth(struct numatrace_bandwidth *bandwidth)
{
    const struct numatrace_bandwidth_reading *reading;
    if (numatrace_bandwidth_read(bandwidth, &reading, NULL) != NUMATRACE_OK)
        return;
    for (size_t i = 0; i < reading->count; i++) {
        const struct numatrace_traffic *traffic = reading->traffic[i];
        if (!traffic->controller && traffic->total >= 0)
            printf("socket %" PRIu32 " %s: %.2f GB/s\n", traffic->socket, traffic->memory,
                   (double)traffic->total / (double)reading->duration);
    }
}

static int measure(struct profile *profile, const char *sampler_name)
{
    const struct numatrace_sampler_options options = {
        .size = sizeof options, .callback = count_batch, .context = profile, .sampler = sampler_name};
    struct numatrace_sampler *sampler;
    struct numatrace_error error;
    if (numatrace_sampler_start(&options, &sampler, &error) != NUMATRACE_OK ||
        numatrace_sampler_add_thread(sampler, 0, &error) != NUMATRACE_OK) {
        fprintf(stderr, "%s\n", error.message);
        numatrace_sampler_stop(sampler, NULL);
        return EXIT_FAILURE;
    }
    struct numatrace_bandwidth *bandwidth; /* Few machines let ordinary users count it. */
    if (numatrace_bandwidth_start(&bandwidth, &error) != NUMATRACE_OK)
        printf("%s\n", error.message);

    work(profile);

    if (bandwidth)
        print_bandwidth(bandwidth);
    numatrace_bandwidth_stop(bandwidth);
    printf("sampler: %s\n", numatrace_sampler_name(sampler));
    numatrace_sampler_stop(sampler, NULL);
    for (const struct array *array = profile->arrays; array < profile->arrays + 2; array++)
        printf("%s: %" PRIu64 " samples, %" PRIu64 " remote\n", array->name, array->samples, array->remote);
    printf("lost: %" PRIu64 "\n", profile->lost);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    struct profile profile = {
        .arrays = {{.name = "small", .length = 1 << 10}, {.name = "large", .length = 1 << 23}}};
    fill(&profile.arrays[0]);
    fill(&profile.arrays[1]);
    const int status = measure(&profile, argc > 1 ? argv[1] : NULL);
    free(profile.arrays[0].links);
    free(profile.arrays[1].links);
    return status;
}
