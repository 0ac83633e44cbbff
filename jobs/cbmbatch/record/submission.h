/* A submission: one Slurm array or one local run, and the attempts reserved for its tasks.
 *
 * It is on disk before sbatch is called. A task that does not find it does nothing, so a
 * submission whose fate is unknown can always be withdrawn. */
#ifndef CBM_JOBS_CBMBATCH_RECORD_SUBMISSION_H
#define CBM_JOBS_CBMBATCH_RECORD_SUBMISSION_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/folder.h"

struct reservation {
    int64_t position, number;
};

/* A list of [position, number]. These give NULL for bad pairs, and for want of memory. */
struct reservation *reservations_from_json(const json_t *pairs, size_t *count);
json_t *reservations_to_json(const struct reservation *list, size_t count);

struct submission {
    char id[LABEL_SIZE];
    bool local;
    char cluster[LABEL_SIZE], host[LABEL_SIZE]; /* where it was made */
    char process[LABEL_SIZE];                   /* the id and start time of its maker */
    bool locks_reach;                           /* from there, all nodes; as loaded */
    int64_t job_id;                             /* UNKNOWN until sbatch has answered */
    int64_t queued_at;
    json_t *options;           /* owned; for the workload, on top of the manifest's */
    json_t *sbatch_options;    /* owned */
    struct reservation *tasks; /* owned; by array index */
    size_t count;
};

/* Gives it a new id and room for `count` tasks. Call submission_free after any failure too. */
int submission_start(struct submission *submission, size_t count, struct error *error);
int submission_load(struct submission *submission, const char *directory, const char *id,
                    struct error *error);
int submission_save(const struct submission *submission, const char *directory,
                    struct error *error);
int submission_withdraw(const struct submission *submission, const char *directory,
                        struct error *error);
void submission_free(struct submission *submission);

bool submission_exists(const char *directory, const char *id);
int submission_list(const char *directory, struct path_list *ids, struct error *error);

/* The batch script. Its path holds the id, by which the job is found in Slurm's queue. */
struct path submission_script(const char *directory, const char *id);

/* The queued attempt of a task. */
struct attempt submission_attempt(const struct submission *submission, size_t task);

enum maker {
    MAKER_IS_GONE, /* or is this process; its lock has the last word */
    MAKER_IS_ALIVE,
    MAKER_IS_OUT_OF_SIGHT /* on another host, whose locks may not show here */
};
enum maker submission_maker(const struct submission *submission, const char *directory);

/* A local run is alive while the descriptor that this returns stays open. */
int submission_hold(const char *directory, const char *id, struct error *error);
/* Also true if that cannot be told. */
bool submission_is_held(const char *directory, const char *id);

#endif
