/* Where a task keeps its summary and live progress: in the job's folder in shared memory if the
 * prolog has made one, else in the attempt's work folder. */
#ifndef CBM_JOBS_CBMBATCH_TASK_SCRATCH_H
#define CBM_JOBS_CBMBATCH_TASK_SCRATCH_H

#include "jobs/cbmbatch/record/attempt_file.h"

struct scratch {
    struct path summary, progress;
};

/* In shared memory it also leaves a note of the attempt, for the epilog. */
struct scratch scratch_prepare(const char *directory, const struct attempt *attempt);
/* Leaves the note. */
void scratch_clear(const struct scratch *scratch);

/* Gives the output folder and an attempt with only its position and number. Returns 0, 1 if there
 * is no note or its dataset is gone, or -1. */
int scratch_read_note(const char *folder, struct path *directory, struct attempt *attempt,
                      struct error *error);

#endif
