/* The words of an STS microslice, and the limits of its digis. */
#ifndef CBM_UNPACKER_WORD_H
#define CBM_UNPACKER_WORD_H

#include "unpacker/detectors/words/xyter.h"

enum {
    FEB_ASICS = 8,
    MODULE_CHANNELS = 2048,
};

/* Digi times lie below this. */
#define TIME_LIMIT (INT64_C(1) << 31)

#endif
