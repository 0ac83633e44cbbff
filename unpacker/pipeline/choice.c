#include "unpacker/pipeline/choice.h"

#include "unpacker/detectors/sts/cuda/cuda.h"
#include "unpacker/source/inputs.h"

#include <math.h>

/* Measured on an H100 with Xeon cores; docs/performance.md has the figures. Rates are in bytes of
 * STS input per second. */
static const double CPU_RATE_PER_THREAD = 0.9e9, CPU_RATE_AT_MOST = 10.5e9;
static const double GPU_RATE_PER_THREAD = 4.5e9, GPU_RATE_AT_MOST = 18e9;
static const double GPU_START_AND_END_SECONDS = 0.35;

bool gpu_pays(const struct workload *workload)
{
    double bytes = workload->sts_bytes, threads = workload->threads;
    double sink = workload->sink_seconds_per_digi * bytes / 4;
    double cpu = bytes / fmin(threads * CPU_RATE_PER_THREAD, CPU_RATE_AT_MOST) + sink / threads;
    double gpu = bytes / fmin(threads * GPU_RATE_PER_THREAD, GPU_RATE_AT_MOST) + sink / threads;
    /* One thread writes at a time, so neither is faster than that. */
    return GPU_START_AND_END_SECONDS + fmax(gpu, sink) < fmax(cpu, sink);
}

static struct backend *create_cuda_if_it_pays(const struct unpack_settings *settings,
                                              const struct sink *sink, struct unpack_report *report)
{
    struct workload workload = {
        .threads = report->threads,
        .sink_seconds_per_digi = sink && !settings->events_only ? sink->seconds_per_digi : 0,
    };
    workload.sts_bytes = inputs_estimate_sts_bytes(settings, &workload.timeslice_bytes);
    if (!gpu_pays(&workload))
        return NULL;
    struct error ignored;
    struct backend *backend = cuda_backend_create(settings, report, &ignored);
    if (!backend || (backend->wait(backend, &ignored) == 0 &&
                     cuda_backend_has_room(backend, workload.timeslice_bytes)))
        return backend;
    backend->destroy(backend);
    report->device_count = 0;
    return NULL;
}

/* Before Ice Lake, which brought VBMI2, AVX-512 lowers the clock by a fifth. The sort is scalar,
 * and loses more by that than the decoder gains. */
static bool is_avx2_faster(void)
{
#ifdef __x86_64__
    return simd_is_available(SIMD_AVX512) && !__builtin_cpu_supports("avx512vbmi2");
#else
    return false;
#endif
}

static struct backend *create_cpu_backend(const struct unpack_settings *settings,
                                          struct unpack_report *report, struct error *error)
{
    struct execution execution = {.backend = BACKEND_CPU, .simd = settings->simd};
    if (execution.simd == SIMD_AUTO && is_avx2_faster())
        execution.simd = SIMD_AVX2;
    if (execution_settle(&execution, error) < 0) {
        error_remedy(error, "leave the option out: every level gives the same digis");
        return NULL;
    }
    report->backend = BACKEND_CPU;
    report->simd = execution.simd;
    return cpu_backend_create(settings, execution.simd, error);
}

struct backend *choose_backend(const struct unpack_settings *settings, const struct sink *sink,
                               struct unpack_report *report, struct error *error)
{
    report->backend = settings->backend;
    report->simd = SIMD_NONE;
    report->threads = execution_threads(settings->threads);
    if (settings->backend == BACKEND_REFERENCE) {
        report->threads = 1;
        return reference_backend_create(settings, error);
    }
    if (settings->backend == BACKEND_CUDA)
        return cuda_backend_create(settings, report, error);
    /* A vector level asks for the CPU. */
    bool may_use_gpu = settings->backend == BACKEND_AUTO && settings->simd == SIMD_AUTO;
    struct backend *cuda = may_use_gpu ? create_cuda_if_it_pays(settings, sink, report) : NULL;
    if (!cuda)
        return create_cpu_backend(settings, report, error);
    report->backend = BACKEND_CUDA;
    return cuda;
}
