/* Says how much output a request will make, and warns if that does not fit. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_DISK_SPACE_H
#define CBM_JOBS_CBMBATCH_SUBMIT_DISK_SPACE_H

#include "jobs/cbmbatch/dataset/dataset.h"
#include "jobs/cbmbatch/record/plan.h"

void say_estimate(const struct dataset *dataset, const struct request *request);

#endif
