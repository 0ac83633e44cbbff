#include "unpacker/report/recorder.h"

#include "common/atomic_file.h"
#include "unpacker/report/histogram_file.h"
#include "unpacker/report/sample.h"
#include "unpacker/report/tally.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static const double SECONDS_PER_DIGI = 1e-9;

/* Serves one batch at a time, from `place` to the end of `encode`. */
struct lane {
    struct lane *next;
    const struct batch *batch; /* NULL while it is free */
    struct tally tally;
    struct digis digis; /* the batch's columns, but for a copy of the modules */
    struct buffer modules;
};

struct recorder {
    struct sink sink;
    struct sink *next_sink, no_sink;
    const struct cabling *cabling;
    struct atomic_file file;
    struct histograms *histograms;
    struct module_list modules;
    struct sample *sample;
    pthread_mutex_t lock; /* for the lanes, and the channels of the histograms */
    struct lane *lanes;
};

static struct lane *find_lane(const struct recorder *recorder, const struct batch *batch)
{
    struct lane *lane = recorder->lanes;
    while (lane && lane->batch != batch)
        lane = lane->next;
    return lane;
}

/* NULL if memory is short. */
static struct lane *take_lane(struct recorder *recorder, const struct batch *batch)
{
    pthread_mutex_lock(&recorder->lock);
    struct lane *lane = find_lane(recorder, NULL);
    if (!lane && (lane = calloc(1, sizeof *lane))) {
        lane->next = recorder->lanes;
        recorder->lanes = lane;
    }
    if (lane)
        lane->batch = batch;
    pthread_mutex_unlock(&recorder->lock);
    return lane;
}

static int count_and_free_lane(struct recorder *recorder, struct lane *lane, struct error *error)
{
    if (tally_count(&lane->tally, recorder->modules.count, &lane->digis, error) < 0)
        return -1;
    pthread_mutex_lock(&recorder->lock);
    tally_carry(&lane->tally, &recorder->modules);
    lane->batch = NULL;
    pthread_mutex_unlock(&recorder->lock);
    return 0;
}

/* A writer may narrow that column where it lies. */
static int copy_modules(struct lane *lane, struct error *error)
{
    size_t size = lane->digis.count * sizeof *lane->digis.module;
    if (buffer_reserve(&lane->modules, size, error) < 0)
        return -1;
    if (size > 0)
        lane->digis.module = memcpy(lane->modules.data, lane->digis.module, size);
    return 0;
}

static int place(struct sink *sink, struct batch *batch, struct error *error)
{
    struct recorder *recorder = (struct recorder *)sink;
    struct lane *lane = take_lane(recorder, batch);
    if (!lane)
        return error_no_memory(error);
    if (histograms_follow(recorder->histograms, batch, error) < 0)
        return -1;
    lane->digis = batch->digis;
    struct sink *next = recorder->next_sink;
    /* A single thread gains nothing by putting the count off. */
    if (omp_get_num_threads() == 1 ? count_and_free_lane(recorder, lane, error) < 0
                                   : next->place && copy_modules(lane, error) < 0)
        return -1;
    sample_take(recorder->sample, &batch->digis);
    return next->place ? next->place(next, batch, error) : 0;
}

static int encode(const struct sink *sink, struct batch *batch, struct error *error)
{
    struct recorder *recorder = (struct recorder *)sink;
    pthread_mutex_lock(&recorder->lock);
    struct lane *lane = find_lane(recorder, batch);
    pthread_mutex_unlock(&recorder->lock);
    if (lane && count_and_free_lane(recorder, lane, error) < 0)
        return -1;
    const struct sink *next = recorder->next_sink;
    return next->encode ? next->encode(next, batch, error) : 0;
}

static int write_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    struct sink *next = ((struct recorder *)sink)->next_sink;
    return next->write ? next->write(next, batch, error) : 0;
}

static int describe_settings(struct histograms *histograms, const struct unpack_settings *settings,
                             struct error *error)
{
    struct provenance *provenance = &histograms->provenance;
    provenance->rules = settings->rules;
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

static int prepare_counts(struct recorder *recorder, struct error *error)
{
    if (!(recorder->histograms = histograms_create(error)))
        return -1;
    if (!(recorder->sample = calloc(1, sizeof *recorder->sample)))
        return error_no_memory(error);
    recorder->sample->histograms = recorder->histograms;
    recorder->sample->modules = &recorder->modules;
    return histograms_list_modules(recorder->histograms, &recorder->modules,
                                   recorder->cabling->addresses, recorder->cabling->module_count,
                                   error);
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
        .sink = {.place = place, .encode = encode, .write = write_batch},
        .next_sink = *sink ? *sink : &recorder->no_sink,
        .cabling = settings->cabling,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    recorder->sink.seconds_per_digi = recorder->next_sink->seconds_per_digi;
    if (!*sink)
        recorder->sink.seconds_per_digi = SECONDS_PER_DIGI;
    atomic_file_sweep(path);
    if (atomic_file_open(&recorder->file, path, error) < 0 || prepare_counts(recorder, error) < 0 ||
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
    for (struct lane *lane = recorder->lanes; lane; lane = lane->next)
        tally_flush(&lane->tally, &recorder->modules);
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
    for (struct lane *lane = NULL; (lane = recorder->lanes);) {
        recorder->lanes = lane->next;
        tally_free(&lane->tally);
        buffer_free(&lane->modules);
        free(lane);
    }
    histograms_destroy(recorder->histograms);
    free(recorder->sample);
    atomic_file_discard(&recorder->file);
    free(recorder);
}
