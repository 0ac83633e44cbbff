/* What a run used: its hardware, and the time of each step. */
#ifndef CBM_UNPACKER_CORE_USAGE_H
#define CBM_UNPACKER_CORE_USAGE_H

#include "common/compute/execution.h"
#include "common/compute/gpu.h"

enum step {
    STEP_READ,
    STEP_DECODE,
    STEP_SORT,
    STEP_HITS,
    STEP_TRIGGER,
    STEP_WRITE,
    STEP_KINDS
};

/* Their keys in a summary. */
extern const char *const step_names[STEP_KINDS];

enum {
    MAX_DEVICES = 16,
};

struct device_choice {
    int numbers[MAX_DEVICES]; /* CUDA's, which may repeat */
    int count;                /* 0: all that are visible */
};

struct device_usage {
    struct gpu gpu;
    uint64_t timeslices;
};

struct usage {
    struct execution execution;
    struct device_usage devices[MAX_DEVICES];
    int device_count;
    double startup_seconds;     /* of the devices */
    double seconds[STEP_KINDS]; /* summed over the threads and devices */
};

#endif
