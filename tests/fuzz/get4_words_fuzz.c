/* The decoders of TOF and BMON. The choice has the mode in bit 0, the detector in bit 1 and the
 * link in bit 2. The rest of it is the timeslice's epoch. The microslice starts in its first
 * word's. */
#include "tests/fuzz/detector_use.h"
#include "tests/unit/unpacker/support/odd_readouts.h"
#include "unpacker/detectors/words/get4.h"

void fuzz(struct sample sample)
{
    static struct open_detector detectors[4];
    struct open_detector *detector = &detectors[sample.choice % 4];
    struct error error;
    if (!detector->instance.producer)
        demand(open_odd_readout(detector, sample.choice & 2 ? "bmon" : "tof", sample.choice % 2,
                                &error) == 0,
               error.message);
    uint64_t epoch = sample.size >= 8 ? get4_epoch(get4_word_at(sample.bytes, 0)) : 0;
    demand_decoders_agree(
        detector,
        (struct decoding){.content = sample.bytes,
                          .size = (uint32_t)sample.size,
                          .link = sample.choice / 4 % 2,
                          .start = epoch * GET4_EPOCH_NS,
                          .timeslice_start = (uint64_t)(sample.choice / 8) * GET4_EPOCH_NS});
}
