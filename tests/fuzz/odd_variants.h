/* Fuzzes the decoders of TRD, TRD2D or RICH. */
#ifndef CBM_TESTS_FUZZ_ODD_VARIANTS_H
#define CBM_TESTS_FUZZ_ODD_VARIANTS_H

#include "tests/fuzz/detector_use.h"
#include "tests/unit/unpacker/support/odd_trd_rich.h"

/* The choice has the variant of the parameters in bits 2:0, the format in bit 3, the link in bit 4,
 * and the microslice's start in the rest. */
static inline void fuzz_odd_variants(struct sample sample, const char *name)
{
    static const uint64_t starts[] = {0,       1250,           1280000,    126720001,
                                      1 << 30, INT32_MAX - 99, 6000000000, UINT64_MAX};
    static struct open_detector detectors[ODD_VARIANTS];
    unsigned variant = sample.choice % ODD_VARIANTS;
    struct open_detector *detector = &detectors[variant];
    struct error error;
    if (!detector->instance.producer)
        demand(open_odd_variant(detector, name, variant, &error) == 0, error.message);
    const struct detector *layout = detector->instance.producer->detector;
    struct decoding microslice = {
        .content = sample.bytes,
        .size = (uint32_t)sample.size,
        .format = layout->formats[sample.choice / 8U % layout->format_count],
        .link = sample.choice / 16 % 2,
        .start = starts[sample.choice / 32 % 8],
    };
    demand_decoders_agree(detector, microslice);
}

#endif
