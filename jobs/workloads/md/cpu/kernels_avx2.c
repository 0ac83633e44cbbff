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
    doubles a = _mm256_load_pd(site_at(sites, entries[0]));
    doubles b = _mm256_load_pd(site_at(sites, entries[1]));
    doubles c = _mm256_load_pd(site_at(sites, entries[2]));
    doubles d = _mm256_load_pd(site_at(sites, entries[3]));
    doubles xz_low = _mm256_unpacklo_pd(a, b), xz_high = _mm256_unpacklo_pd(c, d);
    *x = _mm256_permute2f128_pd(xz_low, xz_high, 0x20);
    *y = _mm256_permute2f128_pd(_mm256_unpackhi_pd(a, b), _mm256_unpackhi_pd(c, d), 0x20);
    *z = _mm256_permute2f128_pd(xz_low, xz_high, 0x31);
}

TARGET static inline doubles multiply_add(doubles a, doubles b, doubles c)
{
    return _mm256_fmadd_pd(a, b, c);
}

TARGET static inline doubles where_below(doubles tested, doubles limit, doubles value)
{
    return _mm256_and_pd(_mm256_cmp_pd(tested, limit, _CMP_LT_OQ), value);
}

/* For each mask of lanes, the numbers of those that are set. A table, because pext is very slow on
 * AMD processors before Zen 3. */
static _Alignas(32) int32_t set_lanes[1 << SEARCH_LANES][SEARCH_LANES];

__attribute__((constructor)) static void fill_set_lanes(void)
{
    for (unsigned mask = 0; mask < 1 << SEARCH_LANES; mask++)
        for (unsigned left = mask, count = 0; left; left &= left - 1)
            set_lanes[mask][count++] = __builtin_ctz(left);
}

TARGET static inline uint32_t keep_near(const struct search *search, floats r2,
                                        const uint32_t *entries, uint32_t count, uint32_t *found)
{
    __m256i loaded = _mm256_loadu_si256((const __m256i *)entries);
    __m256i is_own = _mm256_cmpeq_epi32(loaded, _mm256_set1_epi32((int)search->own_entry));
    floats is_near = _mm256_cmp_ps(r2, _mm256_set1_ps(search->radius_squared), _CMP_LT_OQ);
    unsigned kept = (unsigned)_mm256_movemask_ps(_mm256_andnot_ps((floats)is_own, is_near));
    kept = _bzhi_u32(kept, count);
    __m256i order = _mm256_load_si256((const __m256i *)set_lanes[kept]);
    _mm256_storeu_si256((__m256i *)found, _mm256_permutevar8x32_epi32(loaded, order));
    return (uint32_t)__builtin_popcount(kept);
}

#include "jobs/workloads/md/cpu/kernels_body.h"
#endif
