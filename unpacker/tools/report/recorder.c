#include "unpacker/tools/report/recorder.h"

#include "common/atomic_file.h"
#include "unpacker/tools/report/histogram_file.h"
#include "unpacker/tools/report/sample.h"

#include <stdlib.h>

static const double SECONDS_PER_DIGI = 0.4e-9;

struct recorder {
    struct sink sink;
    struct sink *next_sink; /* may be NULL */
    const struct cabling *cabling;
    struct atomic_file file;
    struct histograms *histograms;
    struct sample *sample;
};

/* The count comes first, since a writer may change the columns where they lie. */
static int place(struct sink *sink, struct batch *batch, struct error *error)
{
    struct recorder *recorder = (struct recorder *)sink;
    sample_take(recorder->sample, &batch->digis);
    if (histograms_follow(recorder->histograms, batch, error) < 0)
        return -1;
    return sink_place(recorder->next_sink, batch, error);
}

static int encode(const struct sink *sink, struct batch *batch, struct error *error)
{
    return sink_encode(((const struct recorder *)sink)->next_sink, batch, error);
}

static int write_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    return sink_write(((struct recorder *)sink)->next_sink, batch, error);
}

static int describe_settings(struct histograms *histograms, const struct unpack_settings *settings,
                             struct error *error)
{
    struct provenance *provenance = &histograms->provenance;
    provenance->rules = settings->rules;
    provenance->verbatim = settings->verbatim;
    provenance->events_only = settings->events_only;
    if (settings->trigger.threshold)
        snprintf(provenance->trigger, sizeof provenance->trigger, "%s",
                 trigger_format(&settings->trigger).text);
    if (histograms_set_cabling(histograms, settings->cabling, error) < 0)
        return -1;
    if (settings->rules != RULES_PLAIN)
        histograms_set_mask(histograms, settings->calibration);
    return 0;
}

struct recorder *recorder_open(const char *path, const struct unpack_settings *settings,
                               struct sink **sink, struct error *error)
{
    if (*path == '-') {
        error_set(error, ERROR_USAGE, "--histograms needs the name of a file, not '%s'", path);
        return NULL;
    }
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        (void)error_no_memory(error);
        return NULL;
    }
    *recorder = (struct recorder){
        .sink = {*sink ? (*sink)->seconds_per_digi : SECONDS_PER_DIGI, place, encode, write_batch},
        .next_sink = *sink,
        .cabling = settings->cabling,
    };
    atomic_file_sweep(path);
    if (atomic_file_open(&recorder->file, path, error) < 0 ||
        !(recorder->histograms = histograms_create(error)) ||
        !(recorder->sample = sample_create(recorder->histograms, settings->cabling, error)) ||
        describe_settings(recorder->histograms, settings, error) < 0) {
        recorder_close(recorder);
        return NULL;
    }
    *sink = &recorder->sink;
    return recorder;
}

int recorder_commit(struct recorder *recorder, const struct unpack_report *report, bool sync,
                    struct error *error)
{
    struct histograms *histograms = recorder->histograms;
    sample_finish(recorder->sample);
    histograms->total = report->total;
    histograms->provenance.truncated = report->truncated;
    for (size_t i = 0; i < recorder->cabling->link_count; i++) {
        struct counters *link =
            histograms_link(histograms, recorder->cabling->links[i].equipment, error);
        if (!link)
            return -1;
        *link = report->links[i];
    }
    struct packer packed = {0};
    int status =
        histograms_settle_lengths(histograms, error) < 0 ||
                histograms_pack(histograms, &packed, error) < 0 ||
                atomic_file_write(&recorder->file, packed.bytes.data, packed.size, error) < 0
            ? -1
            : atomic_file_commit(&recorder->file, sync, error);
    buffer_free(&packed.bytes);
    return status;
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    histograms_destroy(recorder->histograms);
    sample_destroy(recorder->sample);
    atomic_file_discard(&recorder->file);
    free(recorder);
}
