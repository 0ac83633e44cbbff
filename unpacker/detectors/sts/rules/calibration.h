/* What the production and cbmreco rules take from parameter files and options, for one cabling.
 * docs/detectors/sts.md says how each rule set uses it. */
#ifndef CBM_UNPACKER_CALIBRATION_H
#define CBM_UNPACKER_CALIBRATION_H

#include "unpacker/detectors/sts/rules/cabling.h"

enum {
    FEB_CHANNELS = FEB_ASICS * ASIC_CHANNELS,
    MODULE_ASICS = 2 * FEB_ASICS,
    WALK_COEFFICIENTS = ADC_VALUES - 1,
    MAX_CORRECTION_NS = 1000000, /* for a coefficient or an ASIC offset, either way */
};

enum duplicate_rule {
    DUPLICATES_OFF,
    DUPLICATES_TIME,
    DUPLICATES_ADC
};

struct feb_calibration {
    bool masked[FEB_CHANNELS];
    uint8_t adc_cut;                /* production: an ADC up to this is dropped */
    double asic_offsets[FEB_ASICS]; /* production */
};

struct module_walk {
    bool is_listed;                /* production: the rows apply, and no ASIC offset */
    uint8_t lengths[MODULE_ASICS]; /* cbmreco: how many coefficients of each row exist */
    double rows[MODULE_ASICS][WALK_COEFFICIENTS];
};

struct calibration {
    struct feb_calibration *febs; /* by FEB number */
    struct module_walk *walks;    /* by module index */
    int32_t time_offset;
    enum duplicate_rule duplicates; /* production */
};

/* Makes one that masks, cuts and corrects nothing. Frees everything on failure. */
int calibration_create(struct calibration *calibration, const struct cabling *cabling,
                       struct error *error);
void calibration_free(struct calibration *calibration);

#endif
