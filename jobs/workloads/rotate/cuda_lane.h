/* A lane on the GPU: pinned memory, its copy on the device, and a stream. */
#ifndef CBM_ROTATE_CUDA_LANE_H
#define CBM_ROTATE_CUDA_LANE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "jobs/workloads/rotate/engine.h"

/* A build without nvcc has cuda_absent.c here. Call `free` after a failed `prepare` too. */
struct cuda_lane_calls {
    int (*prepare)(const struct gpu *gpu, struct lane *lane, struct error *error);
    int (*start)(const struct gpu *gpu, struct lane *lane, struct error *error);
    int (*wait)(const struct gpu *gpu, struct lane *lane, double *seconds, struct error *error);
    void (*free)(struct lane *lane);
};

extern const struct cuda_lane_calls cuda_lanes;

#ifdef __cplusplus
}
#endif

#endif
