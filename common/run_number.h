/* The run number in the name of an archive. */
#ifndef CBM_COMMON_RUN_NUMBER_H
#define CBM_COMMON_RUN_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_RUN INT32_MAX

struct run_range {
    long long first, last;
};

/* The experiment's files are named like 2391_node8_0_0007.tsa; people also write run2391.tsa. */
bool run_number_in_name(const char *path, unsigned *run);

/* "FIRST-LAST" */
bool run_range_parse(const char *text, struct run_range *range);

#endif
