/* The text inputs of lj-md: files of particles, and job files. */
#include "jobs/workloads/md/files/configuration.h"
#include "jobs/workloads/md/settings.h"
#include "tests/fuzz/harness.h"

static void read_particles(struct sample sample)
{
    struct error error;
    struct state state = {0};
    enum velocities velocities;
    const char *path = sample_save(sample, "input.xyz");
    if (succeeded(configuration_read(path, &state, &velocities, &error), &error))
        for (uint32_t i = 0; i < state.count; i++)
            for (int axis = 0; axis < 3; axis++)
                demand(state.positions[i].of[axis] >= 0 &&
                           state.positions[i].of[axis] < state.box.of[axis],
                       "a particle lies in the box");
    state_free(&state);
}

static void read_job(struct sample sample)
{
    struct error error;
    struct settings settings;
    const char *path = sample_save(sample, "input.cfg");
    if (succeeded(settings_read(&settings, path, &(struct arguments){0}, &error), &error) &&
        succeeded(settings_complete(&settings, &error), &error))
        demand(settings.fixed.dt > 0 && settings.fixed.cutoff > 0 &&
                   settings.fixed.thermo_every > 0,
               "the settings make a run");
    settings_free(&settings);
}

void fuzz(struct sample sample)
{
    (sample.choice % 2 ? read_job : read_particles)(sample);
}
