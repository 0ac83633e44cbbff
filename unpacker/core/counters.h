/* What became of the input. Each detector and stage describes its counters in one table, which the
 * summary, the outputs and `info` walk. */
#ifndef CBM_UNPACKER_CORE_COUNTERS_H
#define CBM_UNPACKER_CORE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

/* The first counters of every detector. Its own go on from COMMON_COUNTERS. */
enum {
    COUNT_DIGIS,
    COUNT_MICROSLICES,
    COUNT_BYTES,
    COUNT_SKIPPED_COMPONENTS,
    COUNT_SKIPPED_BYTES,
    COUNT_DAMAGED_BYTES,
    COMMON_COUNTERS,
    MAX_COUNTERS = 32
};

/* A table of them ends with an entry without a name. */
struct counter_spec {
    const char *name; /* without the detector's prefix */
    const char *meaning;
    bool per_link;
    bool is_loss; /* data were dropped, which the user should hear of */
};

// clang-format off
#define COMMON_COUNTER_SPECS(detector)                                                             \
    [COUNT_DIGIS] = {"digis", "hits that became digis", true, false},                              \
    [COUNT_MICROSLICES] = {"microslices", detector " microslices", true, false},                   \
    [COUNT_BYTES] = {"bytes", "bytes in these microslices", true, false},                          \
    [COUNT_SKIPPED_COMPONENTS] = {"skipped_components",                                            \
        detector " components of an unknown link or format", false, true},                         \
    [COUNT_SKIPPED_BYTES] = {"skipped_bytes",                                                      \
        "bytes of skipped components and microslices", false, false},                              \
    [COUNT_DAMAGED_BYTES] = {"damaged_bytes",                                                      \
        "bytes of microslices that are dropped whole", true, false}
// clang-format on

struct counters {
    uint64_t of[MAX_COUNTERS];
};

static inline void counters_add(struct counters *sum, const struct counters *more)
{
    for (int i = 0; i < MAX_COUNTERS; i++)
        sum->of[i] += more->of[i];
}

#endif
