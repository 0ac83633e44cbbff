/* The kinds of data that synthetic archives can hold. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_SHAPE_H
#define CBM_UNPACKER_TOOLS_SYNTH_SHAPE_H

#include <stdint.h>

enum synth_shape_id {
    SHAPE_SMALL,
    SHAPE_RUN2456,
    SHAPE_RUN2391,
    SHAPE_SPARSE,
    SHAPE_DENSE_EPOCH,
    SHAPE_COUNT
};

/* Rates are means, of one link. They count dummy words as hits. */
struct synth_shape {
    uint32_t timeslices;       /* unless the user asks for another length */
    uint32_t core_microslices; /* one overlap microslice follows them */
    uint32_t microslice_epochs;
    uint32_t noise_per_100_epochs;      /* hits spread evenly over time */
    uint32_t collisions_per_100_epochs; /* bunches of hits, at the same time on all links */
    uint32_t hits_per_collision;
    uint32_t dense_epoch_hits; /* further hits in one epoch of each timeslice */
    uint32_t other_components; /* of other detector systems */
    uint32_t other_bytes;      /* in each of their microslices */
};

extern const struct synth_shape synth_shapes[SHAPE_COUNT];

/* Ends with NULL. */
extern const char *const synth_shape_names[SHAPE_COUNT + 1];

#endif
