/* Takes the place of NVML where there is no GPU. GPU N holds the live processes that the file gpuN
 * beside this library lists, and is lost if there is no such file. If that is executable, the GPU
 * cannot list them. Its UUID is GPU-N or MIG-N. The file `visible` there can name the GPUs that
 * have an index, as in "1" or "02", and the file `mig` puts them into MIG mode. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUCCESS = 0,
    INVALID_ARGUMENT = 2,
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
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetMigMode(void *device, unsigned *current, unsigned *pending);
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

static char *beside_library(const char *name, const char *ending)
{
    Dl_info library;
    dladdr(path, &library);
    snprintf(path, sizeof path, "%.*s%s%s", (int)(basename(library.dli_fname) - library.dli_fname),
             library.dli_fname, name, ending);
    return path;
}

/* A digit for each. */
static const char *visible_gpus(void)
{
    static char digits[16] = "01";
    FILE *file = fopen(beside_library("visible", ""), "re");
    if (file && fgets(digits, sizeof digits, file))
        digits[strcspn(digits, "\n")] = '\0';
    if (file)
        fclose(file);
    return digits;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)strlen(visible_gpus());
    return SUCCESS;
}

int nvmlDeviceGetMigMode(void *device, unsigned *current, unsigned *pending)
{
    (void)device;
    *current = *pending = access(beside_library("mig", ""), F_OK) == 0;
    return *current ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    const char *digits = visible_gpus();
    if (index >= strlen(digits))
        return INVALID_ARGUMENT;
    *device = beside_library("gpu", (char[]){digits[index], '\0'});
    return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    *device = beside_library("gpu", uuid + strlen("GPU-"));
    return SUCCESS;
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
