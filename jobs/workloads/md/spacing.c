#include "jobs/workloads/md/spacing.h"

#include <stdlib.h>
#include <string.h>

int spacing_create(struct spacing *spacing, const struct state *state, double distance,
                   struct error *error)
{
    uint32_t bucket_count = state->count | 1;
    *spacing = (struct spacing){
        .state = state,
        .distance = distance,
        .bucket_count = bucket_count,
        .firsts = malloc(bucket_count * sizeof *spacing->firsts),
        .nexts = malloc(state->count * sizeof *spacing->nexts),
    };
    if (!spacing->firsts || !spacing->nexts)
        return error_no_memory(error);
    memset(spacing->firsts, 0xFF, bucket_count * sizeof *spacing->firsts);
    /* In cells twice as wide as the distance, only the nearer neighbour on each axis matters. */
    for (int axis = 0; axis < AXES; axis++)
        spacing->cells[axis] = (int64_t)fmax(1, state->box.of[axis] / (2 * distance));
    return 0;
}

void spacing_free(struct spacing *spacing)
{
    free(spacing->firsts);
    free(spacing->nexts);
}

static uint32_t *bucket_of(const struct spacing *spacing, int64_t x, int64_t y, int64_t z)
{
    uint64_t row = (uint64_t)(z * spacing->cells[1] + y) * 0x9E3779B97F4A7C15ULL >> 33;
    return &spacing->firsts[(uint32_t)(row + (uint64_t)x) % spacing->bucket_count];
}

uint32_t spacing_try(struct spacing *spacing, uint32_t particle)
{
    const struct state *state = spacing->state;
    struct triple at = state->positions[particle];
    int64_t near[AXES][2];
    for (int axis = 0; axis < AXES; axis++) {
        int64_t cells = spacing->cells[axis];
        double place = at.of[axis] / state->box.of[axis] * (double)cells;
        near[axis][0] = (int64_t)place % cells;
        near[axis][1] = (near[axis][0] + (place - floor(place) < 0.5 ? cells - 1 : 1)) % cells;
    }
    for (int corner = 0; corner < 8; corner++) {
        uint32_t other = *bucket_of(spacing, near[0][corner & 1], near[1][corner >> 1 & 1],
                                    near[2][corner >> 2]);
        for (; other != NO_PARTICLE; other = spacing->nexts[other])
            if (length_squared(separation(at, state->positions[other], state->box)) <
                spacing->distance * spacing->distance)
                return other;
    }
    uint32_t *first = bucket_of(spacing, near[0][0], near[1][0], near[2][0]);
    spacing->nexts[particle] = *first;
    *first = particle;
    return NO_PARTICLE;
}

int spacing_check(const struct state *state, struct error *error)
{
    struct spacing spacing;
    int status = spacing_create(&spacing, state, OVERLAP_DISTANCE, error);
    for (uint32_t i = 0; status == 0 && i < state->count; i++) {
        uint32_t other = spacing_try(&spacing, i);
        if (other == NO_PARTICLE)
            continue;
        struct triple apart = separation(state->positions[i], state->positions[other], state->box);
        error_set(error, ERROR_DAMAGED,
                  "particles %u and %u overlap: they are %.3g apart, and %g is the least",
                  other + 1, i + 1, sqrt(length_squared(apart)), OVERLAP_DISTANCE);
        status = error_remedy(error, "lengths are in particle diameters, and the box is periodic; "
                                     "correct the units, or remove one of the two");
    }
    spacing_free(&spacing);
    return status;
}
