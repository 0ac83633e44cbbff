/* A stable radix sort that suits its passes to the density of the hits. */
#ifndef CBM_UNPACKER_SORT_H
#define CBM_UNPACKER_SORT_H

#include "unpacker/detectors/sts/cpu/kernels.h"

enum {
    SORT_MAX_BINS = 1 << 13
};

struct sort_bins {
    _Alignas(64) uint16_t narrow[SORT_MAX_BINS + BUFFER_SLACK / 2];
    uint32_t wide[SORT_MAX_BINS];
};

/* All keys are below `key_limit`. Returns `hits` or `spare`, whichever holds the result. */
const struct hit *sort_hits(const struct kernels *kernels, struct hit *hits, struct hit *spare,
                            size_t count, uint32_t key_limit, struct sort_bins *bins);

#endif
