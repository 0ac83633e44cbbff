/* The readout of TOF, and with an odd choice that of BMON. */
#include "tests/fuzz/detector_use.h"
#include "unpacker/detectors/words/get4.h"

void fuzz(struct sample sample)
{
    static const char *const uses[2][2] = {{"--tof-readout=input"}, {"--bmon-readout=input"}};
    uint64_t words[GET4_CHIPS + 2] = {GET4_EPOCH, [GET4_CHIPS + 1] = GET4_END};
    for (uint64_t chip = 0; chip < GET4_CHIPS; chip++)
        words[1 + chip] = chip << GET4_CHIP_SHIFT | chip % GET4_CHANNELS << GET4_CHANNEL_SHIFT;
    read_detector_file(sample, sample.choice % 2 ? "bmon" : "tof", uses[sample.choice % 2],
                       (struct decoding){.content = (const uint8_t *)words, .size = sizeof words});
}
