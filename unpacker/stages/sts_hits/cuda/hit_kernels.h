/* The hit finder's work on the device, for C. It has two steps, clusters.cu and hits.cu. Each
 * queues its work on the job's stream, and waits for that where it needs a count.
 *
 * A step that would take more than `room` bytes fails with cudaErrorMemoryAllocation, just as if
 * the device were full. It can then be tried on a smaller part (parts.h). */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CUDA_HIT_KERNELS_H
#define CBM_UNPACKER_STAGES_STS_HITS_CUDA_HIT_KERNELS_H

#include "unpacker/detectors/sts/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "unpacker/stages/sts_hits/hit_tables.h"
#include "unpacker/stages/sts_hits/model.h"

/* All sides are numbered as in the table of clusters: the fronts of all modules, then the backs. */
enum finder_buffer {
    FINDER_MODEL,
    FINDER_SENSORS,
    FINDER_SENSOR_OF_MODULE,
    FINDER_BACK_ERRORS, /* by module: the largest so far in the timeslice */
    FINDER_SIDE_ROWS,
    FINDER_ANSWER, /* on its way to the host; a digi_span is the largest */
    /* No step needs what an earlier one has left in the rest. */
    FINDER_SCRATCH,
    FINDER_STRIP_STARTS = FINDER_SCRATCH,
    FINDER_SORTED,
    FINDER_SORT_SPARE,
    FINDER_LINKS,
    FINDER_COUNTS,
    FINDER_UNSORTED,
    FINDER_WORKSPACE,
    FINDER_BUFFERS
};

/* From `start` to before `end`. */
struct range {
    int64_t start, end;
};

/* Some rows of the digis. The times are set only if there are any. */
struct digi_span {
    uint32_t first, count;
    uint32_t first_time, last_time;
};

/* A side's rows in the table of clusters. It owns those whose times lie in the window. */
struct side_rows {
    uint32_t first, first_owned, end_owned;
};

/* Its columns lie on the device. Starts as {0} with the spec set. */
struct device_table {
    struct table table;
    struct device_buffer memory;
};

/* The time that the device works, without its waits for the host. Starts as {0}. */
struct device_clock {
    cudaEvent_t started, stopped;
    double seconds;
};

/* The second waits for the stream. */
cudaError_t device_clock_start(struct device_clock *clock, cudaStream_t stream);
cudaError_t device_clock_stop(struct device_clock *clock, cudaStream_t stream);

/* One timeslice. */
struct hit_job {
    const struct hit_model *model; /* on the host */
    uint32_t sensor_count;
    struct device_buffer *buffers; /* by enum finder_buffer */
    cudaStream_t stream;
    struct device_clock *clock; /* running */
    struct device_hits digis;
    uint32_t digi_count;
    struct device_table *clusters, *hits;

    /* device_find_clusters sets these. */
    struct range times; /* holds those of all its clusters, and of their hits */
    uint32_t front_count;
};

/* Lays out the columns. Their contents are lost. */
cudaError_t device_table_reserve(struct device_table *table, size_t rows);

cudaError_t device_find_digis(const struct hit_job *job, struct range times,
                              struct digi_span *span);

/* Makes all clusters of at least one digi, and the FINDER_SIDE_ROWS for `window`. */
cudaError_t device_find_clusters(struct hit_job *job, const struct digi_span *digis,
                                 struct range window, size_t room);

/* Makes those hits of some rows of the front clusters whose times lie in `window`. Their `front`
 * and `back` count from the first row of the side. */
cudaError_t device_find_hits(const struct hit_job *job, struct range fronts, struct range window,
                             size_t room);

#ifdef __cplusplus
}
#endif
#endif
