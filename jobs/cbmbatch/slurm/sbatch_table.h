/* Every option of sbatch, for sbatch_options.c. */
#ifndef CBM_JOBS_CBMBATCH_SLURM_SBATCH_TABLE_H
#define CBM_JOBS_CBMBATCH_SLURM_SBATCH_TABLE_H

#include "jobs/cbmbatch/slurm/sbatch_options.h"

enum sbatch_argument {
    TAKES_NONE,
    TAKES_OPTIONAL, /* only after "=" */
    TAKES_VALUE,
    TAKES_PATH /* made absolute, since later jobs are submitted from elsewhere */
};

struct sbatch_option {
    const char *name;
    char letter;
    enum sbatch_argument argument;
    enum option_scope scope;
    const char *variable;
    const char *group;   /* options of one group contradict each other */
    const char *instead; /* set for an option that is refused */
};

/* Ends with an entry without a name. An option may have a second row, for a second variable. */
extern const struct sbatch_option sbatch_table[];

#endif
