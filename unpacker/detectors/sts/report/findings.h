/* Finds the dead ASICs and noisy channels of a module. docs/analysis.md states the criteria. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_FINDINGS_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_FINDINGS_H

#include "unpacker/detectors/sts/report/histograms.h"

enum asic_state {
    ASIC_ALIVE,
    ASIC_DEAD,
    ASIC_TOO_FEW_DIGIS, /* it is silent, but so nearly are the others */
    ASIC_MASKED,
    ASIC_PULSER,
    ASIC_UNCONNECTED,
    ASIC_STATES
};

extern const char *const asic_state_names[ASIC_STATES];

struct module_findings {
    uint64_t digis, typical_asic;
    struct asic_findings {
        enum asic_state state;
        uint64_t digis, typical_channel;
    } asics[MODULE_ASICS];
    bool is_noisy[MODULE_CHANNELS]; /* by input */
};

/* One for each module, for the caller to free. NULL on failure. */
struct module_findings *findings_make(const struct histograms *histograms, struct error *error);

#endif
