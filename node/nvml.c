#include "node/nvml.h"

#include "node/library.h"

/* The library's interface, as far as it is used, so that the build needs no CUDA. */
enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_NO_PERMISSION = 4,
    NVML_DEVICE_MIG_ENABLE = 1
};

struct nvml_process_v2 {
    unsigned id;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

static struct {
    int (*start)(void);
    int (*stop)(void);
    const char *(*error_text)(int result);
    int (*count)(unsigned *count);
    int (*mig_mode)(void *device, unsigned *current, unsigned *pending);
    int (*device_by_index)(unsigned index, void **device);
    int (*device_by_uuid)(const char *uuid, void **device);
    int (*processes)(void *device, unsigned *count, struct nvml_process_v2 *processes);
    bool started;
} nvml;

int nvml_load(const char *library, struct error *error)
{
    const struct library_function functions[] = {
        {"nvmlInit_v2", &nvml.start},
        {"nvmlShutdown", &nvml.stop},
        {"nvmlErrorString", &nvml.error_text},
        {"nvmlDeviceGetCount_v2", &nvml.count},
        {"nvmlDeviceGetMigMode", &nvml.mig_mode},
        {"nvmlDeviceGetHandleByIndex_v2", &nvml.device_by_index},
        {"nvmlDeviceGetHandleByUUID", &nvml.device_by_uuid},
        {"nvmlDeviceGetComputeRunningProcesses_v2", &nvml.processes},
        {0},
    };
    if (!*library)
        return error_set(error, ERROR_UNAVAILABLE, "switched off");
    return library_load(library, functions, error);
}

static int start(void)
{
    int result = nvml.started ? NVML_SUCCESS : nvml.start();
    nvml.started = result == NVML_SUCCESS;
    return result;
}

struct nvml_view nvml_look_around(void)
{
    struct nvml_view view = {0};
    if (start() != NVML_SUCCESS || nvml.count(&view.gpus) != NVML_SUCCESS)
        return (struct nvml_view){0};
    for (unsigned i = 0; i < view.gpus; i++) {
        void *device;
        unsigned current, pending;
        view.has_mig |= nvml.device_by_index(i, &device) == NVML_SUCCESS &&
                        nvml.mig_mode(device, &current, &pending) == NVML_SUCCESS &&
                        current == NVML_DEVICE_MIG_ENABLE;
    }
    return view;
}

int nvml_list_processes(unsigned index, const char *uuid, struct gpu_processes *processes,
                        struct error *error)
{
    static struct nvml_process_v2 found[MOST_GPU_PROCESSES];
    unsigned count = MOST_GPU_PROCESSES;
    void *device = NULL;
    int result = start();
    if (result == NVML_SUCCESS)
        result = uuid ? nvml.device_by_uuid(uuid, &device) : nvml.device_by_index(index, &device);
    if (result == NVML_SUCCESS)
        result = nvml.processes(device, &count, found);
    processes->count = 0;
    processes->are_known = result == NVML_SUCCESS;
    if (result != NVML_SUCCESS && result != NVML_ERROR_NOT_SUPPORTED &&
        result != NVML_ERROR_NO_PERMISSION)
        return error_set(error, ERROR_UNAVAILABLE, "%s", nvml.error_text(result));
    for (; result == NVML_SUCCESS && processes->count < count; processes->count++)
        processes->ids[processes->count] = (pid_t)found[processes->count].id;
    return 0;
}

void nvml_release(void)
{
    if (nvml.started)
        nvml.stop();
    nvml.started = false;
}
