/* The TRD's readout. */
#include "tests/fuzz/detector_use.h"
#include "unpacker/detectors/trd/trd.h"

void fuzz(struct sample sample)
{
    uint64_t words[64];
    for (uint64_t channel = 0; channel < 64; channel++)
        words[channel] = UINT64_C(1) << 62 | channel << 50 | channel << 15;
    read_detector_file(sample, "trd", (const char *const[]){"--trd-readout=input", NULL},
                       (struct decoding){.content = (const uint8_t *)words,
                                         .size = sizeof words,
                                         .format = TRD_FORMAT_FEATURES});
}
