/* The CPU's step. Its result depends neither on the vectors' width nor on the number of threads. */
#include "common/clock.h"
#include "jobs/workloads/md/cpu/pacer.h"
#include "jobs/workloads/md/cpu/system.h"
#include "jobs/workloads/md/engine.h"

#include <stdlib.h>

/* With fewer, a thread costs more in waiting than it saves. */
enum {
    PARTICLES_PER_THREAD = 128
};

struct cpu {
    struct engine engine;
    struct system system;
    struct pacer pacer;
    /* The thermostat's factor at the end of the last step, which the velocities still lack. */
    double owed_factor;
};

enum {
    LIST_IS_STALE = 1,
    BLEW_UP = 2
};

/* The first half of the step. Returns the flags above. */
static int kick_and_drift(struct cpu *cpu, double factor)
{
    const struct system *system = &cpu->system;
    int flags = 0;
#pragma omp parallel num_threads(system->threads) reduction(| : flags)
    {
        const struct model model = cpu->engine.model;
        const double owed = cpu->owed_factor, leeway = model.skin * model.skin / 4;
#pragma omp for schedule(static) nowait
        for (uint32_t i = 0; i < model.count; i++) {
            struct triple velocity, moved;
#pragma GCC unroll 3
            for (int axis = 0; axis < AXES; axis++) {
                velocity.of[axis] = system->velocities[i].of[axis] * owed * factor +
                                    model.dt / 2 * system->forces[i].of[axis];
                system->velocities[i].of[axis] = velocity.of[axis];
                system->sites[i].at.of[axis] += model.dt * velocity.of[axis];
                moved.of[axis] = system->sites[i].at.of[axis] - system->anchors[i].of[axis];
            }
            flags |= length_squared(moved) > leeway ? LIST_IS_STALE : 0;
            flags |= is_too_fast(&model, length_squared(velocity)) ? BLEW_UP : 0;
        }
    }
    return flags;
}

static int rebuild(struct cpu *cpu, struct error *error)
{
    struct system *system = &cpu->system;
    const struct model *model = &cpu->engine.model;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < model->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            system->anchors[i].of[axis] =
                wrapped(system->sites[i].at.of[axis], model->box.of[axis]);
    cpu->engine.list_builds++;
    return system_build_list(system, error);
}

static int force_chunk(const struct system *system, uint32_t number, double kick, bool measure)
{
    const struct chunk *chunk = &system->chunks[number];
    const uint32_t *list = chunk->list, end = chunk_end(system, number);
    struct chunk_totals totals = {0};
    int flags = 0;
    for (uint32_t group = 0, first = number * CHUNK; first < end; group++, first += GROUP) {
        struct group_sums sums;
        system->kernels->sum_pairs(system->model, system->sites, system->sites + first, list,
                                   chunk->lengths[group], measure, &sums);
        list += (size_t)chunk->lengths[group] * GROUP;
        for (uint32_t lane = 0, i = first; lane < GROUP && i < end; lane++, i++) {
#pragma GCC unroll 3
            for (int axis = 0; axis < AXES; axis++) {
                system->forces[i].of[axis] = sums.force[axis][lane];
                system->velocities[i].of[axis] += kick * sums.force[axis][lane];
            }
            double speed_squared = length_squared(system->velocities[i]);
            flags |= is_too_fast(system->model, speed_squared) ? BLEW_UP : 0;
            totals.speeds_squared += speed_squared;
            totals.energy += sums.energy[lane];
            totals.virial += sums.virial[lane];
        }
    }
    system->totals[number] = totals;
    return flags;
}

/* The second half of the step. The potential and the virial are right only with `measure`. */
static int force_and_kick(struct cpu *cpu, double kick, bool measure)
{
    const struct system *system = &cpu->system;
    int flags = 0;
    shares_deal(system->shares, system->threads, system->chunk_count);
#pragma omp parallel num_threads(system->threads) reduction(| : flags)
    for (struct turn turn = {0}; shares_take(system->shares, system->threads, &turn);)
        flags |= force_chunk(system, turn.chunk, kick, measure);

    struct chunk_totals sum = {0};
    for (uint32_t chunk = 0; chunk < system->chunk_count; chunk++) {
        sum.speeds_squared += system->totals[chunk].speeds_squared;
        sum.energy += system->totals[chunk].energy;
        sum.virial += system->totals[chunk].virial;
    }
    struct readings *readings = &cpu->engine.readings;
    readings->heat.kinetic = sum.speeds_squared / 2;
    readings->potential = sum.energy / 2;
    readings->virial = sum.virial / 2;
    return flags;
}

static int take_step(struct cpu *cpu, bool measure, struct error *error)
{
    struct engine *engine = &cpu->engine;
    const struct model *model = &engine->model;
    engine->step++;
    int flags = kick_and_drift(cpu, thermostat_half_step(model, &engine->readings.heat));
    if (flags & BLEW_UP)
        return engine_blew_up(model, engine->step, error);
    if (!(flags & LIST_IS_STALE))
        system_move_ghosts(&cpu->system);
    else if (rebuild(cpu, error) < 0)
        return -1;
    if (force_and_kick(cpu, model->dt / 2, measure) & BLEW_UP)
        return engine_blew_up(model, engine->step, error);
    cpu->owed_factor = thermostat_half_step(model, &engine->readings.heat);
    return 0;
}

static int advance(struct engine *engine, uint32_t steps, bool measure, struct error *error)
{
    struct cpu *cpu = (struct cpu *)engine;
    struct pacer *pacer = &cpu->pacer;
    double last = clock_seconds();
    clock_t counted = clock();
    for (uint32_t left = steps; left > 0; left--) {
        if (take_step(cpu, measure && left == 1, error) < 0)
            return -1;
        pacer->steps++;
        pacer->seconds += clock_lap(&last);
        if (left == 1 || pacer_is_due(pacer)) {
            clock_t before = counted;
            counted = clock();
            pacer->cpu_seconds += (double)(counted - before) / CLOCKS_PER_SEC;
        }
        if (pacer_is_due(pacer)) {
            pacer_decide(pacer);
            cpu->system.threads = pacer->threads;
        }
    }
    return 0;
}

static int save(struct engine *engine, struct state *state, struct error *error)
{
    (void)error;
    const struct cpu *cpu = (struct cpu *)engine;
    const struct system *system = &cpu->system;
    state->step = engine->step;
    state->heat = engine->readings.heat;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < state->count; i++) {
        uint32_t id = system->ids[i];
        state->anchors[id] = system->anchors[i];
        state->positions[id] = system->sites[i].at;
        state->forces[id] = system->forces[i];
        for (int axis = 0; axis < AXES; axis++)
            state->velocities[id].of[axis] = system->velocities[i].of[axis] * cpu->owed_factor;
    }
    return 0;
}

static void destroy(struct engine *engine)
{
    system_free(&((struct cpu *)engine)->system);
    free(engine);
}

static const struct kernels *kernels_for(enum simd_level level)
{
#ifdef __x86_64__
    if (level != SIMD_NONE)
        return level == SIMD_AVX512 ? &md_kernels_avx512 : &md_kernels_avx2;
#endif
    (void)level;
    return &md_kernels_scalar;
}

int cpu_useful_threads(const struct model *model, int threads)
{
    int useful = (int)((model->count + PARTICLES_PER_THREAD - 1) / PARTICLES_PER_THREAD);
    return threads < useful ? threads : useful;
}

struct engine *cpu_engine_create(const struct model *model, const struct state *state,
                                 struct execution *execution, struct error *error)
{
    struct cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        error_no_memory(error);
        return NULL;
    }
    execution->threads = cpu_useful_threads(model, execution->threads);
    cpu->engine = (struct engine){advance, save, destroy, *model, state->step, .list_builds = 1};
    cpu->owed_factor = 1;
    cpu->pacer.threads = cpu->pacer.most_threads = execution->threads;
    if (system_create(&cpu->system, &cpu->engine.model, state, kernels_for(execution->simd),
                      execution->threads, error) < 0) {
        destroy(&cpu->engine);
        return NULL;
    }
    system_move_ghosts(&cpu->system);
    force_and_kick(cpu, 0, true);
    cpu->engine.readings.heat = state->heat;
    return &cpu->engine;
}
