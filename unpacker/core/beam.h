/* The beam of a synthetic archive: its rates, and the collisions that all detectors see. */
#ifndef CBM_UNPACKER_CORE_BEAM_H
#define CBM_UNPACKER_CORE_BEAM_H

#include "unpacker/core/random.h"

#include <stdbool.h>

/* The start of microslice 0 in Unix ns: a day of the beam time in June 2022. */
#define SYNTH_START UINT64_C(1655500000000000000)

enum {
    SYNTH_RUN = 2391,
    /* The beam is drawn epoch by epoch, with one collision in each at most. */
    BEAM_EPOCH_NS = 3200,
    BEAM_EPOCH_CLOCKS = 1024,
    COLLISION_CLOCKS = 3, /* over which its hits are spread */
};

enum synth_shape_id {
    SHAPE_SMALL,
    SHAPE_RUN2456,
    SHAPE_RUN2391,
    SHAPE_SPARSE,
    SHAPE_DENSE_EPOCH,
    SHAPE_COUNT
};

/* Rates are means, of one link of the busiest detector. They count dummy words as hits. */
struct synth_shape {
    uint32_t timeslices;                /* unless the user asks for another length */
    uint32_t core_microslices;          /* one overlap microslice follows them */
    uint32_t microslice_epochs;         /* a multiple of 8, which makes 25.6 us */
    uint32_t noise_per_100_epochs;      /* hits spread evenly over time */
    uint32_t collisions_per_100_epochs; /* bunches of hits, at the same time on all links */
    uint32_t hits_per_collision;
    uint32_t dense_epoch_hits; /* further hits in one epoch of each timeslice */
    uint32_t other_components; /* of filler, for the detectors that are not chosen */
    uint32_t other_bytes;      /* in each of their microslices */
};

extern const struct synth_shape synth_shapes[SHAPE_COUNT];

/* Ends with NULL. */
extern const char *const synth_shape_names[SHAPE_COUNT + 1];

struct beam {
    const struct synth_shape *shape;
    uint64_t seed;
    bool is_planned;     /* then the shape's random collisions give way to */
    uint32_t collisions; /* so many in each timeslice */
};

/* Whether an epoch has a collision, and at which clock. `epoch` counts from Unix time 0. `*random`
 * is the same for all who ask, and may decide more about that collision. */
bool beam_collision(const struct beam *beam, uint64_t epoch, uint32_t *clock,
                    struct random *random);

/* The first microslice of a timeslice has no planned collision, as it is stored twice. */
static inline uint32_t most_collisions(const struct synth_shape *shape)
{
    return (shape->core_microslices - 1) * shape->microslice_epochs;
}

/* How many planned ones lie before that epoch of their timeslice. */
uint32_t beam_collisions_before(const struct beam *beam, uint32_t epoch);

#endif
