/* The decoders of RICH. */
#include "tests/fuzz/odd_variants.h"

void fuzz(struct sample sample)
{
    fuzz_odd_variants(sample, "rich");
}
