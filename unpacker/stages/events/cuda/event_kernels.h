/* The trigger's work on the device, for C. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_CUDA_EVENT_KERNELS_H
#define CBM_UNPACKER_STAGES_EVENTS_CUDA_EVENT_KERNELS_H

#include "unpacker/detectors/sts/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "unpacker/stages/events/trigger.h"

/* Starts as {0}. */
struct device_events {
    struct device_buffer list; /* of struct event */
    uint32_t count;
    struct device_buffer work;
};

/* On sorted digis, which it leaves as they are. With `events_only`, `job` then stands for a copy of
 * those that lie in events. It waits for the stream where it needs a count. */
cudaError_t device_find_events(struct sort_job *job, const struct trigger *trigger,
                               bool events_only, struct device_events *events, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
