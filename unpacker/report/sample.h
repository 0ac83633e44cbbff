/* Counts digis by channel and ADC while unpacking. Counting all of them would slow that by half, so
 * in a long run only a sample is counted, with a weight. It is chosen by the digis' numbers, and
 * thus the same on every backend. */
#ifndef CBM_UNPACKER_REPORT_SAMPLE_H
#define CBM_UNPACKER_REPORT_SAMPLE_H

#include "unpacker/report/histograms.h"

enum {
    EXACT_MAP_DIGIS = 1 << 20
};

/* Starts with the histograms and their modules set, and the rest zero. It is large, but
 * mostly never touched. */
struct sample {
    struct histograms *histograms;
    struct module_list modules;
    uint64_t digis;
    /* By module and channel. Bytes take the least room in the cache. */
    uint8_t tallies[MAX_MODULES * MODULE_CHANNELS];
    size_t waiting_count;
    /* Map cells: of the first digis, and of those of the sample that the maps do not have yet. */
    uint32_t first[EXACT_MAP_DIGIS], waiting[EXACT_MAP_DIGIS / 4];
};

/* Batches come in order. */
void sample_take(struct sample *sample, const struct digis *digis);
void sample_finish(struct sample *sample);

#endif
