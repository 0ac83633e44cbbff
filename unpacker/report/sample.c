#include "unpacker/report/sample.h"

#include <string.h>
#include <sys/param.h>

/* The sample is the start of each period. That of the maps is smaller, as they fit no cache. */
enum {
    PERIOD = 4096,
    CHANNEL_RUN = PERIOD / CHANNEL_SAMPLE_WEIGHT,
    MAP_WEIGHT = 128,
    MAP_RUN = PERIOD / MAP_WEIGHT,
    EXACT_CHANNEL_DIGIS = 1024 * PERIOD,
    FETCHED_AHEAD = 24, /* digis; the tallies of many modules miss the cache */
};

static uint8_t *tally_of(struct sample *sample, size_t module, size_t channel)
{
    return &sample->tallies[module * MODULE_CHANNELS + channel];
}

/* Only a tally that overflows reaches the histograms. */
static void tally_channels(struct sample *sample, const struct digis *digis, size_t first,
                           size_t end, uint64_t weight)
{
    const uint16_t *module = digis->module, *channel = digis->channel;
    sample->histograms->provenance.inferred_digis += (end - first) * (weight - 1);
    for (size_t i = first; i < end; i++) {
        size_t later = MIN(i + FETCHED_AHEAD, end - 1);
        __builtin_prefetch(tally_of(sample, module[later], channel[later]));
        if (++*tally_of(sample, module[i], channel[i]) == 0)
            sample->modules.of[module[i]]->channels[channel[i]] += (UINT8_MAX + 1) * weight;
    }
}

static void empty_tallies(struct sample *sample, uint64_t weight)
{
    for (size_t module = 0; module < sample->modules.count; module++) {
        uint8_t *tallies = tally_of(sample, module, 0);
        uint64_t *channels = sample->modules.of[module]->channels;
        for (size_t channel = 0; channel < MODULE_CHANNELS; channel++)
            channels[channel] += tallies[channel] * weight;
        memset(tallies, 0, MODULE_CHANNELS);
    }
}

/* Many at a time, so that the busy cells come into the cache once for all of them. */
static void add_cells(const struct sample *sample, const uint32_t *cells, size_t count,
                      uint64_t weight)
{
    for (size_t i = 0; i < count; i++)
        *map_cell_at(sample->histograms, &sample->modules, cells[i]) += weight;
}

void sample_take(struct sample *sample, const struct digis *digis)
{
    uint64_t first = sample->digis, end = sample->digis += digis->count;
    for (size_t i = 0; end <= EXACT_MAP_DIGIS && i < digis->count; i++)
        sample->first[first + i] = map_cell_of(digis, i);
    for (uint64_t period = first - first % PERIOD; period < end; period += PERIOD) {
        bool is_exact = period < EXACT_CHANNEL_DIGIS;
        uint64_t from = MAX(period, first),
                 to = MIN(period + (is_exact ? PERIOD : CHANNEL_RUN), end);
        if (from == EXACT_CHANNEL_DIGIS)
            empty_tallies(sample, 1);
        if (from < to)
            tally_channels(sample, digis, from - first, to - first,
                           is_exact ? 1 : CHANNEL_SAMPLE_WEIGHT);
        if (sample->waiting_count + MAP_RUN > sizeof sample->waiting / sizeof *sample->waiting) {
            add_cells(sample, sample->waiting, sample->waiting_count, MAP_WEIGHT);
            sample->waiting_count = 0;
        }
        for (uint64_t number = from; number < MIN(period + MAP_RUN, end); number++)
            sample->waiting[sample->waiting_count++] = map_cell_of(digis, number - first);
    }
}

void sample_finish(struct sample *sample)
{
    struct provenance *provenance = &sample->histograms->provenance;
    empty_tallies(sample, sample->digis > EXACT_CHANNEL_DIGIS ? CHANNEL_SAMPLE_WEIGHT : 1);
    provenance->has_sampled_maps = sample->digis > EXACT_MAP_DIGIS;
    if (provenance->has_sampled_maps)
        add_cells(sample, sample->waiting, sample->waiting_count, MAP_WEIGHT);
    else
        add_cells(sample, sample->first, sample->digis, 1);
}
