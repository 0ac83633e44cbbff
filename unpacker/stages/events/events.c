#include "unpacker/stages/events/events.h"

#include "unpacker/core/producer.h"
#include "unpacker/detectors/sts/rules/word.h"

const struct table_spec event_table = {
    .name = "events",
    .kind = "events",
    .group = "/events",
    .prefix = "events_",
    .origin_step = EPOCH_NS,
    .is_time_ordered = true,
    .columns = {{.name = "time", .type = TYPE_F64}},
};

static const struct counter_spec counters[] = {
    {"triggers", "triggers, each with its event", false, false},
    {"event_digis", "digis that lie in at least one event", false, false},
    {0},
};

const struct producer events_producer = {
    .name = "events",
    .prefix = "",
    .tables = {&event_table},
    .counters = counters,
};
