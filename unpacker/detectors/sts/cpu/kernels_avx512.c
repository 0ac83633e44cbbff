/* The kernels for AVX-512, as every Intel server since Skylake and AMD since Zen 4 has it. */
#include "unpacker/detectors/sts/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS kernels_avx512
#define TARGET SIMD_TARGET_AVX512
#define LANES 16

typedef uint32_t vector __attribute__((vector_size(4 * LANES)));

TARGET static inline vector load(const void *address)
{
    return (vector)_mm512_loadu_si512(address);
}

TARGET static inline void store(void *address, vector value)
{
    _mm512_storeu_si512(address, (__m512i)value);
}

TARGET static inline unsigned signs(vector value)
{
    return _mm512_movepi32_mask((__m512i)value);
}

TARGET static inline unsigned below(vector value, uint32_t limit)
{
    return _mm512_cmplt_epu32_mask((__m512i)value, _mm512_set1_epi32((int)limit));
}

TARGET static inline vector look_up(const int32_t *table, vector index)
{
    return (vector)_mm512_i32gather_epi32((__m512i)index, table, 4);
}

/* Indices from 16 up choose from `high`. */
TARGET static inline vector choose(vector low, vector high, vector index)
{
    return (vector)_mm512_permutex2var_epi32((__m512i)low, (__m512i)index, (__m512i)high);
}

TARGET static inline vector route_of(const struct link_table *table, vector word)
{
    vector index = word >> WORD_ELINK_SHIFT;
    vector low = choose(load(table->route), load(table->route + 16), index);
    vector high = choose(load(table->route + 32), load(table->route + 48), index);
    __mmask16 is_high = _mm512_test_epi32_mask((__m512i)index, _mm512_set1_epi32(32));
    return (vector)_mm512_mask_blend_epi32(is_high, (__m512i)low, (__m512i)high);
}

/* Compresses in a register: straight to memory it is very slow on Zen 4. */
TARGET static inline vector compress(unsigned mask, vector value)
{
    return (vector)_mm512_mask_compress_epi32((__m512i)value, (__mmask16)mask, (__m512i)value);
}

TARGET static inline void store_hits(struct hit *hits, unsigned mask, vector key, vector payload)
{
    const vector interleaved = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    key = compress(mask, key);
    payload = compress(mask, payload);
    store(hits, choose(key, payload, interleaved));
    store(hits + LANES / 2, choose(key, payload, interleaved + LANES / 2));
}

TARGET static inline vector running_sums(vector value)
{
    const __m512i zero = _mm512_setzero_si512();
    value += (vector)_mm512_alignr_epi32((__m512i)value, zero, LANES - 1);
    value += (vector)_mm512_alignr_epi32((__m512i)value, zero, LANES - 2);
    value += (vector)_mm512_alignr_epi32((__m512i)value, zero, LANES - 4);
    return value + (vector)_mm512_alignr_epi32((__m512i)value, zero, LANES - 8);
}

TARGET static inline vector last_lane(vector value)
{
    return (vector)_mm512_permutexvar_epi32(_mm512_set1_epi32(LANES - 1), (__m512i)value);
}

#include "unpacker/detectors/sts/cpu/kernels_body.h"
#endif
