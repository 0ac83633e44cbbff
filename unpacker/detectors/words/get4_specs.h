/* What the descriptors of TOF and BMON have in common. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_GET4_SPECS_H
#define CBM_UNPACKER_DETECTORS_WORDS_GET4_SPECS_H

#include "unpacker/detectors/words/get4.h"

// clang-format off
#define GET4_TABLE_SPEC(detector)                                                                  \
    .name = (detector),                                                                            \
    .kind = "digis",                                                                               \
    .group = "/" detector,                                                                         \
    .prefix = detector "_",                                                                        \
    .origin_step = GET4_EPOCH_NS,                                                                  \
    .is_time_ordered = true,                                                                       \
    .columns = {                                                                                   \
        [MAPPED_TIME] = {.name = "time", .type = TYPE_F64},                                        \
        [MAPPED_CHANNEL] = {.name = "channel", .type = TYPE_U16, .role = ROLE_ADDRESS},            \
        [MAPPED_VALUE] = {.name = "tot", .type = TYPE_U8}}

/* All but GET4_NO_ADDRESS. */
#define GET4_COUNTER_SPECS(label)                                                                  \
    DECODER_COUNTER_SPECS(label),                                                                  \
    [GET4_BAD_SIZE] = {"bad_size", label " microslices of an impossible size", true, true},        \
    [GET4_BAD_START] = {"bad_start", label " microslices that start with no epoch", true, true},   \
    [GET4_BAD_EPOCH] = {"bad_epoch", label " microslices that start with a wrong epoch", true,     \
        true},                                                                                     \
    [GET4_BAD_END] = {"bad_end", label " microslices that lack their end word", true, true},       \
    [GET4_CHIP_EPOCHS] = {"chip_epochs", "epoch words of single chips", true, false},              \
    [GET4_OTHER_WORDS] = {"other_words", "slow control, error and end words", true, false},        \
    [GET4_ELINK_RANGE] = {"elink_range", label " hits on an e-link that does not exist", true,     \
        true},                                                                                     \
    [GET4_TIME_WRAPPED] = {"time_wrapped", label " hits before their timeslice", true, true}

#ifdef __x86_64__
#define GET4_TUNED {[SIMD_AVX512] = get4_decode_avx512, [SIMD_AVX2] = get4_decode_avx2}
#else
#define GET4_TUNED {0}
#endif

#define GET4_DECODERS                                                                              \
    .formats = {0x00},                                                                             \
    .format_count = 1,                                                                             \
    .decode = get4_decode,                                                                         \
    .tuned = GET4_TUNED,                                                                           \
    .digi_size = sizeof(struct get4_digi),                                                         \
    .digi_offsets = {offsetof(struct get4_digi, time), offsetof(struct get4_digi, channel),        \
        offsetof(struct get4_digi, tot)},                                                          \
    .least_digi_bytes = 8
// clang-format on

#endif
