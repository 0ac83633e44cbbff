#include "common/compute/execution.h"

#include <omp.h>

const char *const backend_names[] = {"auto", "reference", "cpu", "cuda", NULL};
const char *const simd_names[] = {"auto", "avx512", "avx2", "none", NULL};

int execution_parse(struct execution *execution, const struct arguments *arguments,
                    struct error *error)
{
    int backend = BACKEND_AUTO, simd = SIMD_AUTO;
    uint64_t threads = 0;
    if (arguments_choice(arguments, "backend", backend_names, &backend, error) < 0 ||
        arguments_choice(arguments, "simd", simd_names, &simd, error) < 0 ||
        arguments_number(arguments, "threads", 1, MAX_THREADS, &threads, error) < 0)
        return -1;
    *execution =
        (struct execution){(enum backend_kind)backend, (enum simd_level)simd, (int)threads};
    return 0;
}

bool simd_is_available(enum simd_level level)
{
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("fma");
    if (level == SIMD_AVX2)
        return avx2;
    if (level == SIMD_AVX512)
        return avx2 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return level == SIMD_AUTO || level == SIMD_NONE;
}

int execution_threads(int wanted)
{
    int threads = wanted ? wanted : omp_get_max_threads();
    return threads < MAX_THREADS ? threads : MAX_THREADS;
}

int execution_settle(struct execution *execution, struct error *error)
{
    if (execution->backend == BACKEND_AUTO)
        execution->backend = BACKEND_CPU;
    execution->threads =
        execution->backend == BACKEND_REFERENCE ? 1 : execution_threads(execution->threads);
    if (execution->backend != BACKEND_CPU)
        execution->simd = SIMD_NONE;
    if (!simd_is_available(execution->simd)) {
        error_set(error, ERROR_UNAVAILABLE, "--simd %s: this processor does not have it",
                  simd_names[execution->simd]);
        return error_remedy(error, "leave the option out");
    }
    if (execution->simd == SIMD_AUTO)
        for (execution->simd = SIMD_AVX512; !simd_is_available(execution->simd);)
            execution->simd++;
    return 0;
}
