/** Reads the options of a sampler, from a program built against any version of the header. */
#ifndef NT_SAMPLING_OPTIONS_H
#define NT_SAMPLING_OPTIONS_H

#include "format/settings.h"
#include "numatrace_sampling.h"

/** Checks @p options, and fills @p settings from them alone: the environment plays no part. */
bool nt_options_read(const struct numatrace_sampler_options *options, struct nt_settings *settings,
                     struct nt_error *error);

#endif
