#include "unpacker/pipeline/unpack.h"

#include "common/compute/json.h"
#include "unpacker/pipeline/choice.h"
#include "unpacker/pipeline/producers.h"
#include "unpacker/pipeline/scheduler.h"

int unpack_run(const struct unpack_settings *settings, struct sink *sink,
               struct unpack_report *report, struct error *error)
{
    *report = (struct unpack_report){0};
    for (size_t i = 0; i < settings->instance_count; i++) {
        const struct instance *instance = &settings->instances[i];
        if (!tallies_add(&report->tallies, instance->producer, instance->equipment,
                         instance->link_count, error))
            return -1;
    }
    struct backend *backends[MAX_PRODUCERS] = {0};
    if (backends_create(backends, settings, sink, &report->usage, error) < 0)
        return -1;
    int status = scheduler_run(settings, backends, sink, report, error);
    /* An input without data must not hide that a backend is unusable. */
    if (status == 0)
        status = backends_wait(backends, error);
    backends_destroy(backends);
    return status == 0 ? check_loss_unless_live(settings, report, error) : -1;
}

int unpack_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error)
{
    if (!settings->has_max_loss ||
        losses_check(&report->losses, &report->detectors, settings->max_loss, error) == 0)
        return 0;
    return settings->source.input_count == 1 ? error_prefix(error, "%s", settings->source.inputs[0])
                                             : -1;
}

void unpack_report_to_json(const struct unpack_report *report, json_t *object)
{
    const struct producer *producer = NULL;
    for (size_t i = 0; (producer = producer_at(i)); i++)
        for (size_t counter = 0; !*producer->prefix && producer->counters[counter].name; counter++)
            json_object_set_new(object, producer->counters[counter].name, json_integer(0));
    tallies_to_json(&report->tallies, object);
}

void unpack_report_free(struct unpack_report *report)
{
    tallies_free(&report->tallies);
    timeslice_set_free(&report->timeslices);
}
