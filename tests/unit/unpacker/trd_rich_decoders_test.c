/* The vector decoders of TRD, TRD2D and RICH against their references, on seeded random
 * microslices. These are well-formed at first, and most are then damaged in a few places. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/odd_trd_rich.h"
#include "unpacker/core/beam.h"
#include "unpacker/detectors/rich/rich_block.h"
#include "unpacker/detectors/trd/trd_frames.h"
#include "unpacker/detectors/trd2d/trd2d_hits.h"

enum {
    ROUNDS = 1000,
    MOST_WORDS = 8192,
};

struct draft {
    struct random random;
    uint32_t words[MOST_WORDS];
    uint32_t count;
};

typedef void drafter(struct draft *draft);

static uint32_t below(struct draft *draft, uint32_t limit)
{
    return random_below(&draft->random, limit);
}

static uint32_t bits(struct draft *draft, unsigned count)
{
    return (uint32_t)(random_bits(&draft->random) >> (64 - count));
}

static bool one_in(struct draft *draft, uint32_t cases)
{
    return below(draft, cases) == 0;
}

static void put(struct draft *draft, uint32_t word)
{
    assert_true(draft->count < MOST_WORDS);
    draft->words[draft->count++] = word;
}

static void put_message(struct draft *draft, uint32_t data_frames, uint32_t samples_modulo_4)
{
    uint32_t elink = bits(draft, 8) << 24;
    put(draft, elink | START_BITS | bits(draft, 21));
    for (uint32_t i = 0; i < data_frames; i++)
        put(draft, elink | DATA_BITS | bits(draft, DATA_WIDTH));
    put(draft, elink | END_BITS | samples_modulo_4 << END_WIDTH | bits(draft, END_WIDTH));
}

static void put_stream(struct draft *draft, uint32_t length)
{
    uint32_t end = draft->count + length, epoch = bits(draft, 6);
    uint32_t data_frames = one_in(draft, 2) ? 2 + below(draft, 2) : below(draft, 14);
    uint32_t samples = below(draft, 4);
    while (draft->count < end) {
        if (one_in(draft, 20))
            put_message(draft, below(draft, 14), below(draft, 4));
        else if (!one_in(draft, 8))
            put_message(draft, data_frames, samples);
        else {
            epoch = (epoch + below(draft, 3)) % 64;
            uint32_t payload = one_in(draft, 5)   ? 0
                               : one_in(draft, 5) ? EPOCH_BITS | bits(draft, 18) << 4
                                                  : EPOCH_BITS | epoch * 0x10410;
            for (uint32_t repeats = 1 + below(draft, 12); repeats > 0; repeats--)
                put(draft, bits(draft, 8) << 24 | payload);
        }
    }
    draft->count = end;
}

static void draft_trd_samples(struct draft *draft)
{
    uint32_t length = below(draft, 300), streams[2 * 300];
    put_stream(draft, length);
    put_stream(draft, length);
    memcpy(streams, draft->words, draft->count * sizeof *streams);
    for (uint32_t i = 0; i < draft->count; i++)
        draft->words[i] = streams[i % 2 * length + i / 2];
}

static void draft_trd_features(struct draft *draft)
{
    for (uint32_t count = below(draft, 100); count > 0; count--) {
        /* The small ones lie around 0, and around the offset of 1300 ns. */
        uint32_t stamp = one_in(draft, 2) ? bits(draft, 21) : 20 * below(draft, 2) + bits(draft, 2);
        put(draft, bits(draft, 11) << 21 | stamp);
        put(draft, bits(draft, 32) & ~(one_in(draft, 8) ? 0 : UINT32_C(3) << 28));
    }
}

/* Few pads and close labels, so that many hits can join. */
static void draft_trd2d(struct draft *draft, bool is_old)
{
    static const uint32_t fasps[] = {0, 1, 2, 3, 36, 37, 63};
    const struct trd2d_layout at = trd2d_layout(is_old);
    uint32_t fasp_count = 1 + below(draft, 7), channels = 1 + below(draft, 16);
    uint32_t zero_rarity = one_in(draft, 2) ? 10 : 1000, label = 0;
    for (uint32_t count = below(draft, 600); count > 0; count--) {
        label += below(draft, 4);
        if (label >= EPOCH_CLOCKS || one_in(draft, 100)) {
            label %= EPOCH_CLOCKS;
            put(draft, 1U << at.epoch_bit | (uint32_t)one_in(draft, 8) << at.channel_shift);
        }
        uint32_t signal = is_old ? bits(draft, 13) << OLD_VALUE_SHIFT : bits(draft, 14);
        if (one_in(draft, zero_rarity))
            signal = is_old ? below(draft, 2) << OLD_END_BIT : 8192;
        put(draft, fasps[below(draft, fasp_count)] << at.fasp_shift |
                       below(draft, channels) << at.channel_shift | label << at.label_shift |
                       signal);
    }
}

static void draft_trd2d_old(struct draft *draft)
{
    draft_trd2d(draft, true);
}

static void draft_trd2d_2024(struct draft *draft)
{
    draft_trd2d(draft, false);
}

static uint32_t rich_edge(uint32_t channel, uint32_t fine, uint32_t coarse)
{
    return (uint32_t)RICH_EDGE << RICH_TYPE_SHIFT | channel << RICH_CHANNEL_SHIFT |
           fine << RICH_FINE_SHIFT | coarse;
}

static void put_pulse(struct draft *draft, uint32_t epoch_word)
{
    uint32_t channel = below(draft, one_in(draft, 8) ? 128 : 8), coarse = below(draft, 2000);
    uint32_t fine = bits(draft, 10);
    if (one_in(draft, 200)) { /* at -1 ns, if it is in the first epoch of the first packet */
        coarse = 0;
        fine = 200;
    }
    if (one_in(draft, 2))
        put(draft, epoch_word + below(draft, 4));
    if (!one_in(draft, 20))
        put(draft, rich_edge(channel, fine, coarse) | RICH_RISING);
    if (one_in(draft, 20))
        put(draft, epoch_word + below(draft, 2));
    if (!one_in(draft, 20))
        put(draft, rich_edge(channel, bits(draft, 10), coarse + below(draft, 24)));
}

static void put_block(struct draft *draft, uint32_t epoch_word, bool is_last)
{
    uint32_t head = draft->count;
    put(draft, ODD_BOARD + below(draft, 4));
    if (is_last)
        put(draft, 0);
    put(draft, RICH_HEADER << RICH_TYPE_SHIFT);
    put(draft, epoch_word);
    for (uint32_t pulses = below(draft, is_last && one_in(draft, 20) ? 600 : 20); pulses-- > 0;)
        put_pulse(draft, epoch_word);
    put(draft, RICH_TRAILER);
    draft->words[head] |= (draft->count - head - 1) << 16;
}

static void draft_rich(struct draft *draft)
{
    for (uint32_t packet = 0, packets = 1 + below(draft, 2); packet < packets; packet++) {
        uint32_t epoch_word = RICH_EPOCH << RICH_TYPE_SHIFT | below(draft, RICH_EPOCHS - 4);
        bool has_plain_references = one_in(draft, 2);
        put(draft, 1);
        put(draft, packet * bits(draft, 12));
        for (int i = 0; i < RICH_UNUSED_HEAD_WORDS; i++)
            put(draft, 0);
        for (int i = 0; i <= RICH_REFERENCES; i++) {
            put(draft, epoch_word);
            put(draft, has_plain_references ? 0 : rich_edge(0, bits(draft, 10), bits(draft, 5)));
        }
        put(draft, 0);
        uint32_t head = draft->count++;
        for (uint32_t blocks = 1 + below(draft, 15); blocks > 0; blocks--)
            put_block(draft, epoch_word, blocks == 1);
        draft->words[head] = (draft->count - head - 1) << 16;
        put(draft, RICH_AFTER_BLOCKS);
        put(draft, RICH_PACKET_END);
    }
    put(draft, 0);
    put(draft, 0);
    for (uint32_t i = 0; i < draft->count; i++)
        draft->words[i] = htobe32(draft->words[i]);
}

/* At the timeslice's start, within it, near the latest time, and before it. */
static uint64_t microslice_start(struct draft *draft)
{
    switch (below(draft, 8)) {
    case 0:
    case 1:
        return SYNTH_START;
    case 2:
        return SYNTH_START + INT32_MAX - below(draft, 10000);
    case 3:
        return SYNTH_START + bits(draft, 32) - (1U << 28);
    default:
        return SYNTH_START + bits(draft, 27);
    }
}

static void try_round(const struct open_detector *detector, uint8_t format, drafter *make,
                      uint64_t seed, struct decoder_trial *trial)
{
    struct draft draft = {.random = {seed}};
    make(&draft);
    for (uint32_t flips = below(&draft, 6); flips > 0 && draft.count > 0; flips--) {
        uint32_t place = below(&draft, draft.count);
        draft.words[place] ^= 1U << below(&draft, 32);
    }
    struct decoding microslice = {.content = (const uint8_t *)draft.words,
                                  .size = 4 * draft.count,
                                  .format = format,
                                  .timeslice_start = SYNTH_START};
    microslice.link = one_in(&draft, 4);
    microslice.start = microslice_start(&draft);
    if (one_in(&draft, 8))
        microslice.size = below(&draft, microslice.size + 1);
    const char *fault = try_decoders(detector, microslice, trial);
    if (fault)
        fail_msg("seed %d: %s", (int)seed, fault);
}

static void try_format(const char *name, uint8_t format, drafter *make)
{
    struct decoder_trial trial = {0};
    for (unsigned variant = 0; variant < ODD_VARIANTS; variant++) {
        struct open_detector detector;
        struct error error;
        if (open_odd_variant(&detector, name, variant, &error) < 0)
            fail_msg("%s", error.message);
        for (uint64_t round = 0; round < ROUNDS; round++)
            try_round(&detector, format, make, (uint64_t)variant * ROUNDS + round, &trial);
        detector_close(&detector);
    }
    assert_true(trial.digis > (size_t)5 * ODD_VARIANTS * ROUNDS);
    if (trial.tuned == 0)
        skip();
    assert_int_equal(trial.declined, 0);
}

static void trd_vector_code_agrees_with_the_reference_on_samples(void **state)
{
    (void)state;
    try_format("trd", TRD_FORMAT_SAMPLES, draft_trd_samples);
}

static void trd_vector_code_agrees_with_the_reference_on_features(void **state)
{
    (void)state;
    try_format("trd", TRD_FORMAT_FEATURES, draft_trd_features);
}

static void trd2d_vector_code_agrees_with_the_reference_on_the_old_format(void **state)
{
    (void)state;
    try_format("trd2d", TRD2D_FORMAT_OLD, draft_trd2d_old);
}

static void trd2d_vector_code_agrees_with_the_reference_on_the_format_of_2024(void **state)
{
    (void)state;
    try_format("trd2d", TRD2D_FORMAT_2024, draft_trd2d_2024);
}

static void rich_vector_code_agrees_with_the_reference(void **state)
{
    (void)state;
    try_format("rich", 0x03, draft_rich);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(trd_vector_code_agrees_with_the_reference_on_samples),
        scratch_test(trd_vector_code_agrees_with_the_reference_on_features),
        scratch_test(trd2d_vector_code_agrees_with_the_reference_on_the_old_format),
        scratch_test(trd2d_vector_code_agrees_with_the_reference_on_the_format_of_2024),
        scratch_test(rich_vector_code_agrees_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
