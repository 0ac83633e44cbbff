/* Cuts the microslices of a timeslice into the work of thread blocks. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_SEGMENTS_H
#define CBM_UNPACKER_DETECTORS_STS_CUDA_SEGMENTS_H

#include "unpacker/core/backend.h"
#include "unpacker/detectors/sts/cuda/kernels.h"
#include "unpacker/source/timeslice.h"

/* Starts as {0}. */
struct segment_list {
    struct buffer storage;
    uint32_t count, slots;
    bool has_long_microslice;
};

/* Counts the microslices, their bytes and their bad sizes. Needs no contents. */
int segments_make(struct segment_list *list, const struct timeslice_work *work,
                  struct counters *links, struct error *error);

#endif
