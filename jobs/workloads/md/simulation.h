/* A run from its start or its checkpoint to its last step, with all its files. */
#ifndef CBM_MD_SIMULATION_H
#define CBM_MD_SIMULATION_H

#include "jobs/workloads/md/averages.h"
#include "jobs/workloads/md/engine.h"
#include "jobs/workloads/md/files/checkpoint.h"
#include "jobs/workloads/md/files/configuration.h"

#include <stdatomic.h>

/* The caller sets the first group and leaves the rest 0. */
struct simulation {
    struct settings settings;
    struct placement placement;
    bool sync;
    const atomic_bool *stop;
    /* Called once before the first step, then about ten times a second or more often. */
    void (*on_progress)(void *context, const struct simulation *simulation);
    void (*on_bad_checkpoint)(const char *cause, const char *new_path); /* may be NULL */
    void *context;

    struct model model;
    struct record record;
    enum velocities velocities; /* from the start file */
    struct engine *engine;
    struct trajectory *trajectory;
    uint64_t first_step, step; /* where this process took over, and how far it came */
    double stepping_seconds;   /* with the frames and checkpoints between the first and last step */
    struct averages averages;  /* once the run has ended well */
};

/* Reads the start file, and checks that the settings fit it. Writes nothing. */
int simulation_prepare(struct simulation *simulation, struct error *error);
/* If told to stop, it writes a checkpoint and fails with ERROR_INTERRUPTED. */
int simulation_run(struct simulation *simulation, struct error *error);
/* Frees the settings too. */
void simulation_free(struct simulation *simulation);

#endif
