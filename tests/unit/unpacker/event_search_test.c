/* Events of several detectors: the search against the reference, and the selector against its
 * rules.
 */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/random_events.h"
#include "unpacker/detectors/sts/sts_tables.h"

#include <stdlib.h>

#define PICK(random, ...)                                                                          \
    ((const double[]){                                                                             \
        __VA_ARGS__}[random_below(random, sizeof(const double[]){__VA_ARGS__} / sizeof(double))])

static const uint32_t MASKED = 0x10, TOF_SIDE = 1 << 21;

static void choose_config(struct event_config *config, struct random *random)
{
    config->detector = random_below(random, EVENT_RICH + 1);
    config->threshold = (uint32_t)PICK(random, 1, 2, 3, 4, 8, 9, 40, INT32_MAX);
    config->window = PICK(random, 0, 0.9, 3, 10, 100, 1e300);
    config->dead_time = PICK(random, -1, 0, 0.25, 5, 50, 3000, 1e300);
    for (size_t i = 0; i < EVENT_DETECTORS; i++) {
        struct event_part *part = &config->parts[i];
        part->has_window = random_below(random, 10) > 0;
        part->low = PICK(random, -1e300, -400, -20, -7.3, 0, 0.5, 30);
        part->high = PICK(random, -10, 0, 0.5, 12.1, 40, 40, 900, 1e300);
        part->min_digis = random_below(random, i > EVENT_RICH ? 100 : 8) ? 0 : 3;
        if ((i == EVENT_STS || i == EVENT_TOF) && random_below(random, 3) == 0)
            part->min_layers = 1 + random_below(random, 3);
        if (random_below(random, i == EVENT_BMON ? 2 : 30) == 0) {
            assert_non_null(part->masked = malloc(sizeof MASKED));
            part->masked[part->masked_count++] = MASKED;
        }
    }
}

static void any_number_of_pieces_gives_the_events_of_the_reference(void **state)
{
    (void)state;
    uint64_t kept = 0, dropped = 0;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        struct random random = {seed};
        struct event_trial trial = {0};
        choose_config(&trial.settings.config, &random);
        event_trial_start(&trial, &random, seed % 4 ? 600 : 12);
        if (!event_trial_agrees(&trial, 1) ||
            !event_trial_agrees(&trial, 2 + random_below(&random, 40)))
            fail_msg("seed %d", (int)seed);
        kept += trial.expected.rows;
        dropped += trial.triggers - trial.expected.rows;
        event_trial_free(&trial);
    }
    assert_true(kept > 10000 && dropped > 10000);
}

/* Looks at every pair of digis. */
static bool meets_the_rules(const struct event_trial *trial, size_t detector, size_t first,
                            size_t count)
{
    const struct event_part *part = &trial->settings.config.parts[detector];
    const size_t table = trial->settings.sources[detector].table;
    const struct table *digis = &trial->whole[table];
    const uint32_t *addresses = content_addresses(&trial->content, table);
    uint32_t layers = 0, unmasked = 0;
    for (size_t a = first; a < first + count; a++) {
        const uint32_t address = addresses[table_bits(digis, STS_MODULE, a)];
        unmasked += part->masked_count == 0 || (detector == EVENT_BMON && address != MASKED);
        for (size_t b = first; b < first + count; b++) {
            const uint32_t other = addresses[table_bits(digis, STS_MODULE, b)];
            if (detector == EVENT_STS && address == other &&
                table_bits(digis, STS_CHANNEL, a) < 1024 &&
                table_bits(digis, STS_CHANNEL, b) >= 1024)
                layers |= 1U << (address >> 4) % 32;
            if (detector == EVENT_TOF && (address ^ other) == TOF_SIDE &&
                event_trial_station(address) >= 0)
                layers |= 1U << event_trial_station(address);
        }
    }
    return unmasked >= part->min_digis && (uint32_t)__builtin_popcount(layers) >= part->min_layers;
}

static void the_selector_follows_its_rules(void **state)
{
    (void)state;
    static struct selector_marks marks;
    size_t verdicts[2] = {0};
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct random random = {seed};
        struct event_trial trial = {0};
        choose_config(&trial.settings.config, &random);
        event_trial_start(&trial, &random, 60);
        for (size_t round = 0; round < 60; round++) {
            const size_t detector = round % (EVENT_MUCH + 1);
            const struct event_source *source = &trial.settings.sources[detector];
            const struct table *digis = &trial.whole[source->table];
            if (!source->is_unpacked || !selector_asks(&source->selector))
                continue;
            const uint32_t first = random_below(&random, (uint32_t)digis->rows + 1);
            const uint32_t count = random_below(&random, (uint32_t)digis->rows - first + 1);
            const bool accepts = selector_accepts(&source->selector, digis, first, count, &marks);
            assert_int_equal(accepts, meets_the_rules(&trial, detector, first, count));
            verdicts[accepts]++;
        }
        event_trial_free(&trial);
    }
    assert_true(verdicts[0] > 1000 && verdicts[1] > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_pieces_gives_the_events_of_the_reference),
        cmocka_unit_test(the_selector_follows_its_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
