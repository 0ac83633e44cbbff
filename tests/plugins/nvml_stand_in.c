/* Takes the place of NVML where there is no GPU. GPU N holds the live processes that the file gpuN
 * beside this library lists, and is lost if there is no such file. If that is executable, the GPU
 * cannot list them. Its UUID is GPU-N. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    GPU_IS_LOST = 15
};

struct process {
    unsigned id;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, struct process *list);

static char path[PATH_MAX];

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == GPU_IS_LOST ? "GPU is lost" : "Unknown Error";
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    Dl_info library;
    dladdr(path, &library);
    snprintf(path, sizeof path, "%.*sgpu%u", (int)(basename(library.dli_fname) - library.dli_fname),
             library.dli_fname, index);
    *device = path;
    return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    return nvmlDeviceGetHandleByIndex_v2((unsigned)strtoul(uuid + strlen("GPU-"), NULL, 10),
                                         device);
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, struct process *list)
{
    if (access(device, X_OK) == 0)
        return NOT_SUPPORTED;
    FILE *file = fopen(device, "re");
    if (!file)
        return GPU_IS_LOST;
    unsigned found = 0;
    for (char line[32], program[64]; found < *count && fgets(line, sizeof line, file);) {
        unsigned id = (unsigned)strtoul(line, NULL, 10);
        snprintf(program, sizeof program, "/proc/%u/exe", id); /* a zombie has none */
        if (access(program, F_OK) == 0)
            list[found++] = (struct process){.id = id};
    }
    *count = found;
    fclose(file);
    return SUCCESS;
}
