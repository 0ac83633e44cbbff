/* The kernels for AVX2. */
#include "unpacker/detectors/sts/cpu/kernels.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

#define KERNELS kernels_avx2

TARGET static inline vector route_of(const struct link_table *table, vector word)
{
    if (__builtin_expect(!table->has_codes, 0))
        return look_up_32(table->route, word >> WORD_ELINK_SHIFT & (ELINK_VALUES - 1));
    vector quarter = word >> (WORD_ELINK_SHIFT + 2), is_high = word << (31 - WORD_ELINK_SHIFT - 5);
    vector four_codes = (vector)_mm256_blendv_ps((__m256)permute(load(table->codes), quarter),
                                                 (__m256)permute(load(table->codes + 32), quarter),
                                                 (__m256)is_high);
    vector code = four_codes >> (word >> (WORD_ELINK_SHIFT - 3) & 24);
    return permute(load(table->bases), code) ^ (code & 0x38) << (PAYLOAD_POSITION_SHIFT - 3);
}

#include "unpacker/detectors/sts/cpu/kernels_body.h"
#endif
