/* The readout of TRD2D, and with an odd choice its calibration. */
#include "tests/fuzz/detector_use.h"
#include "unpacker/detectors/trd2d/trd2d_hits.h"

void fuzz(struct sample sample)
{
    static const char *const uses[2][3] = {
        {"--trd2d-readout=input", "--trd2d-calibration=uncalibrated.yaml"},
        {"--trd2d-readout=trd2d.yaml", "--trd2d-calibration=input"}};
    const struct trd2d_layout at = trd2d_layout(false);
    uint32_t words[64 + 1] = {[64] = 1U << at.epoch_bit};
    for (uint32_t channel = 0; channel < 64; channel++)
        words[channel] = channel << at.channel_shift | 255 * channel;
    read_detector_file(sample, "trd2d", uses[sample.choice % 2],
                       (struct decoding){.content = (const uint8_t *)words,
                                         .size = sizeof words,
                                         .format = TRD2D_FORMAT_2024});
}
