/* The tables of vector_avx2.h. */
#include "common/compute/execution.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

vector avx2_compressions[1 << LANES], avx2_wide_compressions[1 << WIDE_LANES];

__attribute__((constructor)) static void make_compressions(void)
{
    static const int places[LANES] = {0, 1, 4, 5, 2, 3, 6, 7};
    for (unsigned mask = 0; mask < 1U << LANES; mask++) {
        int kept = 0;
        for (unsigned lane = 0; lane < LANES; lane++)
            if (mask >> lane & 1)
                avx2_compressions[mask][places[kept++]] = lane;
    }
    /* A wide lane is two neighbouring ones. */
    for (unsigned mask = 0; mask < 1U << WIDE_LANES; mask++)
        avx2_wide_compressions[mask] = avx2_compressions[3 * ((mask & 1) | (mask & 2) << 1 |
                                                              (mask & 4) << 2 | (mask & 8) << 3)];
}
#endif
