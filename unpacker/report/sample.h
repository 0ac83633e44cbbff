/* Fills the maps of channel against ADC while unpacking. They fit no cache, and counting every digi
 * in them would slow the unpacking by half. So those of a long run come from a sample, which is
 * chosen by the digis' numbers and thus the same on every backend. */
#ifndef CBM_UNPACKER_REPORT_SAMPLE_H
#define CBM_UNPACKER_REPORT_SAMPLE_H

#include "unpacker/report/histograms.h"

enum {
    MOST_EXACT_DIGIS = 1 << 20
};

/* Starts with the first two members set and the rest zero. It is large. */
struct sample {
    struct histograms *histograms;
    const struct module_list *modules;
    uint64_t digis;
    size_t waiting_count;
    /* Map cells: of the first digis, and of those of the sample that the maps do not have yet. */
    uint32_t first[MOST_EXACT_DIGIS], waiting[MOST_EXACT_DIGIS / 4];
};

/* Batches come in order. */
void sample_take(struct sample *sample, const struct digis *digis);
void sample_finish(struct sample *sample);

#endif
