/* MUCH's readout, as YAML or as a .par file, and with an odd choice its mask. */
#include "tests/fuzz/detector_use.h"
#include "unpacker/detectors/words/xyter.h"

void fuzz(struct sample sample)
{
    static const char *const uses[2][3] = {{"--much-readout=input"},
                                           {"--much-readout=much.par", "--much-mask=input"}};
    uint32_t words[2 + ELINK_VALUES] = {word_make(WORD_EPOCH, 0), word_make(WORD_TS_MSB, 0)};
    for (uint32_t elink = 0; elink < ELINK_VALUES; elink++)
        words[2 + elink] = word_make_hit(elink, 2 * elink + 1, 1, 0);
    read_detector_file(sample, "much", uses[sample.choice % 2],
                       (struct decoding){.content = (const uint8_t *)words, .size = sizeof words});
}
