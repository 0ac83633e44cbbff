#include "common/compute/execution.h"
#include "jobs/workloads/md/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS md_kernels_avx2
#define TARGET SIMD_TARGET_AVX2
#define LANES 4
#define SEARCH_LANES 8

typedef __m256d doubles;
typedef __m256 floats;

TARGET static inline void load_sites(const struct site *sites, const uint32_t *entries, doubles *x,
                                     doubles *y, doubles *z)
{
    const double *a = site_at(sites, entries[0]), *b = site_at(sites, entries[1]);
    const double *c = site_at(sites, entries[2]), *d = site_at(sites, entries[3]);
    doubles even = _mm256_loadu2_m128d(c, a), odd = _mm256_loadu2_m128d(d, b);
    *x = _mm256_unpacklo_pd(even, odd);
    *y = _mm256_unpackhi_pd(even, odd);
    *z = _mm256_unpacklo_pd(_mm256_loadu2_m128d(c + 2, a + 2), _mm256_loadu2_m128d(d + 2, b + 2));
}

TARGET static inline doubles where_below(doubles tested, doubles limit, doubles value)
{
    return _mm256_and_pd(_mm256_cmp_pd(tested, limit, _CMP_LT_OQ), value);
}

/* For each mask of four lanes, the numbers of those that are set. A table, because pext is very
 * slow on AMD processors before Zen 3. */
static const int32_t set_lanes[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};

TARGET static inline uint32_t keep_of_four(const uint32_t *entries, unsigned kept, uint32_t *found)
{
    __m128i order = _mm_loadu_si128((const __m128i *)set_lanes[kept]);
    _mm_storeu_ps((float *)found, _mm_permutevar_ps(_mm_loadu_ps((const float *)entries), order));
    return (uint32_t)__builtin_popcount(kept);
}

TARGET static inline uint32_t keep_near(const struct search *search, floats r2,
                                        const uint32_t *entries, uint32_t count, uint32_t *found)
{
    __m256i is_own = _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)entries),
                                        _mm256_set1_epi32((int)search->own_entry));
    floats is_near = _mm256_cmp_ps(r2, _mm256_set1_ps(search->radius_squared), _CMP_LT_OQ);
    unsigned kept = (unsigned)_mm256_movemask_ps(_mm256_andnot_ps((floats)is_own, is_near));
    kept = _bzhi_u32(kept, count);
    uint32_t low = keep_of_four(entries, kept & 15, found);
    return low + keep_of_four(entries + 4, kept >> 4, found + low);
}

#include "jobs/workloads/md/cpu/kernels_body.h"
#endif
