/* The stored form of histograms, their sums, and the limits of the criteria for faults. */
#include "unpacker/core/random.h"
#include "unpacker/detectors/sts/report/findings.h"
#include "unpacker/detectors/sts/report/histogram_file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct error error;

static void counts_of_any_width_come_back(void **state)
{
    (void)state;
    enum {
        COUNT = 301
    };
    struct random random = {1};
    for (unsigned width = 0; width <= 64; width++) {
        uint64_t counts[COUNT], sums[COUNT] = {0};
        for (size_t i = 0; i < COUNT; i++)
            counts[i] = width ? (random_bits(&random) >> (64 - width) << width % 3) + width % 2 : 7;
        struct packer packer = {0};
        pack_counts(&packer, counts, COUNT);
        const uint8_t *bytes = packer.bytes.data;
        struct unpacker whole = {bytes, bytes + packer.size, false},
                        cut = {bytes, bytes + packer.size - 1, false};
        unpack_counts_onto(&whole, sums, COUNT, 0);
        assert_true(!whole.has_failed && whole.next == whole.end);
        assert_memory_equal(counts, sums, sizeof counts);
        unpack_counts_onto(&cut, sums, COUNT, 0);
        assert_true(cut.has_failed);
        buffer_free(&packer.bytes);
    }
}

/* Each has `digis` in every channel, all with ADC 3. */
static struct histograms *flat_modules(uint32_t count, uint64_t digis)
{
    struct histograms *histograms = histograms_create(&error);
    assert_non_null(histograms);
    for (uint32_t address = 0; address < count; address++) {
        struct module_counts *module = histograms_module(histograms, address, &error);
        assert_non_null(module);
        for (size_t channel = 0; channel < MODULE_CHANNELS; channel++) {
            module->channels[channel] = digis;
            module->map[(3 * MODULE_CHANNELS + channel) >> histograms->map_shift] += digis;
        }
    }
    return histograms;
}

static void add_flat_modules(struct histograms *sum, uint32_t count, uint64_t digis)
{
    struct histograms *part = flat_modules(count, digis);
    struct packer packed = {0};
    assert_int_equal(histograms_pack(part, &packed, &error), 0);
    assert_int_equal(histograms_add(sum, &packed, &error), 0);
    buffer_free(&packed.bytes);
    histograms_destroy(part);
}

static void maps_of_different_widths_add_up(void **state)
{
    (void)state;
    const uint64_t many = UINT64_C(1) << 40;
    struct histograms *sum = flat_modules(0, 0);
    add_flat_modules(sum, 1, 1);
    add_flat_modules(sum, 33, many);
    add_flat_modules(sum, 2, 5);
    assert_int_equal(sum->module_count, 33);
    assert_int_equal(map_columns(sum), MODULE_CHANNELS / 4);
    for (size_t cell = 0; cell < ADC_VALUES * map_columns(sum); cell++)
        assert_int_equal(sum->modules[0]->map[cell],
                         cell / map_columns(sum) == 3 ? 4 * (many + 6) : 0);
    assert_int_equal(sum->modules[1]->channels[MODULE_CHANNELS - 1], many + 5);
    histograms_destroy(sum);
}

/* As if the checksum had been made after the damage. The sanitizers watch. */
static void a_malformed_file_is_refused_or_stays_in_bounds(void **state)
{
    (void)state;
    struct histograms *good = flat_modules(1, 9);
    assert_non_null(histograms_link(good, 0x1002, &error));
    assert_non_null(histograms_add_timeslice(good, &error));
    struct packer packed = {0};
    assert_int_equal(histograms_pack(good, &packed, &error), 0);
    uint8_t *bytes = packed.bytes.data;
    size_t refused = 0, tried = 0;
    for (size_t at = 8; at < packed.size; at += 1 + at / 40, tried++) {
        struct histograms *sum = flat_modules(0, 0);
        bytes[at] ^= 0xC5;
        refused += histograms_add(sum, &packed, &error) < 0;
        bytes[at] ^= 0xC5;
        histograms_destroy(sum);
    }
    assert_in_range(refused, tried / 2, tried);
    buffer_free(&packed.bytes);
    histograms_destroy(good);
}

static void each_channel_has_one_input(void **state)
{
    (void)state;
    for (enum rules rules = RULES_PLAIN; rules < (RULES_CBMRECO + 1); rules++) {
        unsigned inputs[MODULE_CHANNELS] = {0};
        for (unsigned input = 0; input < MODULE_CHANNELS; input++)
            assert_int_equal(inputs[channel_of_input(rules, input)]++, 0);
    }
}

/* Destroys the histograms. */
static struct module_findings first_findings(struct histograms *histograms)
{
    struct module_findings *all = findings_make(histograms, &error);
    assert_non_null(all);
    struct module_findings findings = all[0];
    free(all);
    histograms_destroy(histograms);
    return findings;
}

/* Of a module with `usual` digis in each channel but those of ASIC 0, whose first alone has
 * `digis`, and channel 200, which has as many. */
static struct module_findings findings_for(uint64_t usual, uint64_t digis)
{
    struct histograms *histograms = flat_modules(1, usual);
    uint64_t *channels = histograms->modules[0]->channels;
    memset(channels, 0, ASIC_CHANNELS * sizeof *channels);
    channels[0] = channels[200] = digis;
    return first_findings(histograms);
}

static void the_criteria_are_those_of_the_manual(void **state)
{
    (void)state;
    assert_int_equal(findings_for(1000, 128).asics[0].state, ASIC_DEAD);
    assert_int_equal(findings_for(1000, 129).asics[0].state, ASIC_ALIVE);
    assert_false(findings_for(1000, 10000).is_noisy[200]);
    assert_true(findings_for(1000, 10001).is_noisy[200]);
    assert_false(findings_for(1000, 5000).is_noisy[0]);
    assert_true(findings_for(1000, 5001).is_noisy[0]);
    assert_false(findings_for(1, 24).is_noisy[200]);
    assert_true(findings_for(1, 25).is_noisy[200]);
}

static void a_silent_module_is_dead_with_its_stray_digis(void **state)
{
    (void)state;
    struct histograms *histograms = flat_modules(3, 1000);
    uint64_t *channels = histograms->modules[0]->channels;
    memset(channels, 0, sizeof histograms->modules[0]->channels);
    channels[0] = 1000;
    channels[MODULE_CHANNELS - 1] = 1;
    struct module_findings findings = first_findings(histograms);
    for (int asic = 0; asic < MODULE_ASICS; asic++)
        assert_int_equal(findings.asics[asic].state, ASIC_DEAD);
}

/* Of a module with 12 digis in each channel, of which `counted` were seen; ASIC 0 is silent. */
static struct module_findings findings_of_sample(double counted, uint64_t in_channel_200)
{
    struct histograms *histograms = flat_modules(1, 12);
    uint64_t *channels = histograms->modules[0]->channels;
    uint64_t digis = 12 * (MODULE_CHANNELS - ASIC_CHANNELS - 1) + in_channel_200;
    histograms->provenance.inferred_digis = (uint64_t)((double)digis * (1 - counted / 12));
    memset(channels, 0, ASIC_CHANNELS * sizeof *channels);
    channels[200] = in_channel_200;
    return first_findings(histograms);
}

static void a_sample_is_judged_by_the_digis_that_were_counted(void **state)
{
    (void)state;
    assert_int_equal(findings_of_sample(0.75, 12).asics[0].state, ASIC_TOO_FEW_DIGIS);
    assert_int_equal(findings_of_sample(0.8, 12).asics[0].state, ASIC_DEAD);
    assert_false(findings_of_sample(0.75, 520).is_noisy[200]);
    assert_true(findings_of_sample(0.75, 530).is_noisy[200]);
    assert_false(findings_of_sample(11.9, 150).is_noisy[200]);
    assert_true(findings_of_sample(11.9, 160).is_noisy[200]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_of_any_width_come_back),
        cmocka_unit_test(maps_of_different_widths_add_up),
        cmocka_unit_test(a_malformed_file_is_refused_or_stays_in_bounds),
        cmocka_unit_test(each_channel_has_one_input),
        cmocka_unit_test(the_criteria_are_those_of_the_manual),
        cmocka_unit_test(a_silent_module_is_dead_with_its_stray_digis),
        cmocka_unit_test(a_sample_is_judged_by_the_digis_that_were_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
