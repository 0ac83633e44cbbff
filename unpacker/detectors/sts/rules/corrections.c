#include "unpacker/detectors/sts/rules/corrections.h"

#include "unpacker/detectors/sts/rules/sts_settings.h"

#include <math.h>
#include <stdlib.h>

/* The spacing of doubles just below TIME_LIMIT. */
static const double COARSEST_ROUNDING = 0x1p-22;

static bool is_routed(const struct cabling_link *link, uint32_t elink)
{
    return elink < link->elink_count && link->elinks[elink].module != UNCONNECTED;
}

static double shift_of(const struct sts_settings *settings, const struct cabling_elink *elink,
                       uint32_t adc)
{
    const struct module_walk *walk = &settings->calibration->walks[elink->module];
    int row = elink->p_side ? MODULE_ASICS - 1 - elink->position : elink->position;
    if (settings->rules == RULES_CBMRECO)
        return adc <= walk->lengths[row] ? walk->rows[row][adc - 1] : 0;
    return walk->is_listed ? walk->rows[row][adc - 1]
                           : -settings->calibration->febs[elink->feb].asic_offsets[elink->position];
}

static uint32_t cut_of(const struct sts_settings *settings, const struct cabling_elink *elink)
{
    uint32_t cut = settings->calibration->febs[elink->feb].adc_cut;
    return settings->rules != RULES_PRODUCTION ? 0 : cut < ADC_VALUES ? cut : ADC_VALUES - 1;
}

/* Numbers the link's connected FEBs from 0. Returns how many channels they have. */
static uint32_t number_channels(struct link_corrections *corrections,
                                const struct link_table *routes, bool *masks,
                                const struct sts_settings *settings,
                                const struct cabling_link *link)
{
    int32_t febs[ELINK_VALUES];
    uint32_t feb_count = 0;
    for (uint32_t number = 0; number < ELINK_VALUES; number++) {
        const struct cabling_elink *elink = &link->elinks[number];
        corrections->channels.route[number] = routes->route[number];
        if (!is_routed(link, number))
            continue;
        uint32_t feb = 0;
        while (feb < feb_count && febs[feb] != elink->feb)
            feb++;
        febs[feb] = elink->feb;
        feb_count += feb == feb_count;
        uint32_t on_feb = ASIC_CHANNELS * (uint32_t)elink->position;
        uint32_t first = FEB_CHANNELS * feb + on_feb;
        corrections->channels.route[number] =
            first << PAYLOAD_CHANNEL_SHIFT | cut_of(settings, elink);
        for (uint32_t i = 0; i < ASIC_CHANNELS; i++) {
            bool masked = settings->calibration->febs[elink->feb].masked[on_feb + i];
            masks[first + i] = masked;
            corrections->has_masks |= masked;
        }
    }
    link_table_finish(&corrections->channels);
    return FEB_CHANNELS * feb_count;
}

static void fill_shifts(struct link_corrections *corrections, const struct sts_settings *settings,
                        const struct cabling_link *link, double *lowest, double *highest)
{
    for (uint32_t elink = 0; elink < ELINK_VALUES; elink++) {
        for (uint32_t adc = 1; adc < ADC_VALUES && is_routed(link, elink); adc++) {
            double shift = shift_of(settings, &link->elinks[elink], adc);
            double below_step = ceil(8 * shift) / 8 - shift;
            corrections->shifts[elink * ADC_VALUES + adc] = shift;
            corrections->needs_doubles |= below_step > 0 && below_step <= COARSEST_ROUNDING;
            *lowest = fmin(*lowest, shift);
            *highest = fmax(*highest, shift);
        }
    }
}

static void fill_steps(struct link_corrections *corrections, const struct sts_settings *settings,
                       const struct cabling_link *link, const struct timing *timing)
{
    for (uint32_t i = 0; i < ELINK_VALUES * ADC_VALUES; i++) {
        const struct cabling_elink *elink = &link->elinks[i / ADC_VALUES];
        uint32_t adc = i % ADC_VALUES, flips = 0;
        corrections->steps[i] = -1;
        if (!is_routed(link, i / ADC_VALUES) || adc <= cut_of(settings, elink))
            continue;
        double shift = corrections->shifts[i];
        double eighths = timing->rounds_first ? 8 * floor(shift) + 4 : floor(8 * shift);
        uint32_t step = (uint32_t)((int64_t)eighths - 8 * timing->step_zero);
        if (settings->rules == RULES_PRODUCTION && settings->cabling->adc_maps)
            flips = adc ^ settings->cabling->adc_maps[elink->feb][adc];
        corrections->steps[i] = (int32_t)(step << STEP_SHIFT | flips);
        if (step > corrections->highest_step)
            corrections->highest_step = step;
    }
}

static int64_t epoch_at(int64_t time)
{
    return (time - (time < 0 ? EPOCH_NS - 1 : 0)) / EPOCH_NS;
}

static struct timing timing_of(const struct sts_settings *settings, double lowest_shift,
                               double highest_shift)
{
    static const uint32_t compared[] = {[DUPLICATES_TIME] = (EPOCH_CLOCKS - 1) * ADC_VALUES,
                                        [DUPLICATES_ADC] = EPOCH_CLOCKS * ADC_VALUES - 1};
    bool is_cbmreco = settings->rules == RULES_CBMRECO;
    int64_t offset = settings->calibration->time_offset, lowest = (int64_t)floor(lowest_shift);
    /* The latest time within an epoch. Rounding can add a ns. */
    int64_t latest = clock_to_ns(EPOCH_CLOCKS - 1) + (int64_t)ceil(highest_shift) + 1;
    int64_t first_valid = epoch_at(offset - latest), first_safe = epoch_at(offset - lowest - 1) + 1;
    return (struct timing){
        .rounds_first = is_cbmreco,
        .moved_side = is_cbmreco ? PAYLOAD_P_SIDE : 0,
        .compared = is_cbmreco ? 0 : compared[settings->calibration->duplicates],
        .offset = offset,
        .step_zero = lowest,
        .epoch_reach = (uint32_t)epoch_at(latest - lowest),
        .first_valid = first_valid > 0 ? first_valid : 0,
        .last_valid = epoch_at(TIME_LIMIT + offset - lowest),
        .first_safe = first_safe > 0 ? first_safe : 0,
        .last_safe = epoch_at(TIME_LIMIT - 1 + offset - latest),
    };
}

static void make_corrections(struct rule_tables *tables, const struct sts_settings *settings)
{
    const struct cabling_link *links = settings->cabling->links;
    double lowest = 0, highest = 0;
    memset(tables->corrections, 0, tables->link_count * sizeof *tables->corrections);
    for (size_t i = 0; i < tables->link_count; i++) {
        struct link_corrections *corrections = &tables->corrections[i];
        corrections->first_channel = (uint32_t)tables->channel_count;
        tables->channel_count +=
            number_channels(corrections, &tables->links[i], tables->masked + tables->channel_count,
                            settings, &links[i]);
        fill_shifts(corrections, settings, &links[i], &lowest, &highest);
    }
    tables->timing = timing_of(settings, lowest, highest);
    for (size_t i = 0; i < tables->link_count; i++)
        fill_steps(&tables->corrections[i], settings, &links[i], &tables->timing);
}

int rule_tables_make(struct rule_tables *tables, const struct sts_settings *settings,
                     struct error *error)
{
    size_t count = settings->cabling->link_count;
    *tables = (struct rule_tables){
        .links = tables_make(settings->cabling, settings->has_pulser),
        .link_count = count,
        .timing = {.last_valid = LAST_EPOCH},
    };
    if (!tables->links)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        tables->has_pulser |= tables->links[i].has_pulser;
    if (settings->rules == RULES_PLAIN || count == 0)
        return 0;
    tables->corrections =
        aligned_alloc(alignof(struct link_corrections), count * sizeof *tables->corrections);
    /* Room for the most that the links can have; what they do not have is never touched. */
    tables->masked = calloc(count, LINK_CHANNELS);
    if (!tables->corrections || !tables->masked) {
        rule_tables_free(tables);
        return error_no_memory(error);
    }
    make_corrections(tables, settings);
    return 0;
}

void rule_tables_free(struct rule_tables *tables)
{
    free(tables->links);
    free(tables->corrections);
    free(tables->masked);
    *tables = (struct rule_tables){0};
}
