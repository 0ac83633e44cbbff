/* What the checks of cbmbatch doctor share. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_DOCTOR_H
#define CBM_JOBS_CBMBATCH_COMMANDS_DOCTOR_H

#include "jobs/cbmbatch/commands/commands.h"
#include "jobs/cbmbatch/submit/request.h"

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
    struct request request;                    /* what `submit` would make of the same options */
    struct slurm_site site;
    int exit_code; /* that of the first problem */
};

void doctor_ok(const char *subject, const char *format, ...) PRINTF_LIKE(2);
/* `remedy` is for an error that has none. */
void doctor_find(struct doctor *doctor, enum severity severity, const char *subject,
                 const struct error *error, const char *remedy);

/* Submits the real jobs on hold, and cancels them. Returns whether tasks can be submitted. */
bool doctor_check_slurm(struct doctor *doctor, const struct configuration *configuration,
                        const struct arguments *arguments);
/* Runs the doctor as a job, and shows what it has found. */
void doctor_check_node(struct doctor *doctor, unsigned seconds);

#endif
