/* The steps for one hit under each rule set, as docs/detectors/sts.md lists them. */
#include "unpacker/detectors/sts/reference/reference.h"

/* Far beyond any valid time, and small enough that nothing below overflows. */
static const int64_t FAR_EPOCH = INT64_C(1) << 31;

static int set_time(struct digi *digi, int64_t time)
{
    if (time < 0)
        return COUNT_TIME_NEGATIVE;
    if (time >= TIME_LIMIT)
        return COUNT_TIME_OVERFLOW;
    digi->time = (uint32_t)time;
    return COUNT_DIGIS;
}

static int64_t ticks_of(int64_t epoch, uint32_t word)
{
    return (epoch < FAR_EPOCH ? epoch : FAR_EPOCH) * EPOCH_CLOCKS + word_clock(word);
}

static uint32_t channel_on_feb(const struct cabling_elink *elink, uint32_t word)
{
    return ASIC_CHANNELS * (uint32_t)elink->position + word_channel(word);
}

static int apply_plain(uint32_t word, int64_t epoch, struct digi *digi)
{
    return epoch < 0 ? COUNT_TIME_NEGATIVE : set_time(digi, (25 * ticks_of(epoch, word) + 4) / 8);
}

static bool is_duplicate(struct last_hit *last, enum duplicate_rule rule, uint32_t word,
                         int64_t epoch)
{
    bool same_time = last->epoch == epoch && last->clock == word_clock(word);
    bool same_adc = last->adc == word_adc(word);
    *last = (struct last_hit){epoch, word_clock(word), word_adc(word)};
    return rule == DUPLICATES_TIME ? same_time : rule == DUPLICATES_ADC && same_time && same_adc;
}

static int apply_production(const struct reference *reference, const struct cabling_elink *elink,
                            uint32_t word, int64_t epoch, struct digi *digi)
{
    const struct sts_settings *settings = reference->settings;
    const struct calibration *calibration = settings->calibration;
    const struct feb_calibration *feb = &calibration->febs[elink->feb];
    const struct module_walk *walk = &calibration->walks[elink->module];
    uint32_t adc = word_adc(word), channel = channel_on_feb(elink, word);
    if (adc <= feb->adc_cut)
        return COUNT_ADC_CUT;
    if (feb->masked[channel])
        return COUNT_MASKED;
    if (is_duplicate(&reference->last_hits[elink->feb][channel], calibration->duplicates, word,
                     epoch))
        return COUNT_DUPLICATES;
    if (epoch < 0)
        return COUNT_TIME_NEGATIVE;
    double time = (double)ticks_of(epoch, word) * 3.125 - calibration->time_offset;
    if (walk->is_listed)
        time += walk->rows[digi->channel / ASIC_CHANNELS][adc - 1];
    else
        time -= feb->asic_offsets[elink->position];
    if (settings->cabling->adc_maps)
        digi->adc = settings->cabling->adc_maps[elink->feb][adc];
    return set_time(digi, (int64_t)time);
}

static int apply_cbmreco(const struct calibration *calibration, const struct cabling_elink *elink,
                         uint32_t word, int64_t epoch, struct digi *digi)
{
    const struct module_walk *walk = &calibration->walks[elink->module];
    uint32_t asic = elink->p_side ? MODULE_ASICS - 1U - elink->position : elink->position;
    uint32_t adc = word_adc(word), channel = word_channel(word);
    if (calibration->febs[elink->feb].masked[channel_on_feb(elink, word)])
        return COUNT_MASKED;
    if (epoch < 0)
        return COUNT_TIME_NEGATIVE;
    int64_t time = (25 * ticks_of(epoch, word) + 4) / 8 - calibration->time_offset;
    if (time < 0)
        return COUNT_TIME_NEGATIVE;
    if (adc <= walk->lengths[asic])
        time = (int64_t)((double)time + walk->rows[asic][adc - 1]);
    if (asic == FEB_ASICS && channel == ASIC_CHANNELS - 1)
        digi->channel = MODULE_CHANNELS - 2;
    else if (elink->p_side)
        digi->channel = (uint16_t)(ASIC_CHANNELS * asic + 127 - channel - 2 * (channel % 2));
    return set_time(digi, time);
}

static int apply_rules(const struct reference *reference, const struct cabling_elink *elink,
                       uint32_t word, int64_t epoch, struct digi *digi)
{
    if (reference->settings->rules == RULES_PRODUCTION)
        return apply_production(reference, elink, word, epoch, digi);
    if (reference->settings->rules == RULES_CBMRECO)
        return apply_cbmreco(reference->settings->calibration, elink, word, epoch, digi);
    return apply_plain(word, epoch, digi);
}

int reference_decode_hit(const struct reference *reference, const struct cabling_link *link,
                         uint32_t word, int64_t epoch, struct digi *digi)
{
    if (word_elink(word) >= link->elink_count)
        return COUNT_ELINK_RANGE;
    const struct cabling_elink *elink = &link->elinks[word_elink(word)];
    if (elink->module == UNCONNECTED)
        return COUNT_UNCONNECTED;
    uint32_t channel = channel_on_feb(elink, word);
    digi->module = (uint16_t)elink->module;
    digi->channel = (uint16_t)(elink->p_side ? MODULE_CHANNELS - 1 - channel : channel);
    digi->adc = (uint8_t)word_adc(word);
    int fate = apply_rules(reference, elink, word, epoch, digi);
    bool is_pulser = elink->pulser && reference->settings->has_pulser;
    return fate == COUNT_DIGIS && is_pulser ? COUNT_PULSER_DIGIS : fate;
}
