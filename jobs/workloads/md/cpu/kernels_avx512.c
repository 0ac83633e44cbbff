#include "common/compute/execution.h"
#include "jobs/workloads/md/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS md_kernels_avx512
#define TARGET SIMD_TARGET_AVX512
#define LANES 8
#define SEARCH_LANES 16

typedef __m512d doubles;
typedef __m512 floats;

TARGET static inline doubles load_two(const struct site *sites, uint32_t low, uint32_t high)
{
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(site_at(sites, low))),
                              _mm256_load_pd(site_at(sites, high)), 1);
}

/* Whole sites and a transposition take half the time of three gathers. */
TARGET static inline void load_sites(const struct site *sites, const uint32_t *entries, doubles *x,
                                     doubles *y, doubles *z)
{
    doubles a = load_two(sites, entries[0], entries[2]),
            b = load_two(sites, entries[1], entries[3]);
    doubles c = load_two(sites, entries[4], entries[6]),
            d = load_two(sites, entries[5], entries[7]);
    doubles xz_low = _mm512_unpacklo_pd(a, b), xz_high = _mm512_unpacklo_pd(c, d);
    *x = _mm512_shuffle_f64x2(xz_low, xz_high, 0x88);
    *y = _mm512_shuffle_f64x2(_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d), 0x88);
    *z = _mm512_shuffle_f64x2(xz_low, xz_high, 0xDD);
}

TARGET static inline doubles multiply_add(doubles a, doubles b, doubles c)
{
    return _mm512_fmadd_pd(a, b, c);
}

TARGET static inline doubles where_below(doubles tested, doubles limit, doubles value)
{
    return _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(tested, limit, _CMP_LT_OQ), value);
}

TARGET static inline uint32_t keep_near(const struct search *search, floats r2,
                                        const uint32_t *entries, uint32_t count, uint32_t *found)
{
    __m512i loaded = _mm512_loadu_si512(entries);
    __mmask16 kept = (__mmask16)_bzhi_u32(0xFFFF, count);
    kept = _mm512_mask_cmpneq_epi32_mask(kept, loaded, _mm512_set1_epi32((int)search->own_entry));
    kept = _mm512_mask_cmp_ps_mask(kept, r2, _mm512_set1_ps(search->radius_squared), _CMP_LT_OQ);
    _mm512_storeu_si512(found, _mm512_maskz_compress_epi32(kept, loaded));
    return (uint32_t)__builtin_popcount(kept);
}

#include "jobs/workloads/md/cpu/kernels_body.h"
#endif
