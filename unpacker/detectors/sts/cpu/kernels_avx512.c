/* The kernels for AVX-512, as every Intel server since Skylake and AMD since Zen 4 has it. */
#include "unpacker/detectors/sts/cpu/kernels.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define KERNELS kernels_avx512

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

#include "unpacker/detectors/sts/cpu/kernels_body.h"
#endif
