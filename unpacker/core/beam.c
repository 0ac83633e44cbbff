#include "unpacker/core/beam.h"

#include <stddef.h>

const char *const synth_shape_names[SHAPE_COUNT + 1] = {
    [SHAPE_SMALL] = "small",   [SHAPE_RUN2456] = "run2456",         [SHAPE_RUN2391] = "run2391",
    [SHAPE_SPARSE] = "sparse", [SHAPE_DENSE_EPOCH] = "dense-epoch", [SHAPE_COUNT] = NULL,
};

/* In 2022 a timeslice had 100 core microslices of 1.28 ms, and 21 components of other systems. */
#define MCBM_2022                                                                                  \
    .timeslices = 1, .core_microslices = 100, .microslice_epochs = 400, .other_components = 21

const struct synth_shape synth_shapes[SHAPE_COUNT] = {
    [SHAPE_SMALL] = {.timeslices = 4,
                     .core_microslices = 10,
                     .microslice_epochs = 32,
                     .noise_per_100_epochs = 2400,
                     .collisions_per_100_epochs = 12,
                     .hits_per_collision = 50,
                     .other_components = 3,
                     .other_bytes = 800},
    /* Microslices of 273 kB, and as much again in filler. */
    [SHAPE_RUN2456] = {MCBM_2022, .noise_per_100_epochs = 16280, .collisions_per_100_epochs = 14,
                       .hits_per_collision = 50, .other_bytes = 70000},
    /* Microslices of 92 kB. */
    [SHAPE_RUN2391] = {MCBM_2022, .noise_per_100_epochs = 5400, .collisions_per_100_epochs = 5,
                       .hits_per_collision = 50, .other_bytes = 23000},
    /* Most words are TS_MSB. */
    [SHAPE_SPARSE] = {MCBM_2022, .noise_per_100_epochs = 50, .other_bytes = 600},
    [SHAPE_DENSE_EPOCH] = {MCBM_2022, .noise_per_100_epochs = 50, .dense_epoch_hits = 1000000,
                           .other_bytes = 600},
};

uint32_t beam_collisions_before(const struct beam *beam, uint32_t epoch)
{
    uint32_t first = beam->shape->microslice_epochs;
    uint64_t passed = epoch > first ? epoch - first : 0;
    return (uint32_t)(passed * beam->collisions / most_collisions(beam->shape));
}

bool beam_collision(const struct beam *beam, uint64_t epoch, uint32_t *clock, struct random *random)
{
    /* Planned collisions keep this far from the ends of their epoch, and so from each other. */
    const uint32_t margin = 128;
    const uint64_t first_epoch = SYNTH_START / BEAM_EPOCH_NS;
    const struct synth_shape *shape = beam->shape;
    *random = random_branch(random_branch((struct random){beam->seed}, 0), epoch);
    if (epoch < first_epoch)
        return false;
    if (beam->is_planned) {
        uint32_t timeslice_epochs = shape->core_microslices * shape->microslice_epochs;
        uint32_t within = (uint32_t)((epoch - first_epoch) % timeslice_epochs);
        *clock = margin + random_below(random, BEAM_EPOCH_CLOCKS - 2 * margin);
        return beam_collisions_before(beam, within + 1) > beam_collisions_before(beam, within);
    }
    if (random_below(random, 100) >= shape->collisions_per_100_epochs)
        return false;
    *clock = random_below(random, BEAM_EPOCH_CLOCKS - COLLISION_CLOCKS + 1);
    return true;
}
