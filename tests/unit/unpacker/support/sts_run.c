#include "tests/unit/unpacker/support/sts_run.h"

#include <jansson.h>
#include <stdlib.h>

void sts_run_prepare(struct prepared_run *prepared, const struct sts_run *run)
{
    bool separates = !run->verbatim || run->rules == RULES_PRODUCTION;
    *prepared = (struct prepared_run){
        .settings = {.source = run->source,
                     .instances = {{.producer = &sts_producer, .state = &prepared->sts}},
                     .instance_count = 1,
                     .content.description = json_pack("{ss sb}", "rules", rules_names[run->rules],
                                                      "verbatim", run->verbatim),
                     .execution = run->execution,
                     .devices = run->devices},
        .sts = {.rules = run->rules,
                .has_pulser = separates,
                .cabling = run->cabling,
                .calibration = run->calibration},
        .events = run->events};
    struct unpack_settings *settings = &prepared->settings;
    struct error error;
    settings->source.core_only = separates;
    if (sts_start(&settings->instances[0], &settings->content, &error) < 0)
        abort();
    if (run->events.trigger.threshold == 0)
        return;
    settings->instances[settings->instance_count++] =
        (struct instance){.producer = &events_producer,
                          .state = &prepared->events,
                          .first_table = settings->content.table_count};
    if (events_start(&prepared->events, &settings->content, NULL, &error) < 0)
        abort();
}
