/* The CUDA backend, as the rest of the library sees it. A build without nvcc has absent.c here. */
#ifndef CBM_UNPACKER_CUDA_H
#define CBM_UNPACKER_CUDA_H

#include "unpacker/core/backend.h"

/* Returns at once, or NULL on failure. The devices start meanwhile, and the backend's `wait` tells
 * whether they did. It fills in the devices of `report`, which must outlive it. */
struct backend *cuda_backend_create(const struct unpack_settings *settings,
                                    struct unpack_report *report, struct error *error);

/* After `wait`: whether each device has the memory for timeslices of that size. */
bool cuda_backend_has_room(const struct backend *backend, uint64_t timeslice_bytes);

#endif
