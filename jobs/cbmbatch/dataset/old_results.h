/* A result of release 0.1.0 does not say which timeslices its output holds. So the output is asked
 * once, and the answer is kept beside the result. */
#ifndef CBM_JOBS_CBMBATCH_DATASET_OLD_RESULTS_H
#define CBM_JOBS_CBMBATCH_DATASET_OLD_RESULTS_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* With the lock, asks the outputs if they are few enough not to hold up a status. */
void complete_old_results(struct dataset *dataset);
/* Asks one. After a failure its timeslices stay unknown. */
void learn_timeslices(struct dataset *dataset, size_t position);

#endif
