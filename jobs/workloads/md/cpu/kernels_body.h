/* The body of the kernels. The including file defines KERNELS, TARGET, LANES, SEARCH_LANES, the
 * types `doubles` and `floats`, and load_sites, where_below and keep_near. */

#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) inline

TARGET static inline floats offsets_from(const float *coordinates, float centre)
{
    floats loaded;
    memcpy(&loaded, coordinates, sizeof loaded);
    return loaded - centre;
}

TARGET static uint32_t collect(const struct search *given, const struct span *spans, int span_count,
                               uint32_t *found)
{
    /* Copies, which the stores to `found` cannot change. */
    const struct search search = *given;
    const struct candidates candidates = *search.candidates;
    uint32_t count = 0;
    for (int i = 0; i < span_count; i++) {
        for (uint32_t at = spans[i].begin, end = spans[i].end; at < end; at += SEARCH_LANES) {
            floats x = offsets_from(candidates.of[0] + at, search.centre[0]);
            floats y = offsets_from(candidates.of[1] + at, search.centre[1]);
            floats z = offsets_from(candidates.of[2] + at, search.centre[2]);
            count += keep_near(&search, x * x + y * y + z * z, candidates.entries + at,
                               end - at < SEARCH_LANES ? end - at : SEARCH_LANES, found + count);
        }
    }
    return count;
}

TARGET static inline void store_scaled(double *to, doubles sum, double factor)
{
    sum *= factor;
    memcpy(to, &sum, sizeof sum);
}

/* Sums the particles from `lane` on. A pair beyond the cutoff adds exactly 0. */
TARGET static ALWAYS_INLINE void sum_lanes(const struct model *model, const struct site *sites,
                                           const struct site *own, const uint32_t *list,
                                           size_t length, int lane, bool measure,
                                           struct group_sums *sums)
{
    static const uint32_t in_order[GROUP] = {0, 4, 8, 12, 16, 20, 24, 28};
    const doubles zero = {0};
    const doubles limit = zero + model->cutoff * model->cutoff;
    const doubles shift = zero + model->energy_shift / 4;
    doubles own_x, own_y, own_z, fx = zero, fy = zero, fz = zero, energy = zero, virial = zero;
    load_sites(own, in_order + lane, &own_x, &own_y, &own_z);
    for (size_t k = 0; k < length; k++) {
        doubles x, y, z;
        __builtin_prefetch(list + (k + 32) * GROUP);
        load_sites(sites, list + k * GROUP + lane, &x, &y, &z);
        x = own_x - x;
        y = own_y - y;
        z = own_z - z;
        doubles r2 = x * x + y * y + z * z;
        doubles inverse2 = where_below(r2, limit, 1 / r2);
        doubles inverse6 = inverse2 * inverse2 * inverse2;
        doubles strength = inverse6 * inverse2 * (inverse6 - 0.5);
        fx += strength * x;
        fy += strength * y;
        fz += strength * z;
        if (measure) {
            energy += where_below(r2, limit, inverse6 * (inverse6 - 1) - shift);
            virial += strength * r2;
        }
    }
    store_scaled(sums->force[0] + lane, fx, 48);
    store_scaled(sums->force[1] + lane, fy, 48);
    store_scaled(sums->force[2] + lane, fz, 48);
    store_scaled(sums->energy + lane, energy, 4);
    store_scaled(sums->virial + lane, virial, 48);
}

TARGET static void sum_pairs(const struct model *model, const struct site *sites,
                             const struct site *own, const uint32_t *list, uint32_t length,
                             bool measure, struct group_sums *sums)
{
    for (int lane = 0; lane < GROUP; lane += LANES) {
        if (measure)
            sum_lanes(model, sites, own, list, length, lane, true, sums);
        else
            sum_lanes(model, sites, own, list, length, lane, false, sums);
    }
}

const struct kernels KERNELS = {collect, sum_pairs};
