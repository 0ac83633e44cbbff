#include "jobs/workloads/md/settings.h"

#include "common/compute/number_text.h"
#include "common/compute/output_file.h"
#include "common/settings_file.h"
#include "common/text.h"
#include "jobs/workloads/md/averages.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum value_type {
    VALUE_REAL,  /* double */
    VALUE_WHOLE, /* uint64_t, like the next two */
    VALUE_SWITCH,
    VALUE_ENSEMBLE,
    VALUE_PATH /* char * */
};

struct setting {
    struct option_spec option;
    enum value_type type;
    size_t offset;
    double lowest, highest;
};

#define AT(member) offsetof(struct settings, member)
#define MOST_STEPS 1e12
#define DENSEST 2.0

enum {
    DEFAULT_TRAJECTORY_EVERY = 1000
};

static const struct settings defaults = {
    .fixed = {.ensemble = ENSEMBLE_NVT,
              .temperature = 1.2,
              .tau = 0.5,
              .dt = 0.005,
              .cutoff = 3,
              .skin = 0.4,
              .seed = 1,
              .thermo_every = 100},
    .steps = 1000,
    .equilibration = AUTOMATIC_EQUILIBRATION,
    .checkpoint_seconds = 300,
};

// clang-format off
static const struct setting table[] = {
    {{"particles", "N", "in a cube; needs --density or --packing-fraction", 0},
     VALUE_WHOLE, AT(fixed.particles), 2, MOST_PARTICLES},
    {{"density", "D", "particles per volume", 0},
     VALUE_REAL, AT(fixed.density), 1e-6, DENSEST},
    {{"packing-fraction", "P", "the share of the volume in spheres of diameter 1", 0},
     VALUE_REAL, AT(packing_fraction), 1e-6, 1},
    {{"start", "FILE", "take the particles from extended XYZ (its last frame) or NIST's layout", 0},
     VALUE_PATH, AT(start), 0, 0},
    {{"ensemble", "nve|nvt", "velocity Verlet alone, or with Nosé-Hoover (the default)", 0},
     VALUE_ENSEMBLE, AT(fixed.ensemble), 0, 0},
    {{"temperature", "T", "of the start and of the thermostat; default 1.2", 0},
     VALUE_REAL, AT(fixed.temperature), 0, 1e4},
    {{"tau", "TAU", "the thermostat's time constant; default 0.5", 0},
     VALUE_REAL, AT(fixed.tau), 1e-6, 1e6},
    {{"dt", "DT", "the time step; default 0.005", 0},
     VALUE_REAL, AT(fixed.dt), 1e-9, 10},
    {{"cutoff", "R", "at most half the box; default 3", 0},
     VALUE_REAL, AT(fixed.cutoff), OVERLAP_DISTANCE, LONGEST_BOX},
    {{"shift", NULL, "shift the potential to 0 at the cutoff", 0},
     VALUE_SWITCH, AT(fixed.shift), 0, 0},
    {{"skin", "S", "how far the neighbour list reaches beyond the cutoff; default 0.4", 0},
     VALUE_REAL, AT(fixed.skin), 0, 10},
    {{"steps", "S", "the step at which the run ends; default 1000", 0},
     VALUE_WHOLE, AT(steps), 0, MOST_STEPS},
    {{"equilibration", "S", "steps that the averages leave out; default: half, or more if needed", 0},
     VALUE_WHOLE, AT(equilibration), 0, MOST_STEPS},
    {{"seed", "K", "for the first positions and velocities; default 1", 0},
     VALUE_WHOLE, AT(fixed.seed), 0, 1e15},
    {{"thermo", "OUT.csv", "write temperature, energies and pressure", 0},
     VALUE_PATH, AT(thermo), 0, 0},
    {{"thermo-every", "S", "steps between its rows; default 100", 0},
     VALUE_WHOLE, AT(fixed.thermo_every), 1, MOST_STEPS},
    {{"trajectory", "OUT.xyz", "write positions and velocities as extended XYZ", 0},
     VALUE_PATH, AT(trajectory), 0, 0},
    {{"trajectory-every", "S", "steps between frames; default 1000; alone, it writes beside --thermo", 0},
     VALUE_WHOLE, AT(fixed.trajectory_every), 1, MOST_STEPS},
    {{"checkpoint", "FILE", "go on from it if it exists; write it at intervals, on SIGTERM and last", 0},
     VALUE_PATH, AT(checkpoint), 0, 0},
    {{"checkpoint-seconds", "T", "the longest time between checkpoints; default 300", 0},
     VALUE_REAL, AT(checkpoint_seconds), 0, 1e9},
    {{"checkpoint-every", "S", "also write one at each multiple of so many steps", 0},
     VALUE_WHOLE, AT(checkpoint_every), 1, MOST_STEPS},
};
// clang-format on

enum {
    SETTING_COUNT = sizeof table / sizeof *table
};

const struct option_spec *settings_options(void)
{
    static struct option_spec options[SETTING_COUNT + 1];
    for (size_t i = 0; i < SETTING_COUNT; i++)
        options[i] = table[i].option;
    return options;
}

static void *member_of(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static int store_number(struct settings *settings, const struct setting *setting, const char *text,
                        struct error *error)
{
    bool is_whole = setting->type == VALUE_WHOLE;
    double number = 0;
    /* Here nothing tells a decimal comma from one that groups thousands. */
    bool is_number = !strchr(text, ',') && number_read_whole(text, strchr(text, '\0'), &number);
    if (!is_number || !(number >= setting->lowest && number <= setting->highest) ||
        (is_whole && number != floor(number)))
        return error_set(error, ERROR_USAGE, "needs a %snumber from %.16g to %.16g, not '%.40s'",
                         is_whole ? "whole " : "", setting->lowest, setting->highest, text);
    if (is_whole)
        *(uint64_t *)member_of(settings, setting) = (uint64_t)number;
    else
        *(double *)member_of(settings, setting) = number;
    return 0;
}

static int store_choice(uint64_t *member, const char *text, const char *zero, const char *one,
                        struct error *error)
{
    *member = strcasecmp(text, one) == 0;
    return *member || strcasecmp(text, zero) == 0
               ? 0
               : error_set(error, ERROR_USAGE, "takes %s or %s, not '%.40s'", zero, one, text);
}

/* A relative path in a job file starts from that file's folder. */
static int store_path(char **member, const char *text, const char *job, struct error *error)
{
    const char *slash =
        job && *text != '/' && !output_file_is_standard(text) ? strrchr(job, '/') : NULL;
    char *path = NULL;
    if (!*text)
        return error_set(error, ERROR_USAGE, "needs a file name");
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - job) : 0, slash ? job : "", text) < 0)
        return error_no_memory(error);
    free(*member);
    *member = path;
    return 0;
}

static int store(struct settings *settings, const struct setting *setting, const char *text,
                 const char *job, struct error *error)
{
    void *member = member_of(settings, setting);
    int status;
    if (setting->type == VALUE_PATH)
        status = store_path(member, text, job, error);
    else if (setting->type == VALUE_SWITCH)
        status = store_choice(member, text, "false", "true", error);
    else if (setting->type == VALUE_ENSEMBLE)
        status = store_choice(member, text, "nve", "nvt", error);
    else
        status = store_number(settings, setting, text, error);
    return status < 0 ? error_prefix(error, "%s%s", job ? "" : "--", setting->option.name) : 0;
}

/* Ignores letter case, and takes _ for -. */
static const struct setting *find_setting(const char *key)
{
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        const char *name = setting->option.name, *at = key;
        while (*name && *name == (*at == '_' ? '-' : tolower((unsigned char)*at)))
            name++, at++;
        if (!*name && !*at)
            return setting;
    }
    return NULL;
}

/* Gives NULL for a list or a group. */
static const char *value_as_text(const config_setting_t *value, struct short_text *room)
{
    switch (config_setting_type(value)) {
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        snprintf(room->text, sizeof room->text, "%lld", config_setting_get_int64(value));
        return room->text;
    case CONFIG_TYPE_FLOAT:
        *number_write(room->text, config_setting_get_float(value)) = '\0';
        return room->text;
    case CONFIG_TYPE_BOOL:
        return config_setting_get_bool(value) ? "true" : "false";
    default:
        return config_setting_get_string(value);
    }
}

static int read_member(struct settings *settings, const config_setting_t *member, const char *job,
                       bool *seen, struct error *error)
{
    const char *key = config_setting_name(member);
    const struct setting *setting = find_setting(key);
    if (!setting) {
        error_set(error, ERROR_CONFIGURATION, "unknown setting %.100s", key);
        return error_remedy(error, "the keys are the options of 'lj-md run --help' from particles "
                                   "to checkpoint-every");
    }
    if (seen[setting - table])
        return error_set(error, ERROR_CONFIGURATION, "%s is set twice", setting->option.name);
    seen[setting - table] = true;
    struct short_text room;
    const char *text = value_as_text(member, &room);
    return text ? store(settings, setting, text, job, error)
                : error_set(error, ERROR_CONFIGURATION, "%s takes a single value", key);
}

static int read_job(struct settings *settings, const char *job, struct error *error)
{
    if (access(job, F_OK) != 0 && errno == ENOENT)
        return error_errno(error, ERROR_MISSING_INPUT, "%s: cannot read", job);
    struct settings_file file;
    bool seen[SETTING_COUNT] = {0};
    int status = settings_file_open(&file, job, error);
    if (status < 0 && strstr(error->message, "syntax error"))
        error_remedy(error, "write lines such as: dt = 0.005; ensemble = \"nvt\";");
    const config_setting_t *root = config_root_setting(&file.parsed), *member;
    for (unsigned i = 0; status == 0 && (member = config_setting_get_elem(root, i)); i++)
        if (read_member(settings, member, job, seen, error) < 0)
            status = settings_file_blame(&file, member, error);
    settings_file_close(&file);
    return status;
}

/* An option for the box replaces the job file's, also if that names it in another way. */
static void forget_box_if_given(struct settings *settings, const struct arguments *arguments)
{
    bool start = arguments_has(arguments, "start"), density = arguments_has(arguments, "density");
    bool fraction = arguments_has(arguments, "packing-fraction");
    if (!start && !density && !fraction)
        return;
    settings->overruled = settings->fixed.density > 0 && !density       ? "density"
                          : settings->packing_fraction > 0 && !fraction ? "packing-fraction"
                          : settings->start && !start                   ? "start"
                          : settings->fixed.particles && start          ? "particles"
                                                                        : NULL;
    if (start)
        settings->fixed.particles = 0;
    settings->fixed.density = settings->packing_fraction = 0;
    free(settings->start);
    settings->start = NULL;
}

int settings_read(struct settings *settings, const char *job, const struct arguments *arguments,
                  struct error *error)
{
    *settings = defaults;
    if (job && read_job(settings, job, error) < 0)
        return -1;
    forget_box_if_given(settings, arguments);
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        const char *text = arguments_value(arguments, setting->option.name);
        if (text && store(settings, setting, *text ? text : "true", NULL, error) < 0)
            return -1;
    }
    return 0;
}

static int complete_trajectory(struct settings *settings, struct error *error)
{
    if (settings->trajectory && !settings->fixed.trajectory_every)
        settings->fixed.trajectory_every = DEFAULT_TRAJECTORY_EVERY;
    if (settings->trajectory || !settings->fixed.trajectory_every)
        return 0;
    if (!settings->thermo || output_file_is_stream(settings->thermo))
        return error_set(error, ERROR_USAGE,
                         "trajectory-every needs trajectory, or a file as thermo");
    size_t stem = strlen(settings->thermo) - (text_ends_with(settings->thermo, ".csv") ? 4 : 0);
    char *path = NULL;
    if (asprintf(&path, "%.*s.xyz", (int)stem, settings->thermo) < 0)
        return error_no_memory(error);
    settings->trajectory = path;
    return 0;
}

int settings_complete(struct settings *settings, struct error *error)
{
    struct fixed_settings *fixed = &settings->fixed;
    int boxes = (fixed->density > 0) + (settings->packing_fraction > 0) + !!settings->start;
    if (boxes != 1)
        return error_set(error, ERROR_USAGE, "give %s of density, packing-fraction and start",
                         boxes ? "only one" : "one");
    if (!settings->start && !fixed->particles)
        return error_set(error, ERROR_USAGE, "give the number of particles");
    if (settings->packing_fraction > 0)
        fixed->density = settings->packing_fraction * 6 / M_PI;
    if (fixed->ensemble == ENSEMBLE_NVT && fixed->temperature == 0)
        return error_set(error, ERROR_USAGE, "nvt needs a temperature above 0");
    if (fixed->ensemble == ENSEMBLE_NVT && fixed->tau < 2 * fixed->dt) {
        error_set(error, ERROR_USAGE,
                  "with a tau of %g and a dt of %g the thermostat would blow up", fixed->tau,
                  fixed->dt);
        return error_remedy(error, "tau must be at least 2 times dt, and usually is 100 times");
    }
    if (settings->equilibration != AUTOMATIC_EQUILIBRATION &&
        settings->equilibration > settings->steps)
        return error_set(error, ERROR_USAGE, "the equilibration is longer than the run's %s steps",
                         text_count(settings->steps).text);
    if (settings->steps / fixed->thermo_every > MOST_THERMO_ROWS) {
        error_set(error, ERROR_USAGE, "the log would have more than %s rows",
                  text_count(MOST_THERMO_ROWS).text);
        return error_remedy(error, "raise thermo-every");
    }
    if (settings->checkpoint &&
        (output_file_is_stream(settings->checkpoint) ||
         (settings->trajectory && output_file_is_stream(settings->trajectory))))
        return error_set(error, ERROR_USAGE,
                         "a checkpoint and its trajectory must be files, as a rerun reads them");
    return complete_trajectory(settings, error);
}

void settings_free(struct settings *settings)
{
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++)
        if (setting->type == VALUE_PATH)
            free(*(char **)member_of(settings, setting));
    *settings = (struct settings){0};
}

int settings_make_model(const struct fixed_settings *fixed, const struct state *state,
                        struct model *model, struct error *error)
{
    double side = shortest_side(state->box);
    /* A side that follows from the density may be rounded down. */
    double cutoff = fmin(fixed->cutoff, side / 2);
    if (fixed->cutoff > cutoff * (1 + 1e-14)) {
        error_set(error, ERROR_USAGE,
                  "the cutoff %.15g is more than half the box, which is %.15g long", fixed->cutoff,
                  side);
        return error_remedy(error, "use a shorter cutoff, or more particles");
    }
    *model = (struct model){
        .count = state->count,
        .box = state->box,
        .cutoff = cutoff,
        /* The search for neighbours must not reach around the box. */
        .skin = fmin(fixed->skin, side / 4),
        .energy_shift = fixed->shift ? pair_energy(cutoff * cutoff) : 0,
        .dt = fixed->dt,
        .has_thermostat = fixed->ensemble == ENSEMBLE_NVT,
        .temperature = fixed->temperature,
        .tau = fixed->tau,
    };
    return 0;
}

const char *settings_difference(const struct fixed_settings *first,
                                const struct fixed_settings *second)
{
    _Static_assert(AT(fixed) == 0, "the table's offsets serve the fixed settings too");
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++)
        if (setting->offset < sizeof *first &&
            memcmp((const char *)first + setting->offset, (const char *)second + setting->offset,
                   sizeof(uint64_t)) != 0)
            return setting->option.name;
    return first->start_digest != second->start_digest ? "start" : NULL;
}
