/* A dataset in memory: the database's index, brought up to date from the record and from Slurm. */
#ifndef CBM_JOBS_DATASET_H
#define CBM_JOBS_DATASET_H

#include "db/index.h"
#include "jobs/record/manifest.h"
#include "jobs/record/outputs.h"
#include "jobs/record/submission.h"

enum {
    DATABASE_SECONDS = 60,
    NAME_CHARACTERS = 64,
    NAME_SIZE = 4 * NAME_CHARACTERS + 1
};

struct tracked_attempt {
    struct attempt attempt;
    enum stage on_disk; /* the latest stage that the record has */
    bool changed;       /* differs from its row */
    struct marks marks;
};

struct archive {
    struct tracked_attempt *attempts; /* by number */
    size_t attempt_count;
    bool has_withdrawn; /* the database still has queued attempts beyond these */
    bool excluded;
    struct findings found; /* of its last done attempt */

    bool has_row;
    struct standing row;
};

struct dataset {
    const struct configuration *configuration;
    char owner[NAME_SIZE], name[NAME_SIZE];
    bool is_mine;
    struct dataset_row row;
    struct database *database; /* without one, a refresh reads all files and saves nothing */
    int lock;                  /* -1 unless held; without it the record is only read */

    struct manifest manifest;
    struct archive *archives; /* beside those of the manifest */
    size_t count;

    bool has_jobs; /* Slurm still has some of its tasks, if only to clean up after them */
    char waiting_reason[LABEL_SIZE];
    int64_t follow_up_job; /* 0 if there is none */
    size_t planned;        /* archives that the follow-up job is going to submit */
    bool in_doubt;         /* states may be out of date, for the reason in `doubt` */
    struct error doubt;
};

const char *user_name(void);

/* Connects and looks up NAME or OWNER/NAME. row.id is UNKNOWN if there is no such dataset.
 * Call dataset_close after a failure too. */
int dataset_open(struct dataset *dataset, const struct configuration *configuration,
                 const char *name, struct error *error);
/* Opens the user's own dataset by its folder, without connecting or looking at the configuration.
 */
int dataset_open_folder(struct dataset *dataset, const struct configuration *configuration,
                        const char *directory, struct error *error);
int dataset_connect(struct dataset *dataset, struct error *error);
/* Gives up the lock and the connection, and keeps what is in memory. */
void dataset_release(struct dataset *dataset);
void dataset_close(struct dataset *dataset);

/* Enters the manifest in memory, which lies in `directory`, into the database. */
int dataset_register(struct dataset *dataset, const char *directory, struct error *error);

/* Reads the manifest and the index afresh. Returns 1 for a colleague's folder that cannot be read,
 * and then gives the index alone. */
int dataset_load(struct dataset *dataset, struct error *error);
/* Reads the index alone. */
int dataset_load_index(struct dataset *dataset, struct error *error);
/* Makes room for archives that were appended to the manifest. */
int dataset_grow(struct dataset *dataset, struct error *error);
/* Writes what has changed to the database. */
int dataset_save(struct dataset *dataset, bool checked, struct error *error);

/* Makes room for that attempt if need be. */
struct tracked_attempt *dataset_attempt(struct dataset *dataset, int64_t position, int64_t number,
                                        struct error *error);

struct reservation dataset_next_attempt(const struct dataset *dataset, size_t position);

/* An attempt whose end could not be recorded has no successor. */
bool archive_is_closed(const struct archive *archive);
/* NULL if it has had none. */
const struct attempt *archive_latest(const struct archive *archive);
/* The last attempt that made an output, with or without a flaw; or NULL. */
const struct attempt *archive_last_done(const struct archive *archive);
/* The attempt whose output counts. NULL unless the archive is done. */
const struct attempt *archive_result(const struct archive *archive);
/* Whether it is done although its latest attempt, a forced one, is not. */
bool archive_keeps_result(const struct archive *archive);
enum state archive_state(const struct archive *archive);
/* Why it is not done, or NULL. */
const char *archive_cause(const struct archive *archive);
/* The same, but also why an attempt has failed that leaves it done. */
const char *archive_latest_cause(const struct archive *archive);

static inline bool state_is_active(enum state state)
{
    return state == STATE_QUEUED || state == STATE_RUNNING;
}

static inline bool state_is_settled(enum state state)
{
    return state == STATE_DONE || state == STATE_EXCLUDED;
}

#endif
