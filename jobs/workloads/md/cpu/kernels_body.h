/* The body of the kernels. The including file defines KERNELS, TARGET, LANES, SEARCH_LANES, the
 * types `doubles` and `floats`, and load_sites, multiply_add, where_below and keep_near. */

#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) inline

enum {
    ROWS_PER_BATCH = 512 / LANES /* 16 KiB, which stay in the first cache */
};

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

/* One row of the list. */
struct pairs {
    doubles x, y, z, r2;
};

/* Without the factors 48 and 4. */
struct lane_sums {
    doubles x, y, z, energy, virial;
};

TARGET static ALWAYS_INLINE struct pairs pairs_with(struct pairs own, const struct site *sites,
                                                    const uint32_t *entries)
{
    doubles x, y, z;
    load_sites(sites, entries, &x, &y, &z);
    x = own.x - x;
    y = own.y - y;
    z = own.z - z;
    return (struct pairs){x, y, z, multiply_add(z, z, multiply_add(y, y, x * x))};
}

/* A pair beyond the cutoff adds exactly 0. */
TARGET static ALWAYS_INLINE void add_pairs(struct lane_sums *sums, struct pairs pairs,
                                           doubles inverse2, doubles limit, double shift,
                                           bool measure)
{
    inverse2 = where_below(pairs.r2, limit, inverse2);
    doubles inverse4 = inverse2 * inverse2;
    doubles strength = inverse4 * inverse4 * multiply_add(inverse4, inverse2, (doubles){0} - 0.5);
    sums->x = multiply_add(strength, pairs.x, sums->x);
    sums->y = multiply_add(strength, pairs.y, sums->y);
    sums->z = multiply_add(strength, pairs.z, sums->z);
    if (measure) {
        doubles inverse6 = inverse4 * inverse2;
        sums->energy += where_below(pairs.r2, limit, inverse6 * (inverse6 - 1) - shift);
        sums->virial += strength * pairs.r2;
    }
}

/* Sums the particles from `lane` on. Distances and forces have a loop each, so that both fit the
 * registers. Division is the slowest part, so two rows share one, and it starts a turn before its
 * result is needed. */
TARGET static ALWAYS_INLINE void sum_lanes(const struct model *model, const struct site *sites,
                                           const struct site *group, const uint32_t *list,
                                           size_t length, int lane, bool measure,
                                           struct group_sums *results)
{
    static const uint32_t in_order[GROUP] = {0, 4, 8, 12, 16, 20, 24, 28};
    const doubles limit = (doubles){0} + model->cutoff * model->cutoff;
    const double shift = model->energy_shift / 4;
    struct lane_sums sums = {0};
    struct pairs own = {0}, rows[ROWS_PER_BATCH + ROWS_PER_TURN];
    load_sites(group, in_order + lane, &own.x, &own.y, &own.z);
    list += lane;
    for (size_t done = 0; done < length; done += ROWS_PER_BATCH) {
        struct pairs *end =
            rows + (length - done < ROWS_PER_BATCH ? length - done : ROWS_PER_BATCH);
        struct pairs *row = rows;
        do {
            __builtin_prefetch(list + 64 * GROUP);
            row[0] = pairs_with(own, sites, list);
            row[1] = pairs_with(own, sites, list + GROUP);
            list += ROWS_PER_TURN * GROUP;
        } while ((row += ROWS_PER_TURN) < end);
        row[0].r2 = row[1].r2 = limit;
        end = row;
        doubles inverse_of_both = 1 / (rows[0].r2 * rows[1].r2);
        for (row = rows; row < end; row += ROWS_PER_TURN) {
            doubles next_inverse = 1 / (row[2].r2 * row[3].r2);
            add_pairs(&sums, row[0], inverse_of_both * row[1].r2, limit, shift, measure);
            add_pairs(&sums, row[1], inverse_of_both * row[0].r2, limit, shift, measure);
            inverse_of_both = next_inverse;
        }
    }
    store_scaled(results->force[0] + lane, sums.x, 48);
    store_scaled(results->force[1] + lane, sums.y, 48);
    store_scaled(results->force[2] + lane, sums.z, 48);
    store_scaled(results->energy + lane, sums.energy, 4);
    store_scaled(results->virial + lane, sums.virial, 48);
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
