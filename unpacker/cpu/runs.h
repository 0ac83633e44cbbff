/* Cuts microslices into runs, so that the decoder never has to follow the epoch. */
#ifndef CBM_UNPACKER_RUNS_H
#define CBM_UNPACKER_RUNS_H

#include "unpacker/cpu/kernels.h"
#include "unpacker/source/timeslice.h"

/* The runs of one part, in input order. Starts as {0}. */
struct run_list {
    struct buffer storage;
    size_t count, words;
    uint32_t lowest_epoch, highest_epoch;
};

/* Counts the microslices, and the words of those epochs that lie outside the timeslice. */
int runs_find(const struct kernels *kernels, const struct link_table *tables,
              const struct timeslice *slice, const struct part *part, struct run_list *list,
              struct counters *links, struct error *error);

#endif
