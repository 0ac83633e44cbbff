/* A dataset's status, for people and as JSON. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_STATUS_VIEW_H
#define CBM_JOBS_CBMBATCH_COMMANDS_STATUS_VIEW_H

#include "jobs/cbmbatch/dataset/dataset.h"

#include <stdio.h>

void print_status(FILE *out, const struct dataset *dataset);
void print_failures(FILE *out, const struct dataset *dataset, size_t most_per_cause);
void print_status_line(FILE *out, const struct dataset *dataset, int name_width);
/* May be NULL. */
json_t *status_totals(const struct dataset *dataset);
/* Prints the totals with the archives. Fails for want of memory. */
bool print_status_json(FILE *out, const struct dataset *dataset, bool only_failed, bool one_line);

#endif
