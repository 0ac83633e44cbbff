#include "jobs/workloads/md/state.h"

#include <stdlib.h>
#include <string.h>

int state_create(struct state *state, uint32_t count, struct triple box, struct error *error)
{
    *state = (struct state){
        .count = count,
        .box = box,
        .anchors = calloc(count, sizeof *state->anchors),
        .positions = calloc(count, sizeof *state->positions),
        .velocities = calloc(count, sizeof *state->velocities),
        .forces = calloc(count, sizeof *state->forces),
    };
    return state->anchors && state->positions && state->velocities && state->forces
               ? 0
               : error_no_memory(error);
}

void state_free(struct state *state)
{
    free(state->anchors);
    free(state->positions);
    free(state->velocities);
    free(state->forces);
    *state = (struct state){0};
}

int state_extend(struct state *state, uint32_t count, struct error *error)
{
    struct triple **arrays[] = {&state->anchors, &state->positions, &state->velocities,
                                &state->forces};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        struct triple *larger = reallocarray(*arrays[i], count, sizeof *larger);
        if (!larger)
            return error_no_memory(error);
        memset(larger + state->count, 0, (count - state->count) * sizeof *larger);
        *arrays[i] = larger;
    }
    state->count = count;
    return 0;
}

void state_anchor(struct state *state)
{
    for (uint32_t i = 0; i < state->count; i++) {
        for (int axis = 0; axis < AXES; axis++)
            state->anchors[i].of[axis] = wrapped(state->positions[i].of[axis], state->box.of[axis]);
        state->positions[i] = state->anchors[i];
    }
}

double state_kinetic_energy(const struct state *state)
{
    double sum = 0;
    for (uint32_t i = 0; i < state->count; i++)
        sum += length_squared(state->velocities[i]);
    return sum / 2;
}
