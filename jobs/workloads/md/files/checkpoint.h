/* A file from which a run goes on as if it had never stopped. See docs/workloads/lj-md.md. */
#ifndef CBM_MD_FILES_CHECKPOINT_H
#define CBM_MD_FILES_CHECKPOINT_H

#include "jobs/workloads/md/files/thermo.h"
#include "jobs/workloads/md/files/trajectory.h"
#include "jobs/workloads/md/settings.h"

/* What a run has produced so far. */
struct record {
    struct state state;
    struct thermo thermo;
    struct trajectory_mark trajectory;
};

int checkpoint_save(const char *path, const struct fixed_settings *fixed,
                    const struct record *record, bool sync, struct error *error);

/* Returns 1, or 0 if the file is missing or empty. One that is damaged or cut off is ERROR_DAMAGED;
 * another file, or the checkpoint of other settings, is not. The record's state was created for
 * these settings. */
int checkpoint_load(const char *path, const struct fixed_settings *fixed, struct record *record,
                    struct error *error);

#endif
