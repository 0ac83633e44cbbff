#include "unpacker/report/sample.h"

#include <sys/param.h>

enum {
    RUN_DIGIS = 32,
    WEIGHT = 128,
    PERIOD = RUN_DIGIS * WEIGHT,
};

/* Many at a time, so that the busy cells come into the cache once for all of them. */
static void add_cells(const struct sample *sample, const uint32_t *cells, size_t count,
                      uint64_t weight)
{
    for (size_t i = 0; i < count; i++)
        *map_cell_at(sample->histograms, sample->modules, cells[i]) += weight;
}

void sample_take(struct sample *sample, const struct digis *digis)
{
    uint64_t first = sample->digis, end = sample->digis += digis->count;
    for (size_t i = 0; end <= MOST_EXACT_DIGIS && i < digis->count; i++)
        sample->first[first + i] = map_cell_of(digis, i);
    for (uint64_t run = first - first % PERIOD; run < end; run += PERIOD) {
        if (sample->waiting_count + RUN_DIGIS > sizeof sample->waiting / sizeof *sample->waiting) {
            add_cells(sample, sample->waiting, sample->waiting_count, WEIGHT);
            sample->waiting_count = 0;
        }
        for (uint64_t number = MAX(run, first); number < MIN(run + RUN_DIGIS, end); number++)
            sample->waiting[sample->waiting_count++] = map_cell_of(digis, number - first);
    }
}

void sample_finish(struct sample *sample)
{
    sample->histograms->provenance.has_sampled_maps = sample->digis > MOST_EXACT_DIGIS;
    if (sample->digis > MOST_EXACT_DIGIS)
        add_cells(sample, sample->waiting, sample->waiting_count, WEIGHT);
    else
        add_cells(sample, sample->first, sample->digis, 1);
}
