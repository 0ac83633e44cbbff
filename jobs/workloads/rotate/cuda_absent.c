#include "jobs/workloads/rotate/cuda_lane.h"

/* Never called: without nvcc no GPU opens. */
const struct cuda_lane_calls cuda_lanes = {0};
