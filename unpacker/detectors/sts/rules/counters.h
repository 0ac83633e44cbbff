/* What became of the STS words. */
#ifndef CBM_UNPACKER_COUNTERS_H
#define CBM_UNPACKER_COUNTERS_H

#include "unpacker/core/counters.h"

enum {
    COUNT_OTHER_WORDS = COMMON_COUNTERS,
    COUNT_ELINK_RANGE,
    COUNT_BAD_START,
    COUNT_BAD_SIZE,
    COUNT_UNCONNECTED,
    COUNT_TIME_NEGATIVE,
    COUNT_TIME_OVERFLOW,
    COUNT_ADC_CUT,
    COUNT_MASKED,
    COUNT_DUPLICATES,
    COUNT_PULSER_DIGIS,
    COUNTER_KINDS
};

extern const struct counter_spec counter_specs[COUNTER_KINDS + 1];

#endif
