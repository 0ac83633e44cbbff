#include "unpacker/detectors/sts/report/findings.h"

#include <stdlib.h>

/* Chance alone gets past none of these, even among the 1.8 million channels of the whole STS. */
enum {
    DEAD_RATIO = 1000,
    DEAD_MODULE_RATIO = 100,
    FEWEST_EXPECTED_DIGIS = 100,
    NOISY_RATIO = 10,
    NOISY_MODULE_RATIO = 5,
    FEWEST_NOISY_DIGIS = 25,
    /* So that a few digis of a sample, with their weight, do not make a quiet channel noisy. */
    NOISY_SAMPLE_MARGIN = 8 * CHANNEL_SAMPLE_WEIGHT,
};

const char *const asic_state_names[ASIC_STATES] = {
    "alive", "dead", "too_few_digis", "masked", "pulser", "unconnected",
};

/* The digis that `counted` ones stand for, on average over the exact part and the sample. */
static uint64_t scaled_up(uint64_t counted, uint64_t all, uint64_t inferred)
{
    return inferred < all ? (uint64_t)((double)counted * (double)all / (double)(all - inferred))
                          : counted;
}

static uint64_t digis_of_input(const struct histograms *histograms,
                               const struct module_counts *module, unsigned input)
{
    return module->channels[channel_of_input(histograms->provenance.rules, input)];
}

static unsigned open_inputs(const struct module_counts *module, unsigned asic)
{
    unsigned count = 0;
    for (unsigned channel = 0; channel < ASIC_CHANNELS; channel++)
        count += !input_is_masked(module, asic * ASIC_CHANNELS + channel);
    return count;
}

/* Leaves those that can be judged ASIC_ALIVE. */
static void count_asics(const struct histograms *histograms, const struct module_counts *module,
                        struct module_findings *findings)
{
    uint64_t sides[2] = {0};
    for (unsigned input = 0; input < MODULE_CHANNELS; input++) {
        uint64_t digis = digis_of_input(histograms, module, input);
        findings->asics[input / ASIC_CHANNELS].digis += digis;
        sides[input / FEB_CHANNELS] += digis;
    }
    findings->digis = sides[0] + sides[1];
    for (unsigned asic = 0; asic < MODULE_ASICS; asic++) {
        const struct asic_wiring *wiring = &module->asics[asic];
        bool is_connected = module->has_wiring ? wiring->is_connected : sides[asic / FEB_ASICS] > 0;
        findings->asics[asic].state = !is_connected                    ? ASIC_UNCONNECTED
                                      : wiring->is_pulser              ? ASIC_PULSER
                                      : open_inputs(module, asic) == 0 ? ASIC_MASKED
                                                                       : ASIC_ALIVE;
    }
}

/* Appends the digis of those that are judged and have any. */
static size_t list_sending_asics(const struct module_findings *findings, uint64_t *digis)
{
    size_t count = 0;
    for (int asic = 0; asic < MODULE_ASICS; asic++)
        if (findings->asics[asic].state == ASIC_ALIVE && findings->asics[asic].digis > 0)
            digis[count++] = findings->asics[asic].digis;
    return count;
}

static void find_dead_asics(const struct module_counts *module, struct module_findings *findings,
                            uint64_t typical_of_all, uint64_t fewest_expected)
{
    uint64_t digis[MODULE_ASICS];
    findings->typical_asic = median_of(digis, list_sending_asics(findings, digis));
    /* Occupancy differs much between modules, so the others count only for one that is silent. */
    bool is_silent =
        typical_of_all >= fewest_expected && findings->digis <= typical_of_all / DEAD_MODULE_RATIO;
    if (is_silent)
        findings->typical_asic = typical_of_all;
    for (unsigned number = 0; number < MODULE_ASICS; number++) {
        struct asic_findings *asic = &findings->asics[number];
        uint64_t expected = findings->typical_asic * open_inputs(module, number) / ASIC_CHANNELS;
        if (asic->state == ASIC_ALIVE && (is_silent || asic->digis <= expected / DEAD_RATIO))
            asic->state = expected >= fewest_expected ? ASIC_DEAD : ASIC_TOO_FEW_DIGIS;
    }
}

static void find_noisy_channels(const struct histograms *histograms,
                                const struct module_counts *module,
                                struct module_findings *findings, uint64_t fewest_noisy)
{
    uint64_t digis[MODULE_CHANNELS];
    size_t count = 0;
    for (unsigned number = 0; number < MODULE_ASICS; number++) {
        size_t first = count;
        for (unsigned input = number * ASIC_CHANNELS; input < (number + 1) * ASIC_CHANNELS; input++)
            if (findings->asics[number].state == ASIC_ALIVE && !input_is_masked(module, input))
                digis[count++] = digis_of_input(histograms, module, input);
        findings->asics[number].typical_channel = median_of(digis + first, count - first);
    }
    uint64_t typical_of_module = median_of(digis, count);
    for (unsigned input = 0; input < MODULE_CHANNELS; input++) {
        const struct asic_findings *asic = &findings->asics[input / ASIC_CHANNELS];
        uint64_t own = digis_of_input(histograms, module, input);
        findings->is_noisy[input] = asic->state == ASIC_ALIVE && own >= fewest_noisy &&
                                    own > NOISY_RATIO * asic->typical_channel &&
                                    own > NOISY_MODULE_RATIO * typical_of_module;
    }
}

struct module_findings *findings_make(const struct histograms *histograms, struct error *error)
{
    struct module_findings *findings = calloc(histograms->module_count + 1, sizeof *findings);
    uint64_t *digis = calloc(histograms->module_count + 1, MODULE_ASICS * sizeof *digis);
    if (!findings || !digis) {
        free(findings);
        free(digis);
        (void)error_no_memory(error);
        return NULL;
    }
    size_t count = 0;
    uint64_t all = 0, inferred = histograms->provenance.inferred_digis;
    for (size_t i = 0; i < histograms->module_count; i++) {
        count_asics(histograms, histograms->modules[i], &findings[i]);
        all += findings[i].digis;
        count += list_sending_asics(&findings[i], digis + count);
    }
    uint64_t typical_of_all = median_of(digis, count);
    for (size_t i = 0; i < histograms->module_count; i++) {
        find_dead_asics(histograms->modules[i], &findings[i], typical_of_all,
                        scaled_up(FEWEST_EXPECTED_DIGIS, all, inferred));
        find_noisy_channels(histograms, histograms->modules[i], &findings[i],
                            scaled_up(FEWEST_NOISY_DIGIS, all, inferred) +
                                (inferred ? NOISY_SAMPLE_MARGIN : 0));
    }
    free(digis);
    return findings;
}
