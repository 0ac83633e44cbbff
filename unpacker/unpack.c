#include "unpacker/unpack.h"

#include "unpacker/pipeline/pipeline.h"

#include <omp.h>
#include <stdlib.h>

const char *const rules_names[] = {"plain", NULL};
const char *const backend_names[] = {"auto", "reference", "cpu", "cuda", NULL};
const char *const simd_names[] = {"auto", "avx512", "avx2", "none", NULL};
const char *const stage_names[] = {"read", "decode", "sort", "trigger", "write", NULL};

static struct backend *create_cpu_backend(const struct unpack_settings *settings,
                                          struct unpack_report *report, struct error *error)
{
    enum simd_level level = settings->simd;
    if (level == SIMD_AUTO) {
        for (level = SIMD_AVX512; !simd_is_available(level);)
            level++;
    } else if (!simd_is_available(level)) {
        error_set(error, ERROR_UNAVAILABLE, "--simd %s: this processor does not have it",
                  simd_names[level]);
        error_remedy(error, "leave the option out: every level gives the same digis");
        return NULL;
    }
    int threads = settings->threads ? settings->threads : omp_get_max_threads();
    report->simd = level;
    report->threads = threads < MAX_THREADS ? threads : MAX_THREADS;
    return cpu_backend_create(settings, level, error);
}

/* Notes in the report what will run. */
static struct backend *create_backend(const struct unpack_settings *settings,
                                      struct unpack_report *report, struct error *error)
{
    report->backend = settings->backend == BACKEND_AUTO ? BACKEND_CPU : settings->backend;
    report->simd = SIMD_NONE;
    report->threads = 1;
    if (report->backend == BACKEND_REFERENCE)
        return reference_backend_create(settings, error);
    if (report->backend == BACKEND_CPU)
        return create_cpu_backend(settings, report, error);
    error_set(error, ERROR_UNAVAILABLE, "--backend cuda: this build has no CUDA backend");
    error_remedy(error, "use --backend cpu, which gives the same digis");
    return NULL;
}

int unpack_run(const struct unpack_settings *settings, struct sink *sink,
               struct unpack_report *report, struct error *error)
{
    *report = (struct unpack_report){0};
    report->links = calloc(settings->cabling->link_count, sizeof *report->links);
    if (!report->links)
        return error_no_memory(error);
    struct backend *backend = create_backend(settings, report, error);
    if (!backend)
        return -1;
    int status = pipeline_run(settings, backend, sink, report, error);
    backend->destroy(backend);
    return status;
}

void unpack_report_free(struct unpack_report *report)
{
    free(report->links);
    report->links = NULL;
}
