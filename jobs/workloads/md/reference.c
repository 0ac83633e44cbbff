/* The backend that reads like the definition: all pairs, one thread, no list. */
#include "jobs/workloads/md/engine.h"

#include <stdlib.h>
#include <string.h>

struct reference {
    struct engine engine;
    struct state state;
};

static void compute_forces(struct reference *reference)
{
    const struct model *model = &reference->engine.model;
    struct state *state = &reference->state;
    struct readings *readings = &reference->engine.readings;
    readings->potential = readings->virial = 0;
    memset(state->forces, 0, state->count * sizeof *state->forces);
    for (uint32_t i = 0; i < state->count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            struct triple r = separation(state->positions[i], state->positions[j], model->box);
            double r2 = length_squared(r);
            if (r2 >= model->cutoff * model->cutoff)
                continue;
            double inverse6 = 1 / (r2 * r2 * r2), virial = 24 * inverse6 * (2 * inverse6 - 1);
            readings->potential += pair_energy(r2) - model->energy_shift;
            readings->virial += virial;
            for (int axis = 0; axis < AXES; axis++) {
                state->forces[i].of[axis] += virial / r2 * r.of[axis];
                state->forces[j].of[axis] -= virial / r2 * r.of[axis];
            }
        }
    }
}

static void apply_thermostat(struct reference *reference)
{
    struct state *state = &reference->state;
    double factor = thermostat_half_step(&reference->engine.model, &state->heat);
    for (uint32_t i = 0; i < state->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            state->velocities[i].of[axis] *= factor;
}

static int kick(struct reference *reference, struct error *error)
{
    const struct model *model = &reference->engine.model;
    struct state *state = &reference->state;
    for (uint32_t i = 0; i < state->count; i++) {
        for (int axis = 0; axis < AXES; axis++)
            state->velocities[i].of[axis] += model->dt / 2 * state->forces[i].of[axis];
        if (is_too_fast(model, length_squared(state->velocities[i])))
            return engine_blew_up(model, state->step, error);
    }
    state->heat.kinetic = state_kinetic_energy(state);
    return 0;
}

static void drift(struct state *state, double dt)
{
    for (uint32_t i = 0; i < state->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            state->positions[i].of[axis] += dt * state->velocities[i].of[axis];
    state_anchor(state);
}

static int advance(struct engine *engine, uint32_t steps, bool measure, struct error *error)
{
    (void)measure;
    struct reference *reference = (struct reference *)engine;
    for (uint32_t i = 0; i < steps; i++) {
        engine->step = ++reference->state.step;
        apply_thermostat(reference);
        if (kick(reference, error) < 0)
            return -1;
        drift(&reference->state, engine->model.dt);
        compute_forces(reference);
        if (kick(reference, error) < 0)
            return -1;
        apply_thermostat(reference);
    }
    engine->readings.heat = reference->state.heat;
    return 0;
}

static void copy_state(struct state *to, const struct state *from)
{
    size_t size = from->count * sizeof(struct triple);
    to->step = from->step;
    to->heat = from->heat;
    memcpy(to->anchors, from->anchors, size);
    memcpy(to->positions, from->positions, size);
    memcpy(to->velocities, from->velocities, size);
    memcpy(to->forces, from->forces, size);
}

static int save(struct engine *engine, struct state *state, struct error *error)
{
    (void)error;
    copy_state(state, &((struct reference *)engine)->state);
    return 0;
}

static void destroy(struct engine *engine)
{
    state_free(&((struct reference *)engine)->state);
    free(engine);
}

struct engine *reference_engine_create(const struct model *model, const struct state *state,
                                       struct error *error)
{
    struct reference *reference = calloc(1, sizeof *reference);
    if (!reference) {
        error_no_memory(error);
        return NULL;
    }
    reference->engine =
        (struct engine){advance, save, destroy, *model, state->step, {.heat = state->heat}, 0};
    if (state_create(&reference->state, state->count, state->box, error) < 0) {
        destroy(&reference->engine);
        return NULL;
    }
    copy_state(&reference->state, state);
    compute_forces(reference);
    return &reference->engine;
}
