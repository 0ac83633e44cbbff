#include "unpacker/stages/event_hits/event_hits.h"

#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/parameters/loader.h"
#include "unpacker/stages/events/events.h"
#include "unpacker/stages/sts_hits/hit_tables.h"

#include <math.h>

static const struct table_spec event_hit_table = {
    .name = "event_hits",
    .kind = "hits",
    .group = "/event_hits",
    .prefix = "event_hits_",
    .origin_step = EPOCH_NS,
    .is_time_ordered = true,
    .columns =
        {
            [EVENT_HITS_TIME] = {.name = "time", .type = TYPE_F64},
            [EVENT_HITS_EVENT] = {.name = "event", .type = TYPE_U32},
            [EVENT_HITS_MODULE] = {.name = "module", .type = TYPE_U16, .role = ROLE_ADDRESS},
        },
};

static const struct counter_spec counters[] = {
    [COUNT_EVENT_HITS] = {"hits_in_events", "STS hits that lie in at least one event", false,
                          false},
    {0},
};

static void take_window(struct event_hit_settings *settings, const struct event_settings *events)
{
    const struct event_part *sts = &events->config.parts[EVENT_STS];
    settings->low = sts->low;
    settings->high = sts->has_window ? sts->high : -INFINITY;
    settings->events_only = events->events_only;
}

static int open_event_hits(struct instance *instance, struct loader *loader, struct error *error)
{
    struct event_hit_settings *settings = instance->state;
    struct content *content = loader->content;
    const struct instance *events = loader_instance(loader, &events_producer);
    const int hits = content_find(content, hit_table.name);
    if (!events || hits < 0)
        return 0;
    take_window(settings, events->state);
    settings->events = events->first_table;
    settings->clusters = (size_t)content_find(content, cluster_table.name);
    settings->hits = (size_t)hits;
    settings->module_count = content->tables[hits].address_count;
    settings->ranges = content_add(content, &event_hit_table);
    content->tables[settings->ranges].spec.origin_step =
        content->tables[settings->events].spec.origin_step;
    content_add_range(content, settings->ranges, settings->hits);
    return content_set_addresses(content, settings->ranges,
                                 content_addresses(content, settings->hits), settings->module_count,
                                 error);
}

const struct producer event_hits_producer = {
    .name = "event_hits",
    .prefix = "",
    .tables = {&event_hit_table},
    .counters = counters,
    .state_size = sizeof(struct event_hit_settings),
    .open = open_event_hits,
    .timeslice_copies = 4,
    .backends = {[BACKEND_REFERENCE] = event_hits_create},
};
