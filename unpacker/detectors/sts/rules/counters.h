/* What became of the input. The summary, the digi file and `info` all walk one table. */
#ifndef CBM_UNPACKER_COUNTERS_H
#define CBM_UNPACKER_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

enum counter {
    COUNT_TIMESLICES,
    COUNT_DIGIS,
    COUNT_MICROSLICES,
    COUNT_BYTES,
    COUNT_OTHER_WORDS,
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
    COUNT_SKIPPED_COMPONENTS,
    COUNT_TRIGGERS,
    COUNT_EVENT_DIGIS,
    COUNT_SKIPPED_BYTES,
    COUNT_DAMAGED_BYTES,
    COUNTER_KINDS
};

struct counters {
    uint64_t of[COUNTER_KINDS];
};

extern const struct counter_spec {
    const char *name;
    const char *meaning;
    bool per_link;
    bool is_loss; /* data were dropped, which the user should hear of */
} counter_specs[COUNTER_KINDS];

static inline void counters_add(struct counters *sum, const struct counters *more)
{
    for (int i = 0; i < COUNTER_KINDS; i++)
        sum->of[i] += more->of[i];
}

#endif
