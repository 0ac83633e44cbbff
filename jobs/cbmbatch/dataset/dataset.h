/* A dataset in memory: the database's index, brought up to date from the record and from Slurm. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_DATASET_H
#define CBM_JOBS_CBMBATCH_DATASET_DATASET_H

#include "db/index.h"
#include "jobs/cbmbatch/record/archive.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/record/submission.h"

enum {
    DATABASE_SECONDS = 60,
    NAME_CHARACTERS = 64,
    NAME_SIZE = 4 * NAME_CHARACTERS + 1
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

#endif
