/* The hit finder's kernels for any processor. The compiler does what it can with four lanes. */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#include <sys/param.h>

#define KERNELS hit_kernels_scalar
#define TARGET
#define LANES 4
#define LANE_NUMBERS ((vector){0, 1, 2, 3})

typedef uint32_t vector __attribute__((vector_size(4 * LANES)));
typedef int32_t signed_vector __attribute__((vector_size(4 * LANES)));

static inline vector load(const void *address)
{
    vector value;
    memcpy(&value, address, sizeof value);
    return value;
}

static inline void store(void *address, vector value)
{
    memcpy(address, &value, sizeof value);
}

static inline unsigned signs(vector value)
{
    const vector bits = (vector)((signed_vector)value >> 31) & (vector){1, 2, 4, 8};
    uint64_t halves[2];
    memcpy(halves, &bits, sizeof halves);
    return (unsigned)((halves[0] | halves[1]) | (halves[0] | halves[1]) >> 32);
}

static inline unsigned below(vector value, uint32_t limit)
{
    return signs((vector)(value < limit));
}

static inline vector lanes_of(unsigned mask)
{
    static const vector lanes[1 << LANES] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    return lanes[mask];
}

static inline unsigned clear_flags(const uint8_t *flags)
{
    return ((flags[0] & 1U) | (flags[1] & 2U) | (flags[2] & 4U) | (flags[3] & 8U)) ^ 0xF;
}

static inline vector pick(vector values, vector lanes)
{
    return (vector){values[lanes[0]], values[lanes[1]], values[lanes[2]], values[lanes[3]]};
}

static inline int32_t lowest_lane(signed_vector values)
{
    return MIN(MIN(values[0], values[1]), MIN(values[2], values[3]));
}

static inline vector count_greater(vector counts, signed_vector values, int32_t key)
{
    return counts - (vector)(values > key);
}

static inline void load_columns(const struct cluster_core *cores, const uint32_t *numbers,
                                vector columns[4])
{
    const vector a = load(&cores[numbers[0]]), b = load(&cores[numbers[1]]);
    const vector c = load(&cores[numbers[2]]), d = load(&cores[numbers[3]]);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        columns[i] = (vector){a[i], b[i], c[i], d[i]};
}

#include "unpacker/stages/sts_hits/cpu/kernels_body.h"
