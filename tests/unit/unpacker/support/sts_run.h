/* A run of the STS from parameters in memory, which no option could give. */
#ifndef CBM_TESTS_UNIT_UNPACKER_STS_RUN_H
#define CBM_TESTS_UNIT_UNPACKER_STS_RUN_H

#include "unpacker/detectors/sts/rules/counters.h"
#include "unpacker/detectors/sts/sts.h"
#include "unpacker/pipeline/unpack.h"
#include "unpacker/stages/events/events.h"

/* Zero is a good value for all but the inputs and the cabling. */
struct sts_run {
    struct input_settings source;
    const struct cabling *cabling;
    const struct calibration *calibration;
    enum rules rules;
    bool verbatim;
    struct event_settings events; /* none without a threshold */
    struct execution execution;
    struct device_choice devices;
};

/* Must not move. */
struct prepared_run {
    struct unpack_settings settings;
    struct sts_settings sts;
    struct event_settings events;
};

/* Free the content of the settings afterwards. */
void sts_run_prepare(struct prepared_run *prepared, const struct sts_run *run);

#endif
