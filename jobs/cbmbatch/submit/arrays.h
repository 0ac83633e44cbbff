/* Turns the archives that are due into job arrays. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_ARRAYS_H
#define CBM_JOBS_CBMBATCH_SUBMIT_ARRAYS_H

#include "jobs/cbmbatch/submit/round.h"

/* Returns 0, or -1 if some of those that are due were left, for the reason in `error`. */
int arrays_submit(struct round *round, const struct request *request, struct error *error);

#endif
