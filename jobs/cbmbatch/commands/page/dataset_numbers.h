/* What the report of a dataset shows beyond its status. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_PAGE_DATASET_NUMBERS_H
#define CBM_JOBS_CBMBATCH_COMMANDS_PAGE_DATASET_NUMBERS_H

#include "jobs/cbmbatch/dataset/dataset.h"

/* Adds attempts, outliers and the causes' explanations to a status with all its archives. */
int dataset_add_numbers(json_t *status, const struct dataset *dataset, struct error *error);

#endif
