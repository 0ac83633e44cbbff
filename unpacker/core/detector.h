/* What a detector adds to its producer: which components are its own, and how a microslice becomes
 * digis. The pipeline does the rest: it reads, counts what it skips, sorts, and fills the table. */
#ifndef CBM_UNPACKER_CORE_DETECTOR_H
#define CBM_UNPACKER_CORE_DETECTOR_H

#include "unpacker/core/producer.h"

/* A detector with a decoder has one more common counter. Its own go on from DECODER_COUNTERS. */
enum {
    COUNT_SKIPPED_MICROSLICES = COMMON_COUNTERS,
    DECODER_COUNTERS
};

// clang-format off
#define DECODER_COUNTER_SPECS(detector)                                                            \
    COMMON_COUNTER_SPECS(detector),                                                                \
    [COUNT_SKIPPED_MICROSLICES] = {"skipped_microslices",                                          \
        detector " microslices of an unknown link or format", true, true}
// clang-format on

/* One microslice on its way through a decoder. Its own descriptor has chosen link and format. */
struct decoding {
    const uint8_t *content; /* may be unaligned; BUFFER_SLACK bytes past its end can be read */
    uint32_t size;
    uint32_t link; /* the place of its equipment id among the instance's */
    uint8_t format;
    uint64_t start, timeslice_start; /* Unix ns */

    /* The detector's own struct for each digi, in the order that equal times keep. There is room
     * for size / least_digi_bytes of them, and BUFFER_SLACK bytes more. */
    void *digis;
    size_t digi_count; /* 0 at first */
    uint64_t *counts;  /* for its own counters; the pipeline counts the common ones */

    struct buffer *scratch; /* this thread's, and kept from call to call */
    struct error *error;
};

enum decode_result {
    DECODE_FAILED = -1, /* `error` is set, and the run ends */
    DECODE_DONE,
    DECODE_DROPPED,  /* the whole microslice is damaged: no digis, and its bytes count as lost */
    DECODE_DECLINED, /* by a tuned decoder: its digis and counts are undone, and `decode` runs */
};

/* Called from several threads at once. */
typedef enum decode_result decoder(const void *state, struct decoding *decoding);

struct detector {
    const char *label;  /* its name in messages */
    uint8_t system;     /* sys_id */
    uint8_t formats[4]; /* the sys_ver that it knows */
    size_t format_count;
    const char *cabling_option; /* which names its links, for messages */
    uint32_t kept_if_verbatim;  /* as bits: the counters of losses that --verbatim does not drop */
    /* For set-up files; both may be NULL. A CABLING that is built in is no path, and a file's
     * setting is ignored if the command line chooses rules that do not use it. */
    bool (*is_built_in)(const char *cabling);
    bool (*rules_use_option)(enum rules rules, const char *option);

    /* The readable reference. A detector without it brings all its backends, and the first
     * microslice of a component then decides link and format for the others. */
    decoder *decode;
    /* By simd_level. A missing one is replaced by the next lower, and in the end by `decode`. */
    decoder *tuned[SIMD_NONE + 1];

    /* The struct of a digi has 16 or 24 bytes. It starts with the time: a double if that is the
     * type of the column, else a uint64_t. The other members have the types of their columns. */
    size_t digi_size;
    size_t digi_offsets[MAX_COLUMNS]; /* by column of the detector's table */
    size_t least_digi_bytes;          /* of a microslice */
};

#endif
