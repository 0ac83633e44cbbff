#include "jobs/workloads/md/cli/commands.h"

#include "common/clock.h"
#include "jobs/workloads/md/files/configuration.h"
#include "jobs/workloads/md/files/trajectory.h"
#include "jobs/workloads/md/settings.h"

static const struct option_spec options[] = {
    {"cutoff", "R", "at most half the box; default 3", 0},
    {"shift", NULL, "shift the potential to 0 at the cutoff", 0},
    {"forces", "OUT.xyz", "write the force on each particle as extended XYZ", 0},
    {"json", NULL, "print one JSON object", 0},
    {0},
};

/* The energy of the pairs beyond the cutoff, if the density is uniform there. */
static double tail_energy(const struct model *model)
{
    double density = model->count / box_volume(model->box), inverse3 = pow(model->cutoff, -3);
    return 8 * M_PI / 3 * model->count * density * (inverse3 * inverse3 * inverse3 / 3 - inverse3);
}

static int write_forces(const struct arguments *arguments, struct engine *engine,
                        struct state *state, struct error *error)
{
    const char *path = arguments_value(arguments, "forces");
    if (!path)
        return 0;
    struct trajectory *file = trajectory_open(path, NULL, error);
    int status = -1;
    if (file && engine->save(engine, state, error) == 0 &&
        trajectory_add_forces(file, state, engine->readings.potential, error) == 0)
        status = trajectory_commit(file, !arguments_has(arguments, "no-sync"), error);
    trajectory_close(file);
    return status;
}

static json_t *evaluate(const struct arguments *arguments, struct state *state,
                        struct placement *placement, struct error *error)
{
    struct settings settings;
    int status = settings_read(&settings, NULL, arguments, error);
    struct fixed_settings fixed = settings.fixed;
    settings_free(&settings);
    fixed.skin = 0;
    struct model model;
    enum velocities velocities;
    if (status < 0 || execution_parse(&placement->execution, arguments, error) < 0 ||
        configuration_read(arguments->words[0], state, &velocities, error) < 0)
        return NULL;
    if (settings_make_model(&fixed, state, &model, error) < 0) {
        error_prefix(error, "%s", arguments->words[0]);
        return NULL;
    }
    struct engine *engine = engine_create(&model, state, 0, placement, error);
    if (!engine)
        return NULL;
    json_t *results = NULL;
    if (write_forces(arguments, engine, state, error) == 0 &&
        !(results = json_pack("{sf sf sf}", "potential", engine->readings.potential, "virial",
                              engine->readings.virial, "tail", tail_energy(&model))))
        error_no_memory(error);
    engine->destroy(engine);
    return results;
}

static void print(json_t *results, bool as_json)
{
    if (as_json) {
        json_dumpf(results, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach (results, name, value)
        printf("%-10s %.12g\n", name, json_real_value(value));
}

static bool holds_forces(const struct old_file *file)
{
    return old_file_contains(file, " Properties=species:S:1:pos:R:3:forces:R:3 energy=");
}

static int run(const struct arguments *arguments, struct error *error)
{
    double start = clock_seconds();
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "name one file of particles");
    const struct file_use files[] = {
        {arguments->words[0], "the input", NULL},
        {arguments_value(arguments, "forces"), "the forces", holds_forces},
        {arguments_value(arguments, "summary"), "the summary", is_summary},
    };
    if (overwrite_check(files, sizeof files / sizeof *files, arguments, error) < 0 ||
        summary_check(arguments_value(arguments, "summary"), error) < 0)
        return -1;
    struct state state = {0};
    struct placement placement = {0};
    json_t *results = evaluate(arguments, &state, &placement, error);
    state_free(&state);
    json_t *summary = start_summary(&placement, start, results ? NULL : error);
    if (!results)
        return finish_summary(arguments, summary, -1);
    print(results, arguments_has(arguments, "json"));
    json_object_update_new(summary, results);
    return finish_summary(arguments, summary, 0);
}

const struct command energy_command = {
    .name = "energy",
    .usage = "FILE [--cutoff R] [--json] [OPTIONS]",
    .summary = "Compute the potential energy, the virial and the tail correction of particles",
    .details = "The file is in extended XYZ, of which the last frame counts, or in NIST's layout.\n"
               "The results are totals of the box. The potential does not include the tail.\n",
    .examples = "  lj-md energy lj_sample_config_periodic1.txt --cutoff 3 --json\n"
                "  lj-md energy frames.xyz --forces forces.xyz --backend reference\n",
    .options = {options, shared_options},
    .run = run,
};
