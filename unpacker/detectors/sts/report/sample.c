#include "unpacker/detectors/sts/report/sample.h"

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
struct cell_counts {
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
    struct cell_counts channels, maps;
};

static void count_waiting(struct cell_counts *counts)
{
    uint8_t *bytes = counts->bytes;
    const uint32_t *next = counts->waiting, *end = next + counts->waiting_count;
    for (; next < end; next++) {
        const uint32_t cell = *next;
        __builtin_prefetch(&bytes[next[FETCHED_AHEAD]]);
        if (__builtin_expect(++bytes[cell] == 0, false))
            counts->sums[cell / counts->module_cells][cell % counts->module_cells] +=
                (UINT8_MAX + UINT64_C(1)) * counts->weight;
    }
    counts->inferred_digis += counts->waiting_count * (counts->weight - 1U);
    counts->waiting_count = 0;
}

static void empty_into_sums(struct cell_counts *counts)
{
    const size_t cells = counts->module_cells;
    const uint8_t weight = counts->weight;
    count_waiting(counts);
    for (size_t module = 0; module < counts->module_count; module++) {
        uint8_t *bytes = counts->bytes + module * cells;
        uint64_t *sums = counts->sums[module];
#pragma omp simd
        for (size_t cell = 0; cell < cells; cell++)
            sums[cell] += (uint16_t)(bytes[cell] * weight);
        memset(bytes, 0, cells);
    }
}

static void add_waiting(struct cell_counts *counts, const struct table *digis, size_t first,
                        size_t count)
{
    if (counts->waiting_count + count > WAITING_CELLS)
        count_waiting(counts);
    const uint16_t *module = sts_columns(digis).module + first,
                   *channel = sts_columns(digis).channel + first;
    const uint8_t *adc = sts_columns(digis).adc + first;
    const unsigned shift = counts->shift;
    uint32_t *cells = counts->waiting + counts->waiting_count;
    counts->waiting_count += count;
    if (counts->plan->rows == 1) {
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
static void take(struct cell_counts *counts, const struct table *digis, uint64_t first)
{
    const uint64_t end = first + digis->rows;
    for (uint64_t period = first - first % PERIOD; period < end; period += PERIOD) {
        if (period == counts->plan->exact_digis && counts->weight == 1) {
            empty_into_sums(counts);
            counts->weight = counts->plan->sample_weight;
        }
        uint64_t from = MAX(period, first),
                 to = MIN(period + (uint64_t)PERIOD / counts->weight, end);
        if (from < to)
            add_waiting(counts, digis, from - first, to - from);
    }
}

void sample_take(struct sample *sample, const struct table *digis)
{
    take(&sample->channels, digis, sample->digis);
    take(&sample->maps, digis, sample->digis);
    sample->digis += digis->rows;
}

void sample_finish(struct sample *sample)
{
    struct provenance *provenance = &sample->histograms->provenance;
    empty_into_sums(&sample->channels);
    empty_into_sums(&sample->maps);
    provenance->inferred_digis = sample->channels.inferred_digis;
    provenance->has_sampled_maps = sample->maps.inferred_digis > 0;
}

static int start_counts(struct cell_counts *counts, const struct plan *plan, unsigned shift,
                        const struct module_list *modules, struct error *error)
{
    counts->plan = plan;
    counts->shift = shift;
    counts->weight = 1;
    counts->module_count = modules->count;
    counts->module_cells = plan->rows * MODULE_CHANNELS >> shift;
    for (size_t i = 0; i < modules->count; i++)
        counts->sums[i] = plan->rows == 1 ? modules->of[i]->channels : modules->of[i]->map;
    counts->bytes = calloc(modules->count + 1, counts->module_cells);
    return counts->bytes ? 0 : error_no_memory(error);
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
        start_counts(&sample->channels, &channel_plan, 0, modules, error) == 0 &&
        start_counts(&sample->maps, &map_plan, histograms->map_shift, modules, error) == 0)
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
