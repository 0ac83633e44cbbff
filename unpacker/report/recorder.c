#include "unpacker/report/recorder.h"

#include "common/atomic_file.h"
#include "unpacker/report/histogram_file.h"
#include "unpacker/report/tally.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

static const double SECONDS_PER_DIGI = 1e-9;

/* Counting every digi by channel and ADC at once would slow the unpacking by half, since those
 * tables fit no cache. So the maps of a long run come from a sample, chosen by the digis' numbers
 * and thus the same on every backend. */
enum {
    MOST_EXACT_DIGIS = 1 << 20,
    SAMPLE_RUN = 32,
    SAMPLE_WEIGHT = 128,
    SAMPLE_PERIOD = SAMPLE_RUN * SAMPLE_WEIGHT,
};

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
    uint64_t digis;
    struct histograms *histograms, *exact; /* the second has only maps, of the first digis */
    struct module_list modules, exact_modules;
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

static void fill_maps(struct recorder *recorder, const struct digis *digis)
{
    uint64_t first = recorder->digis, end = recorder->digis += digis->count;
    if (end <= MOST_EXACT_DIGIS)
        histograms_fill_maps(recorder->exact, &recorder->exact_modules, digis, 0, digis->count, 1);
    for (uint64_t run = first - first % SAMPLE_PERIOD; run < end; run += SAMPLE_PERIOD) {
        uint64_t from = MAX(run, first), to = MIN(run + SAMPLE_RUN, end);
        if (from < to)
            histograms_fill_maps(recorder->histograms, &recorder->modules, digis, from - first,
                                 to - first, SAMPLE_WEIGHT);
    }
}

static int place(struct sink *sink, struct batch *batch, struct error *error)
{
    struct recorder *recorder = (struct recorder *)sink;
    struct lane *lane = take_lane(recorder, batch);
    if (!lane)
        return error_no_memory(error);
    if (histograms_follow(recorder->histograms, batch, error) < 0)
        return -1;
    fill_maps(recorder, &batch->digis);
    lane->digis = batch->digis;
    if (!recorder->next_sink->place)
        return 0;
    /* A writer may narrow that column where it lies. */
    size_t size = batch->digis.count * sizeof *batch->digis.module;
    if (buffer_reserve(&lane->modules, size, error) < 0)
        return -1;
    if (size > 0)
        lane->digis.module = memcpy(lane->modules.data, batch->digis.module, size);
    return recorder->next_sink->place(recorder->next_sink, batch, error);
}

static int encode(const struct sink *sink, struct batch *batch, struct error *error)
{
    struct recorder *recorder = (struct recorder *)sink;
    pthread_mutex_lock(&recorder->lock);
    struct lane *lane = find_lane(recorder, batch);
    pthread_mutex_unlock(&recorder->lock);
    if (tally_count(&lane->tally, recorder->modules.count, &lane->digis, error) < 0)
        return -1;
    pthread_mutex_lock(&recorder->lock);
    tally_carry(&lane->tally, &recorder->modules);
    lane->batch = NULL;
    pthread_mutex_unlock(&recorder->lock);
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

static struct histograms *create_for(const struct cabling *cabling, struct module_list *modules,
                                     struct error *error)
{
    struct histograms *histograms = histograms_create(error);
    if (histograms && histograms_list_modules(histograms, modules, cabling->addresses,
                                              cabling->module_count, error) == 0)
        return histograms;
    histograms_destroy(histograms);
    return NULL;
}

struct recorder *recorder_open(const char *path, const struct unpack_settings *settings,
                               struct sink **sink, struct error *error)
{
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
    if (atomic_file_open(&recorder->file, path, error) < 0 ||
        !(recorder->histograms = create_for(settings->cabling, &recorder->modules, error)) ||
        !(recorder->exact = create_for(settings->cabling, &recorder->exact_modules, error)) ||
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
    histograms->provenance.has_sampled_maps = recorder->digis > MOST_EXACT_DIGIS;
    for (size_t i = 0; i < histograms->module_count && recorder->digis <= MOST_EXACT_DIGIS; i++)
        memcpy(histograms->modules[i]->map, recorder->exact->modules[i]->map,
               ADC_VALUES * map_columns(histograms) * sizeof(uint64_t));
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
    histograms_destroy(recorder->exact);
    atomic_file_discard(&recorder->file);
    free(recorder);
}
