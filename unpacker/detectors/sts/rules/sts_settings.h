/* What the backends of the STS work from: the state of its instance starts with it. */
#ifndef CBM_UNPACKER_DETECTORS_STS_RULES_STS_SETTINGS_H
#define CBM_UNPACKER_DETECTORS_STS_RULES_STS_SETTINGS_H

#include "unpacker/core/producer.h"
#include "unpacker/detectors/sts/rules/calibration.h"

struct sts_settings {
    enum rules rules;
    bool has_pulser; /* its hits go into a table of their own, which follows that of the digis */
    const struct cabling *cabling;
    const struct calibration *calibration; /* needed by all rules but the plain ones */
    uint16_t equipment[MAX_LINKS];
};

#endif
