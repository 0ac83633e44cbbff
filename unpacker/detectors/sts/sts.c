/* The silicon tracking system. */
#include "unpacker/core/detector.h"
#include "unpacker/detectors/sts/rules/counters.h"
#include "unpacker/detectors/sts/sts_tables.h"

static const struct detector detector = {
    .label = "STS",
    .system = 0x10,
    .formats = {0x20},
    .format_count = 1,
    .cabling_option = "readout",
};

/* It was the only detector once, so its counters, ranges and options have no prefix. */
const struct producer sts_producer = {
    .name = "sts",
    .prefix = "",
    .tables = {&sts_digi_table, &sts_pulser_table},
    .constants = {&sts_cabling_table},
    .counters = counter_specs,
    .detector = &detector,
};
