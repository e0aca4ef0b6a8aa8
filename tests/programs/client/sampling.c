#include <numatrace_sampling.h>
#include <stdio.h>

static void ignore(const struct numatrace_batch *batch, void *context)
{
    (void)batch, (void)context;
}

int main(void)
{
    const struct numatrace_sampler_options options = {
        .size = sizeof options, .callback = ignore, .sampler = "signal"};
    struct numatrace_sampler *sampler;
    if (numatrace_sampler_start(&options, &sampler, NULL) != NUMATRACE_OK)
        return 1;
    puts(numatrace_sampler_name(sampler));
    return numatrace_sampler_stop(sampler, NULL);
}
