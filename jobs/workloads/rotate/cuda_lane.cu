/* Each lane has a stream of its own, so that the uploads, kernels and downloads of different
 * lanes overlap. */
#include "jobs/workloads/rotate/cuda_lane.h"

#include "common/compute/cuda_call.h"

#include <cstdlib>

typedef double real;
#define KERNEL __device__ __forceinline__ static
#define sine_and_cosine sincos

#include "jobs/workloads/rotate/kernel_body.h"

enum {
    THREADS_PER_BLOCK = 256,
    TIMED_STAGES = STAGE_DOWNLOAD - STAGE_UPLOAD + 1
};

struct cuda_lane {
    double *values; /* on the device */
    cudaStream_t stream;
    cudaEvent_t marks[TIMED_STAGES + 1];
};

static __global__ void rotate_rows(struct rows rows, const double *in, double *out)
{
    size_t row = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
    if (row < rows.count)
        rotate_at(&rows, in + row, out + row, rows.stride);
}

static cudaError_t allocate(const struct gpu *gpu, struct lane *lane)
{
    struct cuda_lane *cuda = lane->cuda;
    size_t bytes = MOST_COLUMNS * lane->rows.stride * sizeof(double);
    CUDA_TRY(cudaSetDevice(gpu->number));
    CUDA_TRY(cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking));
    /* A thread that waits for the last mark leaves its core to those that parse. */
    for (int i = 0; i <= TIMED_STAGES; i++)
        CUDA_TRY(cudaEventCreateWithFlags(&cuda->marks[i], i == TIMED_STAGES ? cudaEventBlockingSync
                                                                             : cudaEventDefault));
    CUDA_TRY(cudaMalloc(&cuda->values, bytes));
    return cudaMallocHost(&lane->rows.values, bytes);
}

static cudaError_t copy_columns(double *to, const double *from, size_t columns,
                                const struct lane *lane, cudaMemcpyKind direction)
{
    size_t pitch = lane->rows.stride * sizeof(double);
    return cudaMemcpy2DAsync(to, pitch, from, pitch, lane->rows.count * sizeof(double), columns,
                             direction, lane->cuda->stream);
}

static cudaError_t enqueue(const struct lane *lane)
{
    const struct cuda_lane *cuda = lane->cuda;
    const struct rows *rows = &lane->rows;
    double *output = cuda->values + (rows_output(rows) - rows->values);
    auto blocks = static_cast<unsigned>((rows->count + THREADS_PER_BLOCK - 1) / THREADS_PER_BLOCK);
    CUDA_TRY(cudaEventRecord(cuda->marks[0], cuda->stream));
    CUDA_TRY(copy_columns(cuda->values, rows->values, rows_input_columns(rows), lane,
                          cudaMemcpyHostToDevice));
    CUDA_TRY(cudaEventRecord(cuda->marks[1], cuda->stream));
    rotate_rows<<<blocks, THREADS_PER_BLOCK, 0, cuda->stream>>>(*rows, cuda->values, output);
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaEventRecord(cuda->marks[2], cuda->stream));
    CUDA_TRY(copy_columns(rows_output(rows), output, rows_output_columns(rows), lane,
                          cudaMemcpyDeviceToHost));
    return cudaEventRecord(cuda->marks[3], cuda->stream);
}

static cudaError_t collect(const struct cuda_lane *cuda, double *seconds)
{
    CUDA_TRY(cudaEventSynchronize(cuda->marks[TIMED_STAGES]));
    for (int i = 0; i < TIMED_STAGES; i++) {
        float milliseconds = 0;
        CUDA_TRY(cudaEventElapsedTime(&milliseconds, cuda->marks[i], cuda->marks[i + 1]));
        seconds[STAGE_UPLOAD + i] += 1e-3 * milliseconds;
    }
    return cudaSuccess;
}

static int prepare(const struct gpu *gpu, struct lane *lane, struct error *error)
{
    lane->cuda = static_cast<struct cuda_lane *>(calloc(1, sizeof *lane->cuda));
    return lane->cuda ? gpu_check(gpu, allocate(gpu, lane), error) : error_no_memory(error);
}

static int start(const struct gpu *gpu, struct lane *lane, struct error *error)
{
    return gpu_check(gpu, enqueue(lane), error);
}

static int wait_for(const struct gpu *gpu, struct lane *lane, double *seconds, struct error *error)
{
    return gpu_check(gpu, collect(lane->cuda, seconds), error);
}

/* A failure to free changes no result, so it is not reported. */
static void release(struct lane *lane)
{
    struct cuda_lane *cuda = lane->cuda;
    cudaFree(cuda->values);
    cudaFreeHost(lane->rows.values);
    for (cudaEvent_t mark : cuda->marks)
        if (mark)
            cudaEventDestroy(mark);
    if (cuda->stream)
        cudaStreamDestroy(cuda->stream);
    free(cuda);
}

const struct cuda_lane_calls cuda_lanes = {prepare, start, wait_for, release};
