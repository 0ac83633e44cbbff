/* The kernels for AVX2. */
#include "unpacker/detectors/sts/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS kernels_avx2
#define TARGET SIMD_TARGET_AVX2
#define LANES 8

typedef uint32_t vector __attribute__((vector_size(4 * LANES)));

/* For each mask, the permutation that moves its lanes together. It puts the first four in the
 * lower halves of the two 128-bit halves, where interleaving takes them from. */
static vector compressions[1 << LANES];

__attribute__((constructor)) static void make_compressions(void)
{
    static const int places[LANES] = {0, 1, 4, 5, 2, 3, 6, 7};
    for (unsigned mask = 0; mask < 1U << LANES; mask++) {
        int kept = 0;
        for (unsigned lane = 0; lane < LANES; lane++)
            if (mask >> lane & 1)
                compressions[mask][places[kept++]] = lane;
    }
}

TARGET static inline vector load(const void *address)
{
    return (vector)_mm256_loadu_si256(address);
}

TARGET static inline void store(void *address, vector value)
{
    _mm256_storeu_si256(address, (__m256i)value);
}

TARGET static inline unsigned signs(vector value)
{
    return (unsigned)_mm256_movemask_ps((__m256)value);
}

TARGET static inline unsigned below(vector value, uint32_t limit)
{
    return signs((vector)(value < limit));
}

/* A gather takes up to 40 cycles on Intel since the Downfall fix, and is slow on AMD too. These
 * are 16 loads and no shuffle, if the indices go through memory. */
TARGET static inline vector look_up(const int32_t *table, vector index)
{
    volatile vector at = index;
    __m256i pairs[LANES / 2];
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES / 2; i++)
        pairs[i] = _mm256_blend_epi32(_mm256_set1_epi32(table[at[2 * i]]),
                                      _mm256_set1_epi32(table[at[2 * i + 1]]), 0xAA);
    return (vector)_mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0x0C),
                                      _mm256_blend_epi32(pairs[2], pairs[3], 0xC0), 0xF0);
}

/* Looks at the lowest three bits of each index. */
TARGET static inline vector permute(vector values, vector index)
{
    return (vector)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)index);
}

TARGET static inline vector route_of(const struct link_table *table, vector word)
{
    if (__builtin_expect(!table->has_codes, 0))
        return look_up((const int32_t *)table->route,
                       word >> WORD_ELINK_SHIFT & (ELINK_VALUES - 1));
    vector quarter = word >> (WORD_ELINK_SHIFT + 2), is_high = word << (31 - WORD_ELINK_SHIFT - 5);
    vector four_codes = (vector)_mm256_blendv_ps((__m256)permute(load(table->codes), quarter),
                                                 (__m256)permute(load(table->codes + 32), quarter),
                                                 (__m256)is_high);
    vector code = four_codes >> (word >> (WORD_ELINK_SHIFT - 3) & 24);
    return permute(load(table->bases), code) ^ (code & 0x38) << (PAYLOAD_POSITION_SHIFT - 3);
}

TARGET static inline void store_hits(struct hit *hits, unsigned mask, vector key, vector payload)
{
    __m256i keys = (__m256i)permute(key, compressions[mask]);
    __m256i payloads = (__m256i)permute(payload, compressions[mask]);
    store(hits, (vector)_mm256_unpacklo_epi32(keys, payloads));
    store(hits + LANES / 2, (vector)_mm256_unpackhi_epi32(keys, payloads));
}

TARGET static inline vector running_sums(vector value)
{
    value += (vector)_mm256_slli_epi64((__m256i)value, 32);
    value += (vector)_mm256_blend_epi32(_mm256_shuffle_epi32((__m256i)value, 0x55),
                                        _mm256_setzero_si256(), 0x33);
    __m256i lower_sum = _mm256_permutevar8x32_epi32((__m256i)value, _mm256_set1_epi32(3));
    return value + (vector)_mm256_blend_epi32(lower_sum, _mm256_setzero_si256(), 0x0F);
}

TARGET static inline vector last_lane(vector value)
{
    return (vector)_mm256_permutevar8x32_epi32((__m256i)value, _mm256_set1_epi32(LANES - 1));
}

#include "unpacker/detectors/sts/cpu/kernels_body.h"
#endif
