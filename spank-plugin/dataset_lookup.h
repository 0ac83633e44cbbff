/* Finds a dataset's folder and its open archives, inside the user's sbatch: slurmctld must not
 * wait for a database. */
#ifndef CBM_SPANK_PLUGIN_DATASET_LOOKUP_H
#define CBM_SPANK_PLUGIN_DATASET_LOOKUP_H

#include "common/cluster/slurm_versions.h"
#include "db/index.h"

/* What is not known is empty. */
struct found_dataset {
    struct dataset_row row;
    char array[LONGEST_ARRAY_TEXT];
};

/* Returns 1, or 0 with `error` set if the database cannot tell, or -1 if the user has no such
 * dataset. The array may hold archives that are done: their tasks do nothing. */
int dataset_look_up(const char *name, struct found_dataset *found, struct error *error);

#endif
