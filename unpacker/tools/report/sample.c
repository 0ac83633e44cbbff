#include "unpacker/tools/report/sample.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* After the exact part, the sample is the start of each period. */
enum {
    PERIOD = 4096,
    WAITING_CELLS = 1 << 18,
    FETCHED_AHEAD = 32,
};

struct plan {
    uint64_t exact_digis;
    uint8_t sample_weight;
    uint32_t rows; /* of a module: one, or one for each ADC value */
};

static const struct plan channel_plan = {1024 * PERIOD, CHANNEL_SAMPLE_WEIGHT, 1};
static const struct plan map_plan = {256 * PERIOD, 128, ADC_VALUES};

/* One histogram of all modules. Its time goes into cache misses, as unpacking a batch pushes it out
 * of the cache. So a cell is a byte, and digis wait until there are many for each cache line. */
struct tally {
    const struct plan *plan;
    unsigned shift; /* from a channel to its column */
    size_t module_count, module_cells;
    uint64_t *sums[MAX_MODULES]; /* each module's cells in the histograms */
    uint8_t *bytes;              /* what the sums lack, module by module */
    uint8_t weight;              /* of the digis in `bytes` and `waiting` */
    uint64_t inferred_digis;
    size_t waiting_count;
    uint32_t waiting[WAITING_CELLS + FETCHED_AHEAD];
};

struct sample {
    struct histograms *histograms;
    struct module_list modules;
    uint64_t digis;
    struct tally channels, maps;
};

static void count_waiting(struct tally *tally)
{
    uint8_t *bytes = tally->bytes;
    const uint32_t *next = tally->waiting, *end = next + tally->waiting_count;
    for (; next < end; next++) {
        const uint32_t cell = *next;
        __builtin_prefetch(&bytes[next[FETCHED_AHEAD]]);
        if (__builtin_expect(++bytes[cell] == 0, false))
            tally->sums[cell / tally->module_cells][cell % tally->module_cells] +=
                (UINT8_MAX + UINT64_C(1)) * tally->weight;
    }
    tally->inferred_digis += tally->waiting_count * (tally->weight - 1U);
    tally->waiting_count = 0;
}

static void empty_into_sums(struct tally *tally)
{
    const size_t cells = tally->module_cells;
    const uint8_t weight = tally->weight;
    count_waiting(tally);
    for (size_t module = 0; module < tally->module_count; module++) {
        uint8_t *bytes = tally->bytes + module * cells;
        uint64_t *sums = tally->sums[module];
#pragma omp simd
        for (size_t cell = 0; cell < cells; cell++)
            sums[cell] += (uint16_t)(bytes[cell] * weight);
        memset(bytes, 0, cells);
    }
}

static void add_waiting(struct tally *tally, const struct digis *digis, size_t first, size_t count)
{
    if (tally->waiting_count + count > WAITING_CELLS)
        count_waiting(tally);
    const uint16_t *module = digis->module + first, *channel = digis->channel + first;
    const uint8_t *adc = digis->adc + first;
    const unsigned shift = tally->shift;
    uint32_t *cells = tally->waiting + tally->waiting_count;
    tally->waiting_count += count;
    if (tally->plan->rows == 1) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            cells[i] = (uint32_t)module[i] * MODULE_CHANNELS + channel[i];
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            uint32_t row = (uint32_t)module[i] * ADC_VALUES + adc[i];
            cells[i] = (row * MODULE_CHANNELS + channel[i]) >> shift;
        }
    }
}

/* `first` is the number of the first of these digis in the run. */
static void take(struct tally *tally, const struct digis *digis, uint64_t first)
{
    const uint64_t end = first + digis->count;
    for (uint64_t period = first - first % PERIOD; period < end; period += PERIOD) {
        if (period == tally->plan->exact_digis && tally->weight == 1) {
            empty_into_sums(tally);
            tally->weight = tally->plan->sample_weight;
        }
        uint64_t from = MAX(period, first),
                 to = MIN(period + (uint64_t)PERIOD / tally->weight, end);
        if (from < to)
            add_waiting(tally, digis, from - first, to - from);
    }
}

void sample_take(struct sample *sample, const struct digis *digis)
{
    take(&sample->channels, digis, sample->digis);
    take(&sample->maps, digis, sample->digis);
    sample->digis += digis->count;
}

void sample_finish(struct sample *sample)
{
    struct provenance *provenance = &sample->histograms->provenance;
    empty_into_sums(&sample->channels);
    empty_into_sums(&sample->maps);
    provenance->inferred_digis = sample->channels.inferred_digis;
    provenance->has_sampled_maps = sample->maps.inferred_digis > 0;
}

static int start_tally(struct tally *tally, const struct plan *plan, unsigned shift,
                       const struct module_list *modules, struct error *error)
{
    tally->plan = plan;
    tally->shift = shift;
    tally->weight = 1;
    tally->module_count = modules->count;
    tally->module_cells = plan->rows * MODULE_CHANNELS >> shift;
    for (size_t i = 0; i < modules->count; i++)
        tally->sums[i] = plan->rows == 1 ? modules->of[i]->channels : modules->of[i]->map;
    tally->bytes = calloc(modules->count + 1, tally->module_cells);
    return tally->bytes ? 0 : error_no_memory(error);
}

struct sample *sample_create(struct histograms *histograms, const struct cabling *cabling,
                             struct error *error)
{
    struct sample *sample = calloc(1, sizeof *sample);
    if (!sample) {
        (void)error_no_memory(error);
        return NULL;
    }
    struct module_list *modules = &sample->modules;
    sample->histograms = histograms;
    if (histograms_list_modules(histograms, modules, cabling->addresses, cabling->module_count,
                                error) == 0 &&
        start_tally(&sample->channels, &channel_plan, 0, modules, error) == 0 &&
        start_tally(&sample->maps, &map_plan, histograms->map_shift, modules, error) == 0)
        return sample;
    sample_destroy(sample);
    return NULL;
}

void sample_destroy(struct sample *sample)
{
    if (!sample)
        return;
    free(sample->channels.bytes);
    free(sample->maps.bytes);
    free(sample);
}
