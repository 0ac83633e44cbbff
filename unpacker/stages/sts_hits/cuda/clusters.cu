/* Digis to clusters.
 *
 * The digis come in time order, so a stable sort by strip alone, two passes of a radix sort, gives
 * the order of the reference. A digi then finds its successor by bisection, however crowded its
 * side is, and the first digi of each cluster follows the links. */
#include "unpacker/stages/sts_hits/cuda/steps.cuh"

namespace
{

/* A digi's key has the number of its strip among those of all sides, and below that its ADC. */
constexpr int ADC_BITS = PAYLOAD_CHANNEL_SHIFT;
constexpr uint32_t SIDE_KEYS = STRIPS * ADC_VALUES;
constexpr uint32_t NO_SUCCESSOR = UINT32_MAX;

/* The sort scatters the reads of these, and each is a single access. */
struct alignas(16) cluster_values {
    uint32_t time;
    float charge, position, position_error;
};

struct cluster_counts {
    uint32_t fronts, all;
};

constexpr size_t BYTES_PER_DIGI = SORT_BYTES_PER_ROW + 2 * sizeof(uint32_t);
constexpr size_t BYTES_PER_CLUSTER = sizeof(cluster_values) + sizeof(uint32_t);
constexpr uint32_t SIZES = 2 * STRIPS;

struct cluster_step {
    const uint32_t sensor_count, side_count, digi_count;
    const hit_model *model;

    /* By digi in strip order. Those of unlisted modules come last, and count as successors. */
    const uint32_t *keys = nullptr, *times = nullptr;
    uint32_t *successors = nullptr;
    uint32_t *successors_before = nullptr; /* how many earlier digis are one; also for the end */
    uint32_t *strip_starts = nullptr;

    /* By cluster, in the order of their first digis. */
    uint32_t cluster_count = 0;
    cluster_values *values = nullptr;
    uint32_t *sides_and_sizes = nullptr;

    struct cluster_columns to = {};

    cudaError_t sort_digis(const hit_job &job, uint32_t first)
    {
        sort_job sort;
        CUDA_TRY(prepare_sort(job, digi_count, sort));
        const device_hits from = {job.digis.times + first, job.digis.payloads + first};
        const device_hits to = sort.hits;
        const int32_t *sensor_of_module = items_in<int32_t>(job, FINDER_SENSOR_OF_MODULE);
        CUDA_TRY(for_each(digi_count, job.stream, [=, *this] __device__(uint32_t i) {
            const uint32_t payload = from.payloads[i];
            const int32_t sensor = sensor_of_module[payload >> PAYLOAD_MODULE_SHIFT];
            const uint32_t side = payload / SIDE_KEYS % SIDES * sensor_count + sensor;
            to.times[i] = (sensor < 0 ? side_count : side) * SIDE_KEYS + payload % SIDE_KEYS;
            to.payloads[i] = from.times[i];
        }));
        CUDA_TRY(device_sort_bits(&sort, ADC_BITS, bit_width(side_count * SIDE_KEYS), job.stream));
        keys = sort.hits.times;
        times = sort.hits.payloads;

        const uint32_t start_count = side_count * STRIPS + 1;
        CUDA_TRY(reserve(job, FINDER_STRIP_STARTS, start_count, strip_starts));
        return for_each(start_count, job.stream, [=, *this] __device__(uint32_t strip) {
            strip_starts[strip] = first_between(keys, 0, digi_count, strip << ADC_BITS);
        });
    }

    cudaError_t link_digis(const hit_job &job)
    {
        const size_t rows = size_t{digi_count} + 1;
        CUDA_TRY(reserve(job, FINDER_LINKS, digi_count, successors));
        CUDA_TRY(reserve(job, FINDER_COUNTS, rows, successors_before));
        uint32_t *is_successor = successors_before;
        CUDA_TRY(cudaMemsetAsync(is_successor, 0, rows * sizeof *is_successor, job.stream));
        const int64_t window = job.model->link_window;
        CUDA_TRY(for_each(digi_count, job.stream, [=, *this] __device__(uint32_t i) {
            const uint32_t strip = keys[i] >> ADC_BITS;
            uint32_t successor = NO_SUCCESSOR;
            if (strip / STRIPS == side_count) {
                is_successor[i] = 1;
            } else if (strip % STRIPS != STRIPS - 1) {
                const uint32_t time = times[i], end = strip_starts[strip + 2];
                const uint32_t next =
                    first_between(times, strip_starts[strip + 1], end, time - window);
                if (next < end && times[next] <= time + window) {
                    successor = next;
                    is_successor[next] = 1;
                }
            }
            successors[i] = successor;
        }));
        return device_sum_up(is_successor, digi_count, &job.buffers[FINDER_WORKSPACE], job.stream);
    }

    __device__ uint32_t first_cluster_of(uint32_t side) const
    {
        const uint32_t digi = strip_starts[side * STRIPS];
        return digi - successors_before[digi];
    }

    cudaError_t count_clusters(hit_job &job)
    {
        cluster_counts counts, *on_device = items_in<cluster_counts>(job, FINDER_ANSWER);
        CUDA_TRY(for_each(1, job.stream, [=, *this] __device__(uint32_t) {
            *on_device = {first_cluster_of(sensor_count), first_cluster_of(side_count)};
        }));
        CUDA_TRY(wait_for(job, counts, on_device));
        job.front_count = counts.fronts;
        cluster_count = counts.all;
        return cudaSuccess;
    }

    cudaError_t follow_links(const hit_job &job)
    {
        char *memory = nullptr;
        CUDA_TRY(reserve(job, FINDER_UNSORTED, cluster_count * BYTES_PER_CLUSTER, memory));
        values = reinterpret_cast<cluster_values *>(memory);
        sides_and_sizes = reinterpret_cast<uint32_t *>(values + cluster_count);
        /* With a list of the first digis, no thread of the costly kernel is idle. */
        uint32_t *first_digis = sides_and_sizes;
        CUDA_TRY(for_each(digi_count, job.stream, [=, *this] __device__(uint32_t i) {
            if (successors_before[i + 1] == successors_before[i])
                first_digis[i - successors_before[i]] = i;
        }));
        return for_each(cluster_count, job.stream, [=, *this] __device__(uint32_t row) {
            const uint32_t i = first_digis[row], key = keys[i], side = key / SIDE_KEYS;
            cluster_sums sums =
                cluster_start(model, (key >> ADC_BITS) % STRIPS, times[i], key % ADC_VALUES);
            for (uint32_t next = successors[i]; next != NO_SUCCESSOR; next = successors[next])
                cluster_add(&sums, model, times[next], keys[next] % ADC_VALUES);
            const cluster found = cluster_finish(model, &sums, side < sensor_count ? FRONT : BACK);
            values[row] = {found.time, found.charge, found.position, found.position_error};
            sides_and_sizes[row] = side * SIZES + found.size;
        });
    }

    cudaError_t write_table(const hit_job &job, range window)
    {
        const auto place_of = [*this] __device__(uint32_t row) -> group_and_time {
            return {sides_and_sizes[row] / SIZES, values[row].time};
        };
        const uint32_t *order = nullptr;
        CUDA_TRY(sort_rows(job, cluster_count, side_count, place_of, order));
        CUDA_TRY(device_table_reserve(job.clusters, cluster_count));
        to = cluster_columns(&job.clusters->table);
        /* Floats that are not negative have the order of their bits. */
        uint32_t *back_errors = items_in<uint32_t>(job, FINDER_BACK_ERRORS);
        const bool needs_errors = ceiling_matters(&job.model->cuts);
        return for_each(cluster_count, job.stream, [=, *this] __device__(uint32_t row) {
            const cluster_values found = values[order[row]];
            const uint32_t side_and_size = sides_and_sizes[order[row]];
            const uint32_t side = side_and_size / SIZES, size = side_and_size % SIZES;
            const bool is_back = side >= sensor_count;
            const uint32_t module = is_back ? side - sensor_count : side;
            const float time_error = model->time_error[size];
            to.time[row] = found.time;
            to.module[row] = static_cast<uint16_t>(module);
            to.side[row] = is_back;
            to.size[row] = static_cast<uint16_t>(size);
            to.charge[row] = found.charge;
            to.position[row] = found.position;
            to.position_error[row] = found.position_error;
            to.time_error[row] = time_error;
            if (needs_errors && is_back && contains(window, found.time) &&
                __float_as_uint(time_error) > back_errors[module])
                atomicMax(&back_errors[module], __float_as_uint(time_error));
        });
    }

    /* One more than there are sides, which stands for their end. */
    cudaError_t find_side_rows(const hit_job &job, range window)
    {
        side_rows *sides = items_in<side_rows>(job, FINDER_SIDE_ROWS);
        return for_each(side_count + 1, job.stream, [=, *this] __device__(uint32_t side) {
            const uint32_t first = first_cluster_of(side);
            const uint32_t end = side < side_count ? first_cluster_of(side + 1) : first;
            sides[side] = {first, first_between(to.time, first, end, window.start),
                           first_between(to.time, first, end, window.end)};
        });
    }
};

} // namespace

cudaError_t device_find_digis(const hit_job *job, range times, digi_span *span)
{
    digi_span *found = items_in<digi_span>(*job, FINDER_ANSWER);
    const uint32_t *digis = job->digis.times, count = job->digi_count;
    CUDA_TRY(for_each(1, job->stream, [=] __device__(uint32_t) {
        const uint32_t first = first_between(digis, 0, count, times.start);
        const uint32_t end = first_between(digis, first, count, times.end);
        *found =
            first < end ? digi_span{first, end - first, digis[first], digis[end - 1]} : digi_span{};
    }));
    return wait_for(*job, *span, found);
}

cudaError_t device_find_clusters(hit_job *job, const digi_span *digis, range window, size_t room)
{
    /* The time of a hit is rounded once more than those of its clusters. */
    const int64_t rounding = 2 * time_rounding(job->model, digis->last_time);
    job->times = {std::max<int64_t>(digis->first_time - rounding, 0),
                  digis->last_time + rounding + 1};
    cluster_step step = {job->sensor_count, SIDES * job->sensor_count, digis->count,
                         items_in<hit_model>(*job, FINDER_MODEL)};
    const size_t digi_bytes = digis->count * BYTES_PER_DIGI;
    const size_t cluster_bytes = BYTES_PER_CLUSTER + result_bytes_per_row(job->clusters);
    CUDA_TRY(check_room(digi_bytes, room));
    CUDA_TRY(step.sort_digis(*job, digis->first));
    CUDA_TRY(step.link_digis(*job));
    CUDA_TRY(step.count_clusters(*job));
    CUDA_TRY(check_room(digi_bytes + step.cluster_count * cluster_bytes, room));
    CUDA_TRY(step.follow_links(*job));
    CUDA_TRY(step.write_table(*job, window));
    return step.find_side_rows(*job, window);
}
