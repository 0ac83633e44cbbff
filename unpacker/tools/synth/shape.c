#include "unpacker/tools/synth/shape.h"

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
    /* STS microslices of 273 kB, and as much again from the other systems. */
    [SHAPE_RUN2456] = {MCBM_2022, .noise_per_100_epochs = 16280, .collisions_per_100_epochs = 14,
                       .hits_per_collision = 50, .other_bytes = 70000},
    /* STS microslices of 92 kB. */
    [SHAPE_RUN2391] = {MCBM_2022, .noise_per_100_epochs = 5400, .collisions_per_100_epochs = 5,
                       .hits_per_collision = 50, .other_bytes = 23000},
    /* Most words are TS_MSB. */
    [SHAPE_SPARSE] = {MCBM_2022, .noise_per_100_epochs = 50, .other_bytes = 600},
    [SHAPE_DENSE_EPOCH] = {MCBM_2022, .noise_per_100_epochs = 50, .dense_epoch_hits = 1000000,
                           .other_bytes = 600},
};
