/* The hit finder's kernels for AVX2. */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

#define KERNELS hit_kernels_avx2
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7})

/* The table has the middle quarters swapped. */
TARGET static inline vector lanes_of(unsigned mask)
{
    return (vector)_mm256_permute4x64_epi64((__m256i)avx2_compressions[mask], 0xD8);
}

TARGET static inline unsigned clear_flags(const uint8_t *flags)
{
    return (unsigned)_mm_movemask_epi8(_mm_loadl_epi64((const void *)flags)) ^ 0xFF;
}

TARGET static inline vector pick(vector values, vector lanes)
{
    return permute(values, lanes);
}

TARGET static inline int32_t lowest_lane(signed_vector values)
{
    __m128i half = _mm_min_epi32(_mm256_castsi256_si128((__m256i)values),
                                 _mm256_extracti128_si256((__m256i)values, 1));
    half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return _mm_cvtsi128_si32(_mm_min_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
}

TARGET static inline vector count_greater(vector counts, signed_vector values, int32_t key)
{
    return counts - (vector)(values > key);
}

/* Each half of a row gets one cluster, and each half of the four rows is then transposed. */
TARGET static inline void load_columns(const struct cluster_core *cores, const uint32_t *numbers,
                                       vector columns[4])
{
    __m256i rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128i((const void *)&cores[numbers[i + 4]],
                                      (const void *)&cores[numbers[i]]);
    const __m256i pairs[4] = {
        _mm256_unpacklo_epi32(rows[0], rows[1]), _mm256_unpacklo_epi32(rows[2], rows[3]),
        _mm256_unpackhi_epi32(rows[0], rows[1]), _mm256_unpackhi_epi32(rows[2], rows[3])};
    columns[0] = (vector)_mm256_unpacklo_epi64(pairs[0], pairs[1]);
    columns[1] = (vector)_mm256_unpackhi_epi64(pairs[0], pairs[1]);
    columns[2] = (vector)_mm256_unpacklo_epi64(pairs[2], pairs[3]);
    columns[3] = (vector)_mm256_unpackhi_epi64(pairs[2], pairs[3]);
}

#include "unpacker/stages/sts_hits/cpu/kernels_body.h"
#endif
