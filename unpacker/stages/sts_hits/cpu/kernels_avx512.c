/* The hit finder's kernels for AVX-512. */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define KERNELS hit_kernels_avx512
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

TARGET static inline vector lanes_of(unsigned mask)
{
    return compress(mask, LANE_NUMBERS);
}

TARGET static inline unsigned clear_flags(const uint8_t *flags)
{
    return (unsigned)_mm_movemask_epi8(_mm_loadu_si128((const void *)flags)) ^ 0xFFFF;
}

TARGET static inline vector pick(vector values, vector lanes)
{
    return (vector)_mm512_permutexvar_epi32((__m512i)lanes, (__m512i)values);
}

TARGET static inline int32_t lowest_lane(signed_vector values)
{
    return _mm512_reduce_min_epi32((__m512i)values);
}

TARGET static inline vector count_greater(vector counts, signed_vector values, int32_t key)
{
    __mmask16 greater = _mm512_cmpgt_epi32_mask((__m512i)values, _mm512_set1_epi32(key));
    return (vector)_mm512_mask_sub_epi32((__m512i)counts, greater, (__m512i)counts,
                                         _mm512_set1_epi32(-1));
}

/* Each quarter of a row gets one cluster, and each quarter of the four rows is then transposed. */
TARGET static inline void load_columns(const struct cluster_core *cores, const uint32_t *numbers,
                                       vector columns[4])
{
    __m512i rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm512_castsi128_si512(_mm_loadu_si128((const void *)&cores[numbers[i]]));
#pragma GCC unroll 3
        for (size_t quarter = 1; quarter < 4; quarter++)
            rows[i] = _mm512_mask_broadcast_i32x4(
                rows[i], (__mmask16)(0xF << 4 * quarter),
                _mm_loadu_si128((const void *)&cores[numbers[i + 4 * quarter]]));
    }
    const __m512i pairs[4] = {
        _mm512_unpacklo_epi32(rows[0], rows[1]), _mm512_unpacklo_epi32(rows[2], rows[3]),
        _mm512_unpackhi_epi32(rows[0], rows[1]), _mm512_unpackhi_epi32(rows[2], rows[3])};
    columns[0] = (vector)_mm512_unpacklo_epi64(pairs[0], pairs[1]);
    columns[1] = (vector)_mm512_unpackhi_epi64(pairs[0], pairs[1]);
    columns[2] = (vector)_mm512_unpacklo_epi64(pairs[2], pairs[3]);
    columns[3] = (vector)_mm512_unpackhi_epi64(pairs[2], pairs[3]);
}

#include "unpacker/stages/sts_hits/cpu/kernels_body.h"
#endif
