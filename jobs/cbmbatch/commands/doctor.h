/* What the checks of cbmbatch doctor share. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_DOCTOR_H
#define CBM_JOBS_CBMBATCH_COMMANDS_DOCTOR_H

#include "jobs/cbmbatch/commands/commands.h"

enum severity {
    FINDING_OK,
    FINDING_NOTE, /* work goes on, but less well */
    FINDING_PROBLEM
};

struct doctor {
    bool on_node;
    const struct configuration *configuration; /* NULL if it could not be loaded */
    const struct manifest *manifest;           /* NULL without a dataset */
    const char *directory;                     /* the output folder, or NULL */
    struct words sbatch_options;
    int exit_code; /* that of the first problem */
};

void doctor_ok(const char *subject, const char *format, ...) PRINTF_LIKE(2);
/* `remedy` is for an error that has none. */
void doctor_find(struct doctor *doctor, enum severity severity, const char *subject,
                 const struct error *error, const char *remedy);

/* Returns whether jobs can be submitted. */
bool doctor_check_slurm(struct doctor *doctor);
/* Runs the doctor as a job, and shows what it has found. */
void doctor_check_node(struct doctor *doctor, unsigned seconds);

#endif
