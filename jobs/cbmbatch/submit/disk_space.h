/* Notes in a request the time and memory that the workload asks for. Says how much output it will
 * make, and warns if that does not fit. */
#ifndef CBM_JOBS_CBMBATCH_SUBMIT_DISK_SPACE_H
#define CBM_JOBS_CBMBATCH_SUBMIT_DISK_SPACE_H

#include "jobs/cbmbatch/dataset/dataset.h"
#include "jobs/cbmbatch/record/plan.h"

void estimate_request(const struct dataset *dataset, struct request *request);

#endif
