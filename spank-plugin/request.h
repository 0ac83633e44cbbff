/* The job options: their table, and what they mean. The SPANK plugin checks them in the user's
 * command, and job_submit checks them again, because a client can send anything. */
#ifndef CBM_SPANK_PLUGIN_REQUEST_H
#define CBM_SPANK_PLUGIN_REQUEST_H

#include "common/cluster/board_set.h"
#include "common/cluster/job_note.h"

enum request_field {
    OPTION_DATASET,
    OPTION_BACKEND,
    OPTION_GPUS,
    OPTION_HARDWARE,
    OPTION_SKIP_INIT,
    OPTION_FORCE_INIT,
    OPTION_COUNT,
    /* What the user's command has found out about the dataset. */
    FOUND_DIRECTORY = OPTION_COUNT,
    FOUND_ARRAY,   /* the positions that are not done; empty if all are */
    FOUND_PROBLEM, /* why it could not be looked up */
    REQUEST_FIELD_COUNT
};

#define REQUEST_PREFIX "CBM_REQUEST_"

struct request_spec {
    const char *carrier;               /* the job-control variable that takes it to slurmctld */
    const char *option, *value, *help; /* `value` is NULL for a switch */
};
extern const struct request_spec request_specs[REQUEST_FIELD_COUNT];

/* NULL for what was not given. */
struct request {
    const char *fields[REQUEST_FIELD_COUNT];
};

bool request_has_options(const struct request *request);

/* The kind of error for a dataset that cannot give a batch job its array. */
#define ERROR_NO_ARRAY ERROR_NOTHING_USABLE

/* Fails unless the dataset has archives for such an array. */
int request_check_array(const struct request *request, struct error *error);

/* What a job gets. Its texts are those of the request. */
struct plan {
    struct request request;
    struct board_set boards;
    unsigned long gpus;
    const char *init; /* "SKIP", "FORCE" or NULL */
};

/* Fails with ERROR_USAGE and a message for the user. */
int plan_make(struct plan *plan, const struct request *request, const struct inventory *inventory,
              struct error *error);

/* Fills in the variables that the plan sets, and NULL for the rest. The caller frees each, after a
 * failure too. */
int plan_variables(const struct plan *plan, const struct inventory *inventory,
                   char *variables[VARIABLE_COUNT], struct error *error);

#endif
