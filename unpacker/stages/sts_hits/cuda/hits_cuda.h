/* The CUDA backend of the hit finder, for tests. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CUDA_HITS_CUDA_H
#define CBM_UNPACKER_STAGES_STS_HITS_CUDA_HITS_CUDA_H

#include "unpacker/stages/sts_hits/sts_hits.h"

/* Each of its two steps takes at most `room` bytes of the device, where it can. */
struct backend *sts_hits_cuda_create_with_room(const struct instance *instance,
                                               const struct backend_request *request, size_t room,
                                               struct error *error);

#endif
