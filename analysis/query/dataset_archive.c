#include "query/dataset.h"

#include "machine/progress.h"

static bool read_archive(void *archive, uint32_t thread, nt_sample_visitor *visit, void *context,
                         struct nt_error *error)
{
    const size_t threads = nt_archive_catalog(archive)->threads.count;
    nt_progress_show("reading threads", thread, threads);
    const bool read = nt_archive_read_samples(archive, thread, visit, context, error);
    if (thread + 1 == threads)
        nt_progress_clear();
    return read;
}

void nt_dataset_init_from_archive(struct nt_dataset *dataset, struct nt_archive *archive)
{
    nt_dataset_init(dataset, nt_archive_catalog(archive), (struct nt_sample_source){read_archive, archive});
}

static bool read_preview(void *preview, uint32_t thread, nt_sample_visitor *visit, void *context,
                         struct nt_error *error)
{
    (void)error;
    nt_preview_read_samples(preview, thread, visit, context);
    return true;
}

void nt_dataset_init_from_preview(struct nt_dataset *dataset, struct nt_preview *preview)
{
    nt_dataset_init(dataset, nt_preview_catalog(preview), (struct nt_sample_source){read_preview, preview});
}
