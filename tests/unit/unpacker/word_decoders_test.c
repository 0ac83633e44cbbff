/* The vector decoders of MUCH, TOF and BMON against their references, on seeded random microslices.
 */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/odd_readouts.h"
#include "unpacker/core/beam.h"
#include "unpacker/detectors/much/much.h"
#include "unpacker/detectors/words/get4.h"

enum {
    ROUNDS = 3000,
    MOST_WORDS = 300,
};

/* Fills the content, and sets its size. Most microslices are `is_tame`: their epochs rise. */
typedef void microslice_maker(struct random *random, bool is_tame, struct decoding *microslice,
                              uint8_t *content);

static uint32_t next_much_epoch(struct random *random, bool is_tame, uint32_t epoch)
{
    /* The last three lie around the longest span that 32 bits of ns can hold. */
    static const uint32_t jumps[] = {0, UINT32_MAX, 1 << 28, 1342175, 1342176, 1342177};
    bool jumps_far = !is_tame && random_below(random, 8) == 0;
    return epoch + (jumps_far ? jumps[random_below(random, 6)] : is_tame * random_below(random, 3));
}

static void make_much(struct random *random, bool is_tame, struct decoding *microslice,
                      uint8_t *content)
{
    uint32_t words[MOST_WORDS], count = 2 + random_below(random, MOST_WORDS - 1);
    uint32_t epoch = (uint32_t)(microslice->start / EPOCH_NS),
             rarity = 2 + random_below(random, 40);
    words[0] = word_make(WORD_EPOCH, 0);
    words[1] = word_make(WORD_TS_MSB, epoch);
    for (uint32_t i = 2; i < count; i++) {
        words[i] = (uint32_t)random_bits(random);
        if (random_below(random, rarity) == 0)
            words[i] = word_make(WORD_TS_MSB, epoch = next_much_epoch(random, is_tame, epoch));
        else if (word_type(words[i]) == WORD_TS_MSB || random_below(random, 4) > 0)
            words[i] &= INT32_MAX;
    }
    memcpy(content, words, microslice->size = count * sizeof *words);
}

static uint64_t get4_epoch_word(struct random *random, uint64_t epoch)
{
    uint64_t chip = random_below(random, 4) > 0 ? GET4_ALL_CHIPS : random_below(random, GET4_CHIPS);
    return random_bits(random) << 48 | chip << GET4_CHIP_SHIFT |
           epoch % GET4_EPOCHS << GET4_EPOCH_SHIFT | GET4_EPOCH;
}

static void make_get4(struct random *random, bool is_tame, struct decoding *microslice,
                      uint8_t *content)
{
    /* From the timeslice's epoch, these reach the limit of the vector code, and wrapped times. */
    static const int32_t jumps[] = {-1, 1 << 22, (1 << 23) - 1, 1 << 23};
    uint64_t words[MOST_WORDS], epoch = get4_epoch_at(microslice->start);
    uint32_t count = 2 + random_below(random, MOST_WORDS - 1),
             rarity = 2 + random_below(random, 40);
    words[0] = get4_epoch_word(random, epoch);
    for (uint32_t i = 1; i < count - 1; i++) {
        words[i] = random_bits(random);
        if (random_below(random, rarity) == 0) {
            epoch = is_tame || random_below(random, 8) > 0
                        ? epoch + random_below(random, 3)
                        : get4_epoch_at(microslice->timeslice_start) +
                              (uint64_t)jumps[random_below(random, 4)];
            words[i] = get4_epoch_word(random, epoch);
        } else if (get4_type(words[i]) == GET4_EPOCH || random_below(random, 8) > 0) {
            words[i] &= ~(UINT64_C(0x80) << GET4_CHIP_SHIFT | (GET4_TYPES - 1));
        }
    }
    words[count - 1] = GET4_END;
    memcpy(content, words, microslice->size = count * sizeof *words);
}

static void try_round(const struct open_detector *detector, microslice_maker *make, uint64_t seed,
                      struct decoder_trial *tame, struct decoder_trial *wild)
{
    struct random random = {seed};
    uint8_t content[MOST_WORDS * sizeof(uint64_t)];
    bool is_tame = random_below(&random, 3) > 0;
    struct decoding microslice = {.content = content,
                                  .link = random_below(&random, 2),
                                  .timeslice_start = SYNTH_START + random_below(&random, 100000)};
    microslice.start = microslice.timeslice_start + random_below(&random, 200000000);
    if (!is_tame && random_below(&random, 4) == 0)
        microslice.start = microslice.timeslice_start - random_below(&random, 50000);
    make(&random, is_tame, &microslice, content);
    if (!is_tame && random_below(&random, 8) == 0)
        microslice.size = random_below(&random, microslice.size);
    const char *fault = try_decoders(detector, microslice, is_tame ? tame : wild);
    if (fault)
        fail_msg("seed %d: %s", (int)seed, fault);
}

static void try_detector(const char *name, microslice_maker *make)
{
    struct decoder_trial tame = {0}, wild = {0};
    for (int verbatim = 0; verbatim < 2; verbatim++) {
        struct open_detector detector;
        struct error error;
        if (open_odd_readout(&detector, name, verbatim, &error) < 0)
            fail_msg("%s", error.message);
        for (uint64_t seed = 0; seed < ROUNDS; seed++)
            try_round(&detector, make, seed, &tame, &wild);
        detector_close(&detector);
    }
    assert_true(tame.digis > ROUNDS && wild.digis > ROUNDS);
    if (tame.tuned == 0)
        skip();
    assert_int_equal(tame.declined, 0);
    assert_in_range(wild.declined, 1, wild.tuned - ROUNDS / 10);
}

static void much_vector_code_agrees_with_the_reference(void **state)
{
    (void)state;
    try_detector("much", make_much);
}

static void tof_vector_code_agrees_with_the_reference(void **state)
{
    (void)state;
    try_detector("tof", make_get4);
}

static void bmon_vector_code_agrees_with_the_reference(void **state)
{
    (void)state;
    try_detector("bmon", make_get4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(much_vector_code_agrees_with_the_reference),
        scratch_test(tof_vector_code_agrees_with_the_reference),
        scratch_test(bmon_vector_code_agrees_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
