#include "unpacker/detectors/sts/rules/counters.h"

const struct counter_spec counter_specs[COUNTER_KINDS + 1] = {
    COMMON_COUNTER_SPECS("STS"),
    [COUNT_OTHER_WORDS] = {"other_words", "dummy, status and padding words", true, false},
    [COUNT_ELINK_RANGE] = {"elink_range", "hits on an e-link that does not exist", true, true},
    [COUNT_BAD_START] = {"bad_start", "microslices that do not start with their epoch", true, true},
    [COUNT_BAD_SIZE] = {"bad_size", "microslices of an impossible size", true, true},
    [COUNT_UNCONNECTED] = {"unconnected", "hits on an e-link without a module", true, true},
    [COUNT_TIME_NEGATIVE] = {"time_negative", "hits before their timeslice", true, true},
    [COUNT_TIME_OVERFLOW] = {"time_overflow", "hits over 2.1 s into their timeslice", true, true},
    [COUNT_ADC_CUT] = {"adc_cut", "hits up to the ADC cut", true, false},
    [COUNT_MASKED] = {"masked", "hits on masked channels", true, false},
    [COUNT_DUPLICATES] = {"duplicates", "repeated hits", true, false},
    [COUNT_PULSER_DIGIS] = {"pulser_digis", "digis of the pulser stream", true, false},
};
