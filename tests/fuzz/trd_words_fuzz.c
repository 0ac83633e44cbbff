/* The decoders of TRD. */
#include "tests/fuzz/odd_variants.h"

void fuzz(struct sample sample)
{
    fuzz_odd_variants(sample, "trd");
}
