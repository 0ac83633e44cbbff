#include "unpacker/stages/events/events.h"

#include "common/compute/json.h"
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/parameters/loader.h"
#include "unpacker/stages/events/events_formats.h"

const struct table_spec event_table = {
    .name = "events",
    .kind = "events",
    .group = "/events",
    .prefix = "events_",
    .origin_step = EPOCH_NS,
    .is_time_ordered = true,
    .rra = &events_rra_codec,
    .lay_out_text = lay_out_events,
    .columns = {{.name = "time", .type = TYPE_F64}},
};

static const struct counter_spec counters[] = {
    [COUNT_TRIGGERS] = {"triggers", "triggers, each with its event", false, false},
    [COUNT_EVENT_DIGIS] = {"event_digis", "digis that lie in at least one event", false, false},
    {0},
};

static const struct option_spec options[] = {
    {"trigger", "W,N,D,lo,hi", "N digis within W ns trigger an event from lo to hi ns; dead time D",
     0},
    {"events-only", NULL, "keep only the digis that lie in events", 0},
    {0},
};

void events_add_table(struct content *content, size_t digi_table)
{
    content_add_range(content, content_add(content, &event_table), digi_table);
}

static int open_events(struct instance *instance, struct loader *loader, struct error *error)
{
    struct event_settings *settings = instance->state;
    const char *trigger = arguments_value(loader->options, "trigger");
    settings->events_only = arguments_has(loader->options, "events-only");
    if (!trigger)
        return settings->events_only
                   ? error_set(error, ERROR_USAGE, "--events-only needs --trigger")
                   : 0;
    int digi_table = content_find(loader->content, sts_digi_table.name);
    if (digi_table < 0)
        return error_set(error, ERROR_USAGE, "--trigger needs sts among the --detectors");
    if (trigger_parse(&settings->trigger, trigger, error) < 0)
        return -1;
    settings->digi_table = (size_t)digi_table;
    events_add_table(loader->content, settings->digi_table);
    loader->keeps_few_rows = settings->events_only;
    loader_spell(loader, "trigger", trigger_format(&settings->trigger).text);
    loader_describe(loader, "trigger", json_string(trigger_format(&settings->trigger).text));
    loader_describe(loader, "events_only", json_boolean(settings->events_only));
    return 0;
}

const struct producer events_producer = {
    .name = "events",
    .prefix = "",
    .tables = {&event_table},
    .counters = counters,
    .options = options,
    .state_size = sizeof(struct event_settings),
    .open = open_events,
    .backends = {[BACKEND_REFERENCE] = events_reference_create,
                 [BACKEND_CPU] = events_cpu_create,
                 [BACKEND_CUDA] = events_cuda_create},
};
