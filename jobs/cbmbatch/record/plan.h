/* The plan: what submit and rerun were asked for and could not do at once. It says what is wanted,
 * never what has happened, so it can be followed again after any interruption. Needs the lock. */
#ifndef CBM_JOBS_CBMBATCH_RECORD_PLAN_H
#define CBM_JOBS_CBMBATCH_RECORD_PLAN_H

#include "jobs/cbmbatch/record/submission.h"

/* One call of submit or rerun. Starts as {0}. */
struct request {
    json_t *options;                           /* owned; for the workload */
    json_t *sbatch_options;                    /* owned; the site's, then the user's */
    uint64_t cpus, gpus, retries, max_running; /* 0 if not asked for */
    uint64_t minutes, megabytes;  /* the workload's estimate for the largest input, or 0 */
    struct reservation *archives; /* owned; each with the number of its first attempt */
    size_t count;
};

/* Starts as {0}. An archive is in at most one request. */
struct plan {
    struct request *requests;
    size_t count;
    json_t *after_ok; /* owned; NULL, or "command", "directory" and "sbatch_options" */

    /* Of the latest request, for the follow-up job. */
    int64_t requested_at;
    json_t *sbatch_options; /* owned */
    json_t *search_path;    /* owned; the user's PATH, which a job may lack */
};

/* No file is an empty plan. Call plan_free after a failure too. */
int plan_load(struct plan *plan, const char *directory, struct error *error);
/* Leaves out the requests without archives. */
int plan_save(const struct plan *plan, const char *directory, struct error *error);
void plan_free(struct plan *plan);

/* Takes over the request, and takes its archives away from the others. */
int plan_add(struct plan *plan, struct request *request, struct error *error);
/* `dropped` has a flag for each of `count` positions. Those beyond are dropped too. */
void plan_drop(struct plan *plan, const bool *dropped, size_t count);

void request_free(struct request *request);

#endif
