/** Samples as OTF2 metrics. Private to this folder. */
#ifndef NT_ARCHIVE_SAMPLE_METRIC_H
#define NT_ARCHIVE_SAMPLE_METRIC_H

#include "format/records.h"

#include <otf2/otf2.h>
#include <stdbool.h>

enum nt_metric_class {
    NT_METRIC_SAMPLE,
    NT_METRIC_TOUCH,
    NT_METRIC_REMOTE_SHARE,
    NT_METRIC_FIRST_BANDWIDTH, /**< The last: one for each memory controller follows. */
};

/** The members of a sample or a touch. They share all but the weight, as viewers draw a curve for each. */
enum nt_metric_member {
    NT_MEMBER_ADDRESS,
    NT_MEMBER_WEIGHT,
    NT_MEMBER_FRAME,
    NT_MEMBER_BLOCK,
    NT_MEMBER_CONTEXT,
    NT_MEMBER_PLACEMENT,
    NT_MEMBER_ACCESS,
    NT_MEMBER_COUNT
};

struct nt_member_description {
    const char *name;
    const char *meaning;
};

extern const struct nt_member_description nt_member_descriptions[NT_MEMBER_COUNT];

/** @p also_touch: a touch with the same fields follows, as in imports of page faults, and gets no event. */
void nt_sample_metric_pack(const struct nt_sample_record *sample, bool also_touch, OTF2_MetricValue *values);

/** Leaves the header and the time of @p sample alone. Gives `also_touch`. */
bool nt_sample_metric_unpack(const OTF2_MetricValue *values, struct nt_sample_record *sample);

#endif
