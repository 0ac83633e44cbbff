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
    bool are_known; /* some GPUs answer, but cannot or may not list them */
};

/* Fails if `library` is empty or cannot be loaded. */
int nvml_load(const char *library, struct error *error);

/* What this process sees. All is 0 if the driver does not answer. */
struct nvml_view {
    unsigned gpus; /* whole ones; a cgroup may hide some, and the rest count from 0 */
    bool has_mig;  /* one of them is split into MIG devices */
};
struct nvml_view nvml_look_around(void);

/* Lists the processes that compute on a GPU or a MIG device. That is found by `uuid`, or by NVML's
 * index if that is NULL. Fails, with NVML's reason, if it does not answer. */
int nvml_list_processes(unsigned index, const char *uuid, struct gpu_processes *processes,
                        struct error *error);

/* Lets go of the GPUs, as a reset needs. They can be asked again afterwards. */
void nvml_release(void);

#endif
