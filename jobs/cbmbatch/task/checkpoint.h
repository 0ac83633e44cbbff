/* checkpoints/POSITION: where a workload that can resume writes, since it outlasts an attempt. */
#ifndef CBM_JOBS_CBMBATCH_TASK_CHECKPOINT_H
#define CBM_JOBS_CBMBATCH_TASK_CHECKPOINT_H

#include "jobs/cbmbatch/record/attempt_file.h"

#define CHECKPOINT_FILE "checkpoint"

/* Starts as {0}. */
struct checkpoint_folder {
    struct path path; /* "" unless it is open */
    int lock;
    bool resumes; /* it had a checkpoint when it was opened */
};

/* Waits for an earlier attempt that has yet to notice its end. Empties the folder if it was filled
 * for an input with another `stamp`. */
int checkpoint_open(struct checkpoint_folder *folder, const char *directory,
                    const struct attempt *attempt, const char *stamp, struct error *error);

/* Moves its files to checkpoints/POSITION.damaged, so that the workload starts anew. */
int checkpoint_set_aside(struct checkpoint_folder *folder, struct error *error);

/* Gives the output a name in the work folder, and the extra files theirs in the output folder and
 * in the attempt. All stay here too, for the case that this attempt dies before it is done. */
int checkpoint_hand_over(const struct checkpoint_folder *folder, const char *directory,
                         struct attempt *attempt, const struct manifest *manifest,
                         struct error *error);

/* Does nothing unless it is open. */
void checkpoint_close(struct checkpoint_folder *folder, bool remove);

#endif
