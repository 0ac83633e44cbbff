#include "unpacker/detectors/sts/cuda/cuda.h"

struct backend *cuda_backend_create(const struct unpack_settings *settings,
                                    struct unpack_report *report, struct error *error)
{
    (void)settings;
    (void)report;
    gpu_count(error);
    return NULL;
}

bool cuda_backend_has_room(const struct backend *backend, uint64_t timeslice_bytes)
{
    (void)backend;
    (void)timeslice_bytes;
    return false;
}
