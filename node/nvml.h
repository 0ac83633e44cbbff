/* Asks NVIDIA's management library about GPUs, and changes nothing. */
#ifndef CBM_NODE_NVML_H
#define CBM_NODE_NVML_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    MOST_GPU_PROCESSES = 1024
};

struct gpu_processes {
    pid_t ids[MOST_GPU_PROCESSES];
    size_t count;
    bool are_known; /* some GPUs answer, but cannot list them */
};

/* Fails if `library` is empty or cannot be loaded. */
int nvml_load(const char *library, struct error *error);

/* Lists the processes that compute on a GPU, which is found by `uuid` unless that is NULL. Fails if
 * the GPU does not answer. */
int nvml_list_processes(unsigned index, const char *uuid, struct gpu_processes *processes,
                        struct error *error);

/* Lets go of the GPUs, as a reset needs. They can be asked again afterwards. */
void nvml_release(void);

#endif
