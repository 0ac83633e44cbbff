/* The settings of a run. Each is an option and a key of the job file; the option wins. */
#ifndef CBM_MD_SETTINGS_H
#define CBM_MD_SETTINGS_H

#include "common/arguments.h"
#include "jobs/workloads/md/state.h"

enum ensemble {
    ENSEMBLE_NVE,
    ENSEMBLE_NVT
};

/* What must stay the same for a run to go on from a checkpoint, which stores this struct. */
struct fixed_settings {
    uint64_t particles;
    double density;        /* 0 with a start file */
    uint64_t start_digest; /* of that file's particles */
    uint64_t ensemble;
    double temperature, tau, dt, cutoff, skin;
    uint64_t shift, seed;
    uint64_t thermo_every, trajectory_every; /* the latter is 0 without a trajectory */
};

struct settings {
    struct fixed_settings fixed;
    double packing_fraction; /* settings_complete turns it into the density */
    uint64_t steps;
    uint64_t equilibration;    /* the first step of the averages, or AUTOMATIC_EQUILIBRATION */
    uint64_t checkpoint_every; /* 0 to go by the clock alone */
    double checkpoint_seconds;
    char *start, *thermo, *trajectory, *checkpoint; /* may be NULL */
    const char *overruled; /* a key of the job file that an option of another name replaces */
};

/* The options, for a command's table. */
const struct option_spec *settings_options(void);

/* The defaults, then the job file, which may be NULL, then the options. Call settings_free after a
 * failure too. */
int settings_read(struct settings *settings, const char *job, const struct arguments *arguments,
                  struct error *error);
/* Checks that they make a run, and fills in those that follow from others. */
int settings_complete(struct settings *settings, struct error *error);
void settings_free(struct settings *settings);

/* Fails if the cutoff does not fit into the state's box. */
int settings_make_model(const struct fixed_settings *fixed, const struct state *state,
                        struct model *model, struct error *error);
/* The name of a setting in which they differ, or NULL. */
const char *settings_difference(const struct fixed_settings *first,
                                const struct fixed_settings *second);

#endif
