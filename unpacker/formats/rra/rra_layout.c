#include "unpacker/formats/rra/rra_layout.h"

const struct rra_field rra_fields[RRA_FIELDS] = {
    {"BMON digis", 16, RRA_BARE, false},
    [RRA_STS_FIELD] = {"STS digis", sizeof(struct rra_digi), RRA_BARE, false},
    {"MUCH digis", 15, RRA_BARE, false},
    {"TRD2D digis", 16, RRA_BARE, false},
    {"TRD digis", 16, RRA_BARE, true},
    {"TOF digis", 20, RRA_BARE, false},
    {"RICH digis", 20, RRA_BARE, false},
    {"digi events", 0, RRA_BARE, false},
    {"STS clusters", 0, RRA_PARTITIONED, false},
    {"STS hits", 0, RRA_PARTITIONED, false},
    {"TOF hits", 0, RRA_PARTITIONED, false},
    {"TRD hits", 0, RRA_PARTITIONED, false},
    {"tracks", 0, RRA_NAMED, false},
    {"STS hit lists of tracks", 0, RRA_NAMED, false},
    {"TOF hit lists of tracks", 0, RRA_NAMED, true},
};
