#include "jobs/workloads/md/simulation.h"

#include "common/clock.h"
#include "common/compute/output_file.h"
#include "common/text.h"
#include "jobs/workloads/md/start.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

/* The engine is left alone for about this long, which bounds the answer to a signal. */
static const double SECONDS_PER_STRETCH = 0.1;
enum {
    LONGEST_STRETCH = 1 << 20
};

static int read_start(struct simulation *simulation, struct error *error)
{
    const char *path = simulation->settings.start;
    struct fixed_settings *fixed = &simulation->settings.fixed;
    struct state *state = &simulation->record.state;
    if (configuration_read(path, state, &simulation->velocities, error) < 0)
        return -1;
    if (state->count < 2)
        return error_set(error, ERROR_DAMAGED, "%s: a run needs at least 2 particles", path);
    if (fixed->particles && fixed->particles != state->count)
        return error_set(error, ERROR_USAGE, "%s has %s particles, not %s", path,
                         text_count(state->count).text, text_count(fixed->particles).text);
    size_t size = state->count * sizeof(struct triple);
    uint64_t digest = XXH3_64bits(&state->box, sizeof state->box);
    digest = XXH3_64bits_withSeed(state->positions, size, digest);
    fixed->start_digest = XXH3_64bits_withSeed(state->velocities, size, digest);
    fixed->particles = state->count;
    return 0;
}

static int make_box(struct simulation *simulation, struct error *error)
{
    const struct fixed_settings *fixed = &simulation->settings.fixed;
    double side = cbrt((double)fixed->particles / fixed->density);
    return state_create(&simulation->record.state, (uint32_t)fixed->particles,
                        (struct triple){{side, side, side}}, error);
}

int simulation_prepare(struct simulation *simulation, struct error *error)
{
    if ((simulation->settings.start ? read_start : make_box)(simulation, error) < 0)
        return -1;
    return settings_make_model(&simulation->settings.fixed, &simulation->record.state,
                               &simulation->model, error);
}

static int check_writable(const char *path, struct error *error)
{
    if (!path)
        return 0;
    atomic_file_sweep(path);
    return output_file_check(path, error);
}

static int make_first_state(struct simulation *simulation, struct error *error)
{
    const struct fixed_settings *fixed = &simulation->settings.fixed;
    struct state *state = &simulation->record.state;
    if (engine_check(&simulation->model, simulation->settings.steps,
                     &simulation->placement.execution, error) < 0)
        return -1;
    if (!simulation->settings.start && start_place_particles(state, fixed->seed, error) < 0)
        return -1;
    if (simulation->velocities == VELOCITIES_LACK_MASSES) {
        error_set(error, ERROR_DAMAGED,
                  "%s: has momenta but no masses, so the velocities are unknown",
                  simulation->settings.start);
        return error_remedy(
            error,
            "add masses (in ASE: set_masses), or leave out the momenta to draw new velocities");
    }
    if (simulation->velocities == VELOCITIES_ABSENT)
        start_draw_velocities(state, fixed->temperature, fixed->seed);
    for (uint32_t i = 0; i < state->count; i++)
        if (is_too_fast(&simulation->model, length_squared(state->velocities[i])))
            return engine_blew_up(&simulation->model, 0, error);
    state->heat.kinetic = state_kinetic_energy(state);
    return 0;
}

static int fetch_state(struct simulation *simulation, struct error *error)
{
    struct state *state = &simulation->record.state;
    return state->step == simulation->step
               ? 0
               : simulation->engine->save(simulation->engine, state, error);
}

static bool is_multiple(uint64_t step, uint64_t interval)
{
    return interval > 0 && step % interval == 0;
}

/* Adds the row and the frame that are due. With `those_not_due` it adds the others: they end the
 * files, but are in no checkpoint, because a longer run would not have them. */
static int take_down(struct simulation *simulation, bool those_not_due, struct error *error)
{
    const struct fixed_settings *fixed = &simulation->settings.fixed;
    uint64_t step = simulation->step;
    struct thermo_row row = {step, simulation->engine->readings};
    if (is_multiple(step, fixed->thermo_every) != those_not_due &&
        thermo_add(&simulation->record.thermo, row, error) < 0)
        return -1;
    if (!simulation->trajectory || is_multiple(step, fixed->trajectory_every) == those_not_due)
        return 0;
    return fetch_state(simulation, error) < 0
               ? -1
               : trajectory_add(simulation->trajectory, &simulation->record.state,
                                (double)step * fixed->dt, error);
}

static int save_checkpoint(struct simulation *simulation, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    struct record *record = &simulation->record;
    if (!settings->checkpoint)
        return 0;
    if (fetch_state(simulation, error) < 0 ||
        (simulation->trajectory &&
         trajectory_mark(simulation->trajectory, simulation->sync, &record->trajectory, error) < 0))
        return -1;
    return checkpoint_save(settings->checkpoint, &settings->fixed, record, simulation->sync, error);
}

static int open_trajectory(struct simulation *simulation, const struct record *record,
                           struct error *error)
{
    const struct settings *settings = &simulation->settings;
    if (!settings->trajectory)
        return 0;
    simulation->trajectory = trajectory_open(
        settings->trajectory, settings->checkpoint ? &record->trajectory : NULL, error);
    return simulation->trajectory ? 0 : -1;
}

/* Returns 1, or 0 without a checkpoint, or -1. */
static int load_checkpoint(struct simulation *simulation, struct record *saved, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    if (state_create(&saved->state, simulation->model.count, simulation->model.box, error) < 0)
        return -1;
    int found = checkpoint_load(settings->checkpoint, &settings->fixed, saved, error);
    if (found <= 0)
        return found;
    if (saved->state.step > settings->steps) {
        error_set(error, ERROR_CONFIGURATION, "%s: the checkpoint is at step %s, beyond the last",
                  settings->checkpoint, text_count(saved->state.step).text);
        return error_remedy(error, "raise steps, or remove the checkpoint to start anew");
    }
    return open_trajectory(simulation, saved, error) < 0 ? -1 : 1;
}

/* A checkpoint only saves time: from step 0 the run gives the same result. */
static int set_checkpoint_aside(const struct simulation *simulation, struct error *error)
{
    const char *path = simulation->settings.checkpoint;
    char *aside = NULL;
    if (asprintf(&aside, "%s.damaged", path) < 0)
        return error_no_memory(error);
    int status = 0;
    if (rename(path, aside) != 0)
        status = error_errno(error, ERROR_CANNOT_CREATE,
                             "%s: cannot set the damaged checkpoint aside", path);
    else if (simulation->on_bad_checkpoint)
        simulation->on_bad_checkpoint(error->message, aside);
    free(aside);
    return status;
}

/* Returns 1 if the run goes on from its checkpoint, or 0 if it starts anew, or -1. */
static int resume(struct simulation *simulation, struct error *error)
{
    struct record other = {0};
    int found = load_checkpoint(simulation, &other, error);
    if (found > 0) {
        struct record saved = other;
        other = simulation->record;
        simulation->record = saved;
    }
    thermo_free(&other.thermo);
    state_free(&other.state);
    return found < 0 && error->kind == ERROR_DAMAGED ? set_checkpoint_aside(simulation, error)
                                                     : found;
}

static int begin(struct simulation *simulation, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    struct record *record = &simulation->record;
    if (check_writable(settings->thermo, error) < 0 ||
        check_writable(settings->checkpoint, error) < 0)
        return -1;
    int resumed = settings->checkpoint ? resume(simulation, error) : 0;
    if (resumed < 0 || (!resumed && (make_first_state(simulation, error) < 0 ||
                                     open_trajectory(simulation, record, error) < 0)))
        return -1;
    simulation->step = simulation->first_step = record->state.step;
    simulation->engine =
        engine_create(&simulation->model, &record->state, settings->steps - simulation->step,
                      &simulation->placement, error);
    if (!simulation->engine)
        return -1;
    return resumed ? 0 : take_down(simulation, false, error);
}

static uint32_t steps_to_next_output(const struct simulation *simulation, uint32_t most)
{
    const struct settings *settings = &simulation->settings;
    const uint64_t intervals[] = {settings->steps, settings->fixed.thermo_every,
                                  settings->fixed.trajectory_every, settings->checkpoint_every};
    for (size_t i = 0; i < sizeof intervals / sizeof *intervals; i++)
        if (intervals[i] > 0 && intervals[i] - simulation->step % intervals[i] < most)
            most = (uint32_t)(intervals[i] - simulation->step % intervals[i]);
    return most;
}

static int take_steps(struct simulation *simulation, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    double start = clock_seconds(), last_checkpoint = start;
    uint32_t stretch = 1;
    simulation->on_progress(simulation->context, simulation);
    while (simulation->step < settings->steps && !*simulation->stop) {
        uint32_t steps = steps_to_next_output(simulation, stretch);
        uint64_t end = simulation->step + steps;
        bool measure = end == settings->steps || is_multiple(end, settings->fixed.thermo_every);
        double before = clock_seconds();
        if (simulation->engine->advance(simulation->engine, steps, measure, error) < 0)
            return -1;
        double fitting = steps * SECONDS_PER_STRETCH / (clock_seconds() - before);
        stretch = (uint32_t)fmax(1, fmin(fitting, fmin(4.0 * stretch, LONGEST_STRETCH)));
        simulation->step = end;
        if (take_down(simulation, false, error) < 0)
            return -1;
        if (simulation->step < settings->steps &&
            (is_multiple(simulation->step, settings->checkpoint_every) ||
             clock_seconds() - last_checkpoint >= settings->checkpoint_seconds)) {
            if (save_checkpoint(simulation, error) < 0)
                return -1;
            last_checkpoint = clock_seconds();
        }
        simulation->stepping_seconds = clock_seconds() - start;
        simulation->on_progress(simulation->context, simulation);
    }
    return 0;
}

static int report_stop(const struct simulation *simulation, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    error_set(error, ERROR_INTERRUPTED, "told to stop at step %s of %s",
              text_count(simulation->step).text, text_count(settings->steps).text);
    return settings->checkpoint
               ? error_remedy(error, "the same command goes on from %s", settings->checkpoint)
               : error_remedy(error, "with --checkpoint, a run can go on where it stopped");
}

int simulation_run(struct simulation *simulation, struct error *error)
{
    const struct settings *settings = &simulation->settings;
    if (begin(simulation, error) < 0 || take_steps(simulation, error) < 0 ||
        save_checkpoint(simulation, error) < 0)
        return -1;
    if (simulation->step < settings->steps)
        return report_stop(simulation, error);
    if (take_down(simulation, true, error) < 0 ||
        averages_compute(&simulation->averages, &simulation->record.thermo, &simulation->model,
                         settings->equilibration, error) < 0 ||
        (simulation->trajectory &&
         trajectory_commit(simulation->trajectory, simulation->sync, error) < 0))
        return -1;
    /* Last, so that a log stands for a run with all its files. */
    return settings->thermo ? thermo_write(&simulation->record.thermo, &simulation->model,
                                           settings->thermo, simulation->sync, error)
                            : 0;
}

void simulation_free(struct simulation *simulation)
{
    if (simulation->engine)
        simulation->engine->destroy(simulation->engine);
    trajectory_close(simulation->trajectory);
    thermo_free(&simulation->record.thermo);
    state_free(&simulation->record.state);
    settings_free(&simulation->settings);
}
