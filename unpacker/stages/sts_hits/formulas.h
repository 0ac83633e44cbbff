/* The arithmetic of clusters and hits, for every backend. It gives CbmRoot's bits only as it is
 * written: each operation rounds to single precision, so nothing may be reordered, and the build
 * forbids fused multiply-add. Many hits lie exactly on an edge of their sensor, where the last bit
 * decides whether they exist. docs/hits.md explains the method. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_FORMULAS_H
#define CBM_UNPACKER_STAGES_STS_HITS_FORMULAS_H

#include "unpacker/stages/sts_hits/model.h"

#include <math.h>

/* Always inlined, so that the loops around them can become vector code. */
#define FORMULA HOST_DEVICE __attribute__((always_inline)) static inline

/* Clusters. */

struct cluster {
    uint32_t time, size;
    float charge, position, position_error; /* the position counts channels */
};

/* What a cluster needs of its digis, which lie on rising strips. */
struct cluster_sums {
    uint32_t size, first_strip, first_adc, last_adc;
    uint64_t time;
    float rounded_time, moment;
    float inner_charge, inner_variance; /* without the first digi and the last */
};

FORMULA void cluster_add(struct cluster_sums *sums, const struct hit_model *model, uint32_t time,
                         uint32_t adc)
{
    if (sums->size >= 2) {
        sums->inner_charge += model->charge[sums->last_adc];
        sums->inner_variance += model->charge_variance[sums->last_adc];
    }
    sums->time += time;
    sums->rounded_time += (float)time;
    sums->moment += model->charge[adc] * (float)(sums->first_strip + sums->size);
    sums->last_adc = adc;
    sums->size++;
}

FORMULA struct cluster_sums cluster_start(const struct hit_model *model, uint32_t strip,
                                          uint32_t time, uint32_t adc)
{
    struct cluster_sums sums = {0, strip, adc, adc, 0, 0, 0, 0, 0};
    cluster_add(&sums, model, time, adc);
    return sums;
}

/* The time of a cluster of two, from the sum of its digis' times. */
FORMULA uint32_t time_of_two(bool rounds_times, uint32_t sum)
{
    return rounds_times ? (uint32_t)(0.5F * (float)sum) : sum / 2;
}

/* How far a cluster of two lies from the border between its strips. */
FORMULA float shift_of_two(const struct hit_model *model, uint32_t first_adc, uint32_t last_adc)
{
    float q1 = model->charge[first_adc], q2 = model->charge[last_adc];
    return (q2 - q1) / 3 / (q1 < q2 ? q2 : q1);
}

FORMULA float error_of_one(void)
{
    return 1 / sqrtf(24);
}

FORMULA float error_of_two(const struct hit_model *model, uint32_t first_adc, uint32_t last_adc)
{
    float q1 = model->charge[first_adc], v1 = model->charge_variance[first_adc];
    float q2 = model->charge[last_adc], v2 = model->charge_variance[last_adc];
    float d = q2 - q1;
    if (q1 < q2)
        return sqrtf(d * d / q2 / q2 / 72 + v1 / q2 / q2 / 9 +
                     v2 * q1 * q1 / q2 / q2 / q2 / q2 / 9);
    return sqrtf(d * d / q1 / q1 / 72 + v1 * q2 * q2 / q1 / q1 / q1 / q1 / 9 + v2 / q1 / q1 / 9);
}

FORMULA float position_on_side(enum side side, float strip)
{
    return strip + (float)(side == BACK ? STRIPS : 0);
}

/* From three digis on, the outer charges place the cluster. */
FORMULA struct cluster long_cluster(const struct hit_model *model, const struct cluster_sums *sums,
                                    enum side side)
{
    float q1 = model->charge[sums->first_adc], v1 = model->charge_variance[sums->first_adc];
    float qn = model->charge[sums->last_adc], vn = model->charge_variance[sums->last_adc];
    float inner = (float)(sums->size - 2), d = qn - q1;
    float m = sums->inner_charge / inner, u = sums->inner_variance / inner;
    uint32_t first = sums->first_strip, last = first + sums->size - 1;
    struct cluster cluster;
    cluster.time = model->rounds_times ? (uint32_t)(sums->rounded_time / (float)sums->size)
                                       : (uint32_t)(sums->time / sums->size);
    cluster.size = sums->size;
    cluster.charge = q1 + sums->inner_charge + qn;
    float strip = 0.5F * ((float)(first + last) + d / m);
    if (strip < (float)first || strip > (float)last)
        strip = sums->moment / cluster.charge;
    cluster.position = position_on_side(side, strip);
    cluster.position_error = sqrtf(v1 / m / m / 4 + u * d * d / m / m / m / m / 4 + vn / m / m / 4);
    return cluster;
}

FORMULA struct cluster cluster_finish(const struct hit_model *model,
                                      const struct cluster_sums *sums, enum side side)
{
    if (sums->size > 2)
        return long_cluster(model, sums, side);
    float strip = (float)sums->first_strip;
    struct cluster cluster = {(uint32_t)sums->time, sums->size, model->charge[sums->first_adc], 0,
                              error_of_one()};
    if (sums->size == 2) {
        cluster.time = time_of_two(model->rounds_times, cluster.time);
        cluster.charge += model->charge[sums->last_adc];
        cluster.position_error = error_of_two(model, sums->first_adc, sums->last_adc);
        strip = strip + 0.5F + shift_of_two(model, sums->first_adc, sums->last_adc);
    }
    cluster.position = position_on_side(side, strip);
    return cluster;
}

/* Pairs of a front and a back cluster. */

FORMULA float joint_time_error(float front_error, float back_error)
{
    return sqrtf(front_error * front_error + back_error * back_error);
}

/* How far apart their times may be; below 0 if no pair passes. */
FORMULA float time_cut(const struct hit_cuts *cuts, float joint_error)
{
    float in_sigmas = cuts->cluster_sigmas > 0 ? cuts->cluster_sigmas * joint_error : -1;
    return cuts->cluster_ns > 0 ? cuts->cluster_ns : in_sigmas;
}

/* A second limit. `largest_back_error` is that of the module in the whole timeslice. */
FORMULA float time_ceiling(float front_error, float largest_back_error)
{
    return (float)CEILING_SIGMAS * joint_time_error(front_error, largest_back_error);
}

/* If not, every pair within the cut is below the ceiling too. */
FORMULA bool ceiling_matters(const struct hit_cuts *cuts)
{
    return cuts->cluster_ns > 0 || cuts->cluster_sigmas > (float)CEILING_SIGMAS;
}

FORMULA float time_distance(uint32_t one, uint32_t other)
{
    return (float)(one > other ? one - other : other - one);
}

FORMULA bool charges_agree(const struct hit_cuts *cuts, float front, float back)
{
    return !cuts->compares_charges || fabsf(front - back) <= cuts->charge_difference;
}

FORMULA uint32_t hit_time(bool rounds_times, uint32_t front, uint32_t back)
{
    return rounds_times ? (uint32_t)(0.5F * ((float)front + (float)back))
                        : (front & back) + (front ^ back) / 2;
}

/* Crossings. */

/* Where the cluster's strip meets the top edge, from the sensor's left edge. */
FORMULA float top_of_strip(const struct sensor *sensor, enum side side, float position)
{
    float strip = side == BACK ? position - (float)STRIPS : position;
    return (strip + 0.5F) * sensor->pitch - sensor->lorentz_shift[side];
}

FORMULA bool is_on_sensor(const struct sensor *sensor, float top)
{
    return top >= 0 && top <= sensor->width;
}

/* A slanted strip that leaves the sensor at one side goes on from the other. Its segments are
 * numbered from 0 to this, which may be negative. The top is on the sensor. */
FORMULA int32_t last_segment(const struct sensor *sensor, enum side side, float top)
{
    return (int32_t)((top + sensor->height * sensor->tangent[side]) / sensor->width);
}

FORMULA float top_of_segment(const struct sensor *sensor, float top, int32_t segment)
{
    return top - (float)segment * sensor->width;
}

/* From the sensor's centre. */
struct local_point {
    float x, y;
};

/* Of the two segments with these tops. `form` is the sensor's, for callers that have a constant. */
FORMULA struct local_point crossing(const struct sensor *sensor, enum stereo_form form, float front,
                                    float back)
{
    float x = form == STRAIGHT_FRONT ? front
              : form == STRAIGHT_BACK
                  ? back
                  : (sensor->tangent[BACK] * front - sensor->tangent[FRONT] * back) / sensor->slope;
    float y = sensor->height + (back - front) / sensor->slope;
    struct local_point point = {x - sensor->width / 2, y - sensor->height / 2};
    return point;
}

FORMULA bool is_inside(const struct sensor *sensor, struct local_point point)
{
    return fabsf(point.x) <= sensor->width / 2 && fabsf(point.y) <= sensor->height / 2;
}

/* Axis 0, 1 and 2 give x, y and z. */
FORMULA float global_coordinate(const struct sensor *sensor, struct local_point point, size_t axis)
{
    return sensor->translation[axis] + point.x * sensor->rotation[3 * axis] +
           point.y * sensor->rotation[3 * axis + 1];
}

/* In the sensor's frame. dxy is a covariance, and du and dv lie across the strips. */
struct hit_errors {
    float dx, dy, dxy, du, dv;
};

/* From the clusters' position errors. */
FORMULA struct hit_errors hit_errors_of(const struct sensor *sensor, enum stereo_form form,
                                        float front_error, float back_error)
{
    float f = front_error * sensor->pitch, b = back_error * sensor->pitch;
    float tan_f = sensor->tangent[FRONT], tan_b = sensor->tangent[BACK];
    struct hit_errors errors;
    if (form == BOTH_SLANTED) {
        float factor = sensor->variance_factor;
        errors.dx = sqrtf(factor * (f * f * tan_b * tan_b + b * b * tan_f * tan_f));
        errors.dy = sqrtf(factor * (f * f + b * b));
        errors.dxy = -factor * (f * f * tan_b + b * b * tan_f);
    } else {
        float straight = form == STRAIGHT_FRONT ? f : b;
        float tangent = form == STRAIGHT_FRONT ? tan_b : tan_f;
        errors.dx = sqrtf(straight * straight);
        errors.dy = sqrtf((f * f + b * b) / tangent / tangent);
        errors.dxy = -straight * straight / tangent;
    }
    errors.du = f * sensor->cosine[FRONT];
    errors.dv = b * sensor->cosine[BACK];
    return errors;
}

FORMULA float hit_time_error(float joint_error)
{
    return 0.5F * joint_error;
}

#endif
