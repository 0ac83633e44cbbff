#include "unpacker/detectors/sts/cuda/devices.h"

#include "common/clock.h"

#include <errno.h>
#include <stdlib.h>

cudaError_t device_reserve(struct device_buffer *buffer, size_t size)
{
    if (buffer->data && size <= buffer->capacity)
        return cudaSuccess;
    CUDA_TRY(cudaFree(buffer->data));
    *buffer = (struct device_buffer){0};
    /* With room to spare, timeslices of about one size cause one allocation. */
    size_t capacity = size + size / 4 + (1 << 20);
    CUDA_TRY(cudaMalloc(&buffer->data, capacity));
    buffer->capacity = capacity;
    return cudaSuccess;
}

void device_release(struct device_buffer *buffer)
{
    if (buffer->data)
        cudaFree(buffer->data);
    *buffer = (struct device_buffer){0};
}

int device_check(const struct device *device, cudaError_t status, struct error *error)
{
    int result = gpu_check(&device->usage->gpu, status, error);
    if (status == cudaErrorMemoryAllocation)
        return error_remedy(
            error, "a GPU needs 16 times a timeslice's STS data, 40 times with --duplicates; "
                   "free its memory, or use --backend cpu");
    return result;
}

static cudaError_t upload(struct device_buffer *buffer, const void *data, size_t size)
{
    CUDA_TRY(device_reserve(buffer, size));
    return cudaMemcpy(buffer->data, data, size, cudaMemcpyHostToDevice);
}

static cudaError_t start_device(struct device *device, const struct rule_tables *tables)
{
    /* A thread that waits for the device leaves its core to those that read. */
    CUDA_TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    CUDA_TRY(device_probe());
    CUDA_TRY(upload(&device->tables, tables->links, tables->link_count * sizeof *tables->links));
    if (tables->corrections) {
        CUDA_TRY(upload(&device->corrections, tables->corrections,
                        tables->link_count * sizeof *tables->corrections));
        CUDA_TRY(upload(&device->masked, tables->masked, tables->channel_count));
    }
    /* The copy may still be under way, and our streams do not wait for it. */
    CUDA_TRY(cudaStreamSynchronize(NULL));
    size_t total_bytes = 0;
    return cudaMemGetInfo(&device->free_bytes, &total_bytes);
}

static int start_all(struct devices *devices, struct error *error)
{
    const struct device_choice *choice = devices->choice;
    int visible = gpu_count(error);
    if (visible < 0)
        return -1;
    int count = choice->count ? choice->count : visible;
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    for (int i = 0; i < count; i++) {
        struct device *device = &devices->list[i];
        int number = choice->count ? choice->numbers[i] : i;
        if (number >= visible)
            return error_set(error, ERROR_UNAVAILABLE,
                             "--devices: there is no GPU %d; those visible are 0 to %d", number,
                             visible - 1);
        device->position = i;
        device->usage = &devices->usage->devices[i];
        device->usage->gpu.number = number;
        if (gpu_open(&device->usage->gpu, error) < 0 ||
            device_check(device, start_device(device, &devices->tables), error) < 0)
            return -1;
    }
    devices->count = count;
    return 0;
}

static void *start(void *context)
{
    struct devices *devices = context;
    double last = clock_seconds();
    if (rule_tables_make(&devices->tables, devices->settings, &devices->error) == 0)
        start_all(devices, &devices->error);
    devices->usage->device_count = devices->count;
    devices->usage->startup_seconds = clock_lap(&last);
    devices->is_ready = devices->count > 0;
    return NULL;
}

int devices_start(struct devices *devices, const struct sts_settings *settings,
                  const struct backend_request *request, struct error *error)
{
    *devices = (struct devices){.settings = settings,
                                .choice = request->devices,
                                .usage = request->usage,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    errno = pthread_create(&devices->starter, NULL, start, devices);
    return errno ? error_errno(error, ERROR_MEMORY, "cannot start a thread") : 0;
}

int devices_wait(struct devices *devices, struct error *error)
{
    if (devices->is_ready)
        return 0;
    pthread_mutex_lock(&devices->lock);
    if (!devices->is_joined)
        pthread_join(devices->starter, NULL);
    devices->is_joined = true;
    pthread_mutex_unlock(&devices->lock);
    if (devices->count == 0)
        *error = devices->error;
    return devices->count > 0 ? 0 : -1;
}

/* A failure to free changes no result, so it is not reported. */
void devices_free(struct devices *devices)
{
    if (!devices->is_joined)
        pthread_join(devices->starter, NULL);
    for (int i = 0; i < MAX_DEVICES && devices->list[i].tables.data; i++) {
        cudaFree(devices->list[i].tables.data);
        cudaFree(devices->list[i].corrections.data);
        cudaFree(devices->list[i].masked.data);
    }
    rule_tables_free(&devices->tables);
}
