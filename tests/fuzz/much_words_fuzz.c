/* MUCH's decoders. The choice has the mode in bit 0 and the link in bit 1. The timeslice starts in
 * the epoch that the rest of it gives, so that small epochs lie before and after. */
#include "tests/fuzz/detector_use.h"
#include "tests/unit/unpacker/support/odd_readouts.h"
#include "unpacker/detectors/words/xyter.h"

void fuzz(struct sample sample)
{
    static struct open_detector detectors[2];
    struct open_detector *detector = &detectors[sample.choice % 2];
    struct error error;
    if (!detector->instance.producer)
        demand(open_odd_readout(detector, "much", sample.choice % 2, &error) == 0, error.message);
    uint64_t start = (uint64_t)(sample.choice / 4) * EPOCH_NS;
    demand_decoders_agree(detector, (struct decoding){.content = sample.bytes,
                                                      .size = (uint32_t)sample.size,
                                                      .link = sample.choice / 2 % 2,
                                                      .start = start,
                                                      .timeslice_start = start});
}
