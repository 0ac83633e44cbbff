/* --adc-cut, --duplicates and --time-offset, which only the production rules take. */
#ifndef CBM_UNPACKER_DETECTORS_STS_PARAMETERS_PRODUCTION_OPTIONS_H
#define CBM_UNPACKER_DETECTORS_STS_PARAMETERS_PRODUCTION_OPTIONS_H

#include "unpacker/detectors/sts/rules/calibration.h"
#include "unpacker/parameters/loader.h"

int production_options_parse(struct calibration *calibration, size_t feb_count,
                             struct loader *loader, struct error *error);

#endif
