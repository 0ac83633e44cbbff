/* What the prolog notes about a job on its node, in STATE_FOLDER/jobs/ID: for the SPANK plugin,
 * which hands the variables to the job's steps, and for the epilog. Only root can write it. */
#ifndef CBM_COMMON_CLUSTER_JOB_NOTE_H
#define CBM_COMMON_CLUSTER_JOB_NOTE_H

#include "common/cluster/site.h"

#include <stdint.h>

/* The word that job_submit adds to the AdminComment of a job with our options, which no user can
 * set. "default", "SKIP" or "FORCE" follows it. */
#define JOB_RECORD_MARK "cbm-init="
/* The next word, before the licences that the job must keep. */
#define JOB_RECORD_KEPT "cbm-licenses="

/* Copies the licences that the job must keep, and cuts what does not fit. The text may be NULL. */
void job_record_kept(const char *admin_comment, char *kept, size_t size);

/* The variable by which cbmbatch tells the plugin in its sbatch the folder of --cbm-dataset. The
 * name alone may be unknown on a node, or stand for another folder. It reaches no job. */
#define DATASET_FOLDER_HINT "CBM_SUBMITTED_FOLDER"

enum job_variable {
    VARIABLE_DATASET,
    VARIABLE_DATASET_DIR,
    VARIABLE_BACKEND,
    VARIABLE_GPUS,
    VARIABLE_LICENSES,
    VARIABLE_NEIGHBOUR_LICENSES,
    VARIABLE_INIT,
    VARIABLE_SHM_DIR,
    VARIABLE_COUNT
};
/* Their names in the job's environment. */
extern const char *const job_variable_names[VARIABLE_COUNT];

/* Starts as {0}. Owns its texts, which may be NULL. */
struct job_note {
    uint32_t job_id;
    int64_t uid, gid;
    int64_t restart_count, start_time; /* tell one run of a job from the next */
    int64_t slurmd;                    /* its process id */
    int64_t gpus;                      /* a bit for each that was checked */
    int64_t firewall;                  /* 1 if the job may have rules */
    char *sluid;                       /* names the job's cgroup since Slurm 26.05 */
    char *boards;
    char *refusal; /* why the job must not run */
    char *variables[VARIABLE_COUNT];
    int64_t age; /* seconds since it was written; set by job_note_read */
};

/* Returns 1, or 0 if there is no note, or -1. Call job_note_free in every case. */
int job_note_read(const struct site *site, uint32_t job_id, struct job_note *note,
                  struct error *error);
/* A control character in a text becomes a blank. */
int job_note_write(const struct site *site, const struct job_note *note, struct error *error);
void job_note_remove(const struct site *site, uint32_t job_id);
void job_note_free(struct job_note *note);

struct job_note_path {
    char text[PATH_MAX + 32];
};
struct job_note_path job_note_folder(const struct site *site);

#endif
