/* The GPUs of a run. They start on a thread of their own, as that takes tenths of a second. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_DEVICES_H
#define CBM_UNPACKER_DETECTORS_STS_CUDA_DEVICES_H

#include "unpacker/core/backend.h"
#include "unpacker/detectors/sts/cuda/kernels.h"

#include <pthread.h>
#include <stdatomic.h>

struct device {
    int position;               /* in the list */
    struct device_usage *usage; /* its number and name */
    size_t free_bytes;          /* at the start */
    struct device_buffer tables, corrections, masked;
};

struct devices {
    const struct sts_settings *settings;
    const struct device_choice *choice;
    struct usage *usage;
    pthread_t starter;
    pthread_mutex_t lock;
    bool is_joined;
    atomic_bool is_ready;

    /* Valid after devices_wait. */
    struct rule_tables tables;
    struct device list[MAX_DEVICES];
    int count; /* 0 after a failure */
    struct error error;
};

int devices_start(struct devices *devices, const struct sts_settings *settings,
                  const struct backend_request *request, struct error *error);
/* Any thread may call it, as often as it likes. */
int devices_wait(struct devices *devices, struct error *error);
void devices_free(struct devices *devices);

/* Returns 0 for a success, else -1 with the device and the cause in `error`. */
int device_check(const struct device *device, cudaError_t status, struct error *error);

#endif
