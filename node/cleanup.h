/* Undoes what the prolog did for a job: in its epilog, or later if the node crashed. */
#ifndef CBM_NODE_CLEANUP_H
#define CBM_NODE_CLEANUP_H

#include "common/cluster/job_note.h"
#include "node/node.h"

/* The job must be locked. `state` is Slurm's name for how it ended. What fails becomes a remark,
 * and the note stays for another try. */
void cleanup_job(struct node *node, const struct job_note *note, const char *state,
                 bool in_its_epilog);

/* Cleans up after every job but `own_job` that has left something here and is over. Slurm is asked
 * about a job at most once a minute, unless slurmd has changed or it is `thorough`. */
void cleanup_sweep(struct node *node, uint32_t own_job, bool thorough);

/* The boards of the other jobs that have been prepared here, and not yet cleaned up. */
void cleanup_find_held(struct node *node, uint32_t own_job, struct board_set *held);

#endif
