/* The readout of RICH, as YAML or as a .par file. */
#include "tests/fuzz/detector_use.h"

#include <endian.h>

void fuzz(struct sample sample)
{
    /* A packet with one hit, on the last channel of board 0x7000. */
    uint32_t words[] = {[41] = 7 << 16, 6 << 16 | 0x7000, 0, 0x20000000, 0x60000000,
                        0x88000801,     0x88000005,       0, 0x15555,    0x600dda7a};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = htobe32(words[i]);
    read_detector_file(sample, "rich", (const char *const[]){"--rich-readout=input", NULL},
                       (struct decoding){.content = (const uint8_t *)words, .size = sizeof words});
}
