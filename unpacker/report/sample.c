#include "unpacker/report/sample.h"

#include <sys/param.h>

/* The sample is the start of each period. That of the maps is smaller, as they fit no cache. */
enum {
    PERIOD = 4096,
    CHANNEL_RUN = PERIOD / CHANNEL_SAMPLE_WEIGHT,
    MAP_WEIGHT = 128,
    MAP_RUN = PERIOD / MAP_WEIGHT,
    EXACT_CHANNEL_DIGIS = 1 << 22,
    EXACT_DIGIS_PER_MODULE = 1 << 15,
};

/* So many digis are all counted by channel, which is enough to judge them. Whole periods. */
static uint64_t exact_channel_digis(const struct sample *sample)
{
    return MAX(EXACT_CHANNEL_DIGIS, sample->modules.count * EXACT_DIGIS_PER_MODULE);
}

/* Only a tally that overflows reaches the histograms. */
static void tally_channels(struct sample *sample, const struct digis *digis, size_t first,
                           size_t end, uint64_t weight)
{
    const uint16_t *module = digis->module, *channel = digis->channel;
    for (size_t i = first; i < end; i++)
        if (++sample->tallies[(size_t)module[i] * MODULE_CHANNELS + channel[i]] == 0)
            sample->modules.of[module[i]]->channels[channel[i]] += (UINT8_MAX + 1) * weight;
}

static void empty_tallies(struct sample *sample, uint64_t weight)
{
    for (size_t i = 0; i < sample->modules.count * MODULE_CHANNELS; i++) {
        sample->modules.of[i / MODULE_CHANNELS]->channels[i % MODULE_CHANNELS] +=
            sample->tallies[i] * weight;
        sample->tallies[i] = 0;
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
        bool is_exact = period < exact_channel_digis(sample);
        uint64_t from = MAX(period, first),
                 to = MIN(period + (is_exact ? PERIOD : CHANNEL_RUN), end);
        if (from == exact_channel_digis(sample))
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
    provenance->has_sampled_channels = sample->digis > exact_channel_digis(sample);
    empty_tallies(sample, provenance->has_sampled_channels ? CHANNEL_SAMPLE_WEIGHT : 1);
    provenance->has_sampled_maps = sample->digis > EXACT_MAP_DIGIS;
    if (provenance->has_sampled_maps)
        add_cells(sample, sample->waiting, sample->waiting_count, MAP_WEIGHT);
    else
        add_cells(sample, sample->first, sample->digis, 1);
}
