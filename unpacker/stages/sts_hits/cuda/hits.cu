/* Clusters to hits, with a thread for each front cluster, so a busy module gets as many threads as
 * it needs. A first pass counts the hits, and a second writes them without gaps. They are then in
 * the order of their clusters, and a stable sort by module and time gives that of the table. */
#include "unpacker/stages/sts_hits/cuda/steps.cuh"

namespace
{

/* The clusters are rows of their table. */
struct alignas(16) crossing_point {
    uint32_t front, back;
    local_point point;
};

struct alignas(8) row_range {
    uint32_t first, end;
};

constexpr uint32_t MARKS = 32;
constexpr size_t BYTES_PER_HIT = SORT_BYTES_PER_ROW + sizeof(crossing_point);

/* Two strips cross if the distance of their tops, less a whole number of sensor widths, lies
 * between 0 and the height times the slope. Without a division this rules out most pairs. Its slack
 * is far above the rounding, so the exact formulas decide all that are close. */
struct crossing_filter {
    float centre, reach; /* in sensor widths */

    __device__ crossing_filter(const sensor &sensor, float front_top)
    {
        constexpr float SLACK = 1e-3F;
        const float half_range = sensor.height * sensor.slope / 2;
        centre = (front_top - half_range - top_of_strip(&sensor, BACK, 0)) / sensor.width;
        reach = fabsf(half_range / sensor.width) + SLACK;
    }

    __device__ bool may_cross(float back_position) const
    {
        const float turns = centre - back_position * (1.0F / STRIPS);
        return fabsf(turns - rintf(turns)) <= reach;
    }
};

struct hit_step {
    const uint32_t sensor_count, first_front, front_count;
    const range window;
    const hit_cuts cuts;
    const int32_t pair_window;
    const bool rounds_times;
    const struct cluster_columns clusters;
    const sensor *sensors;
    const side_rows *sides;
    const float *back_errors;

    /* By front cluster. */
    row_range *partners = nullptr;   /* from the first back cluster that it hits to the last */
    uint32_t *hits_before = nullptr; /* also for the end */

    uint32_t hit_count = 0;
    crossing_point *crossings = nullptr;
    struct hit_columns to = {};

    __device__ uint32_t time_of(uint32_t front, uint32_t back) const
    {
        return hit_time(rounds_times, clusters.time[front], clusters.time[back]);
    }

    __device__ bool passes_cuts(uint32_t module, uint32_t front, uint32_t back) const
    {
        const float distance = time_distance(clusters.time[front], clusters.time[back]);
        const float error = clusters.time_error[front];
        return contains(window, time_of(front, back)) &&
               distance <= time_cut(&cuts, joint_time_error(error, clusters.time_error[back])) &&
               (!ceiling_matters(&cuts) || distance <= time_ceiling(error, back_errors[module])) &&
               (!cuts.compares_charges ||
                charges_agree(&cuts, clusters.charge[front], clusters.charge[back]));
    }

    /* Usually there are few, so their end is sought in steps that double. */
    __device__ row_range backs_in_pair_window(uint32_t front) const
    {
        const side_rows *backs = &sides[sensor_count + clusters.module[front]];
        const int64_t time = clusters.time[front], latest = time + pair_window;
        const uint32_t end = backs[1].first;
        const uint32_t first =
            first_between(clusters.time, backs[0].first, end, time - pair_window);
        uint64_t beyond = first + uint64_t{MARKS};
        while (beyond < end && clusters.time[beyond] <= latest)
            beyond += beyond - first;
        return {first,
                first_between(clusters.time, first, beyond < end ? beyond : end, latest + 1)};
    }

    /* Calls `take` for each hit of a front cluster, in their order. The filter marks many back
     * clusters at a time, so that the threads of a warp reach the costly part together. */
    template <typename Take>
    __device__ void each_hit(uint32_t front, row_range backs, Take take) const
    {
        const uint32_t module = clusters.module[front];
        const sensor sensor = sensors[module];
        const float front_top = top_of_strip(&sensor, FRONT, clusters.position[front]);
        if (sensor.form == PARALLEL || !is_on_sensor(&sensor, front_top))
            return;
        const int32_t last_front = last_segment(&sensor, FRONT, front_top);
        const crossing_filter filter(sensor, front_top);
        for (uint32_t first = backs.first; first < backs.end; first += MARKS) {
            const uint32_t count = min(backs.end - first, MARKS);
            uint32_t marks = 0;
#pragma unroll 4
            for (uint32_t i = 0; i < count; i++)
                marks |= uint32_t{filter.may_cross(clusters.position[first + i])} << i;
            for (; marks != 0; marks &= marks - 1) {
                const uint32_t back = first + __ffs(marks) - 1;
                const float back_top = top_of_strip(&sensor, BACK, clusters.position[back]);
                if (!is_on_sensor(&sensor, back_top) || !passes_cuts(module, front, back))
                    continue;
                const int32_t last_back = last_segment(&sensor, BACK, back_top);
#pragma unroll 1
                for (int32_t f = min(0, last_front); f <= max(0, last_front); f++)
#pragma unroll 1
                    for (int32_t b = min(0, last_back); b <= max(0, last_back); b++) {
                        const local_point point =
                            crossing(&sensor, sensor.form, top_of_segment(&sensor, front_top, f),
                                     top_of_segment(&sensor, back_top, b));
                        if (is_inside(&sensor, point))
                            take(crossing_point{front, back, point});
                    }
            }
        }
    }

    cudaError_t count_hits(const hit_job &job)
    {
        CUDA_TRY(reserve(job, FINDER_LINKS, front_count, partners));
        CUDA_TRY(reserve(job, FINDER_COUNTS, size_t{front_count} + 1, hits_before));
        CUDA_TRY(cudaMemsetAsync(hits_before + front_count, 0, sizeof *hits_before, job.stream));
        CUDA_TRY(for_each(front_count, job.stream, [*this] __device__(uint32_t i) {
            const uint32_t front = first_front + i;
            row_range found = {};
            uint32_t count = 0;
            each_hit(front, backs_in_pair_window(front), [&](crossing_point hit) {
                found = {count == 0 ? hit.back : found.first, hit.back + 1};
                count += count < TOO_MANY;
            });
            partners[i] = found;
            hits_before[i] = count;
        }));
        CUDA_TRY(
            device_sum_up(hits_before, front_count, &job.buffers[FINDER_WORKSPACE], job.stream));
        return wait_for(job, hit_count, hits_before + front_count);
    }

    cudaError_t list_hits(const hit_job &job)
    {
        CUDA_TRY(reserve(job, FINDER_UNSORTED, hit_count, crossings));
        return for_each(front_count, job.stream, [*this] __device__(uint32_t i) {
            uint32_t row = hits_before[i];
            each_hit(first_front + i, partners[i],
                     [&](crossing_point found) { crossings[row++] = found; });
        });
    }

    cudaError_t write_table(const hit_job &job)
    {
        const auto place_of = [*this] __device__(uint32_t row) -> group_and_time {
            const uint32_t front = crossings[row].front;
            return {clusters.module[front], time_of(front, crossings[row].back)};
        };
        const uint32_t *order = nullptr;
        CUDA_TRY(sort_rows(job, hit_count, sensor_count, place_of, order));
        CUDA_TRY(device_table_reserve(job.hits, hit_count));
        to = hit_columns(&job.hits->table);
        return for_each(hit_count, job.stream, [=, *this] __device__(uint32_t row) {
            const crossing_point hit = crossings[order[row]];
            const uint16_t module = clusters.module[hit.front];
            const sensor sensor = sensors[module];
            const hit_errors errors =
                hit_errors_of(&sensor, sensor.form, clusters.position_error[hit.front],
                              clusters.position_error[hit.back]);
            const float joint_error =
                joint_time_error(clusters.time_error[hit.front], clusters.time_error[hit.back]);
            to.time[row] = time_of(hit.front, hit.back);
            to.module[row] = module;
            to.front[row] = hit.front - sides[module].first;
            to.back[row] = hit.back - sides[sensor_count + module].first;
            to.x[row] = global_coordinate(&sensor, hit.point, 0);
            to.y[row] = global_coordinate(&sensor, hit.point, 1);
            to.z[row] = global_coordinate(&sensor, hit.point, 2);
            to.dx[row] = errors.dx;
            to.dy[row] = errors.dy;
            to.dxy[row] = errors.dxy;
            to.du[row] = errors.du;
            to.dv[row] = errors.dv;
            to.time_error[row] = hit_time_error(joint_error);
        });
    }
};

} // namespace

cudaError_t device_find_hits(const hit_job *job, range fronts, range window, size_t room)
{
    hit_step step = {job->sensor_count,
                     static_cast<uint32_t>(fronts.start),
                     static_cast<uint32_t>(fronts.end - fronts.start),
                     window,
                     job->model->cuts,
                     job->model->pair_window,
                     job->model->rounds_times,
                     cluster_columns(&job->clusters->table),
                     items_in<sensor>(*job, FINDER_SENSORS),
                     items_in<side_rows>(*job, FINDER_SIDE_ROWS),
                     items_in<float>(*job, FINDER_BACK_ERRORS)};
    job->hits->table.rows = 0;
    CUDA_TRY(step.count_hits(*job));
    if (step.hit_count == 0 || step.hit_count == TOO_MANY)
        return step.hit_count == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
    CUDA_TRY(check_room(step.hit_count * (BYTES_PER_HIT + result_bytes_per_row(job->hits)), room));
    CUDA_TRY(step.list_hits(*job));
    return step.write_table(*job);
}
