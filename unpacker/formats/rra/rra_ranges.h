/* An event in an .rra file has copies of its digis, but ours are ranges. This finds the copies
 * among the digis of the record. Where the record has none, its events make them up, each digi
 * once. */
#ifndef CBM_UNPACKER_RRA_RANGES_H
#define CBM_UNPACKER_RRA_RANGES_H

#include "unpacker/core/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* One list of digis of a record. Starts as {0}. */
struct rra_digis {
    struct buffer elements;
    size_t element_size, count;
    bool is_held;        /* else nothing can be found in it */
    bool is_from_events; /* the record's own list is empty */
    size_t latest_first; /* of the events so far */
    size_t given;        /* for the reader: how many of those from events it has handed on */
};

/* For the next record. `count` is the length of its list. */
void rra_digis_start(struct rra_digis *digis, size_t element_size, uint64_t count, bool holds);
int rra_digis_add(struct rra_digis *digis, const void *elements, size_t count, struct error *error);
/* Sets `latest_first` for the next event. Events must come in time order. */
int rra_digis_find(struct rra_digis *digis, const void *copies, size_t count, struct error *error);

#endif
