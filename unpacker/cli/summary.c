#include "unpacker/cli/summary.h"

#include "common/program.h"
#include "common/text.h"
#include "unpacker/core/json.h"
#include "unpacker/source/feed.h"

#include <stdlib.h>

static void add_seconds(json_t *seconds, const struct unpack_report *report)
{
    for (int stage = 0; stage < STAGE_KINDS; stage++)
        json_object_set_new(seconds, stage_names[stage], json_real(report->seconds[stage]));
    json_object_set_new(seconds, "startup", json_real(report->startup_seconds));
}

static void add_devices(json_t *summary, const struct unpack_report *report)
{
    json_t *list = json_array();
    for (const struct device_report *device = report->devices;
         device < report->devices + report->device_count; device++)
        json_array_append_new(list, json_pack("{si so sI}", "number", device->gpu.number, "name",
                                              json_from_text(device->gpu.name), "timeslices",
                                              (json_int_t)device->timeslices));
    json_object_set_new(summary, "devices", list);
}

static void add_losses(json_t *summary, const struct feed *feed)
{
    json_t *gaps = json_array();
    for (const struct index_range *gap = feed->gaps; gap < feed->gaps + feed->gap_count; gap++)
        json_array_append_new(gaps, json_pack("{so so}", "first", json_from_unsigned(gap->first),
                                              "last", json_from_unsigned(gap->last)));
    json_object_set_new(summary, "bad_messages", json_from_unsigned(feed->bad_messages));
    json_object_set_new(summary, "missing_timeslices",
                        json_from_unsigned(feed->missing_timeslices));
    json_object_set_new(summary, "gaps", gaps);
}

static void add_contents(json_t *summary, const struct outcome *outcome)
{
    const struct request *request = outcome->request;
    const struct counters *total = &outcome->report.total;
    int stored = request->settings.events_only ? COUNT_EVENT_DIGIS : COUNT_DIGIS;
    char *indices = timeslice_set_text(&outcome->report.timeslices);
    json_object_set_new(summary, "stored_digis", json_from_unsigned(total->of[stored]));
    json_object_set_new(summary, "lost_percent", json_real(lost_percent(total)));
    json_object_set_new(summary, "verbatim", json_boolean(request->settings.verbatim));
    if (request->setup.has_run)
        json_object_set_new(summary, "run", json_integer(request->setup.run));
    json_object_set_new(summary, "timeslice_indices", json_string(indices));
    free(indices);
}

static json_t *describe(const struct outcome *outcome)
{
    const struct unpack_report *report = &outcome->report;
    json_t *summary = summary_create(&(struct summary_basics){
        .program = "cbmunpack",
        .execution = {report->backend, report->simd, report->threads},
        .device = report->device_count > 0 ? report->devices[0].gpu.name : NULL,
        .seconds = outcome->seconds,
        .failure = outcome->failure,
    });
    add_seconds(json_object_get(summary, "seconds"), report);
    json_add_counters(summary, &report->total);
    add_contents(summary, outcome);
    json_object_set_new(summary, "truncated", json_boolean(report->truncated));
    json_object_set_new(summary, "archive_bytes", json_from_unsigned(report->archive_bytes));
    json_object_set_new(summary, "output_bytes", json_from_unsigned(outcome->output_bytes));
    json_object_set_new(summary, "output_files", json_from_unsigned(outcome->output_files));
    if (outcome->feed && outcome->feed->is_live)
        add_losses(summary, outcome->feed);
    if (report->device_count > 0)
        add_devices(summary, report);
    return summary;
}

int summary_save(const char *path, const struct outcome *outcome, bool sync, struct error *error)
{
    return summary_write(path, describe(outcome), 6, sync, error);
}

static void tell_losses(const struct feed *feed)
{
    uint64_t bad = feed->bad_messages, missing = feed->missing_timeslices;
    if (bad > 0)
        program_say("skipped %s bad message%s (bad_messages)", text_count(bad).text,
                    text_plural(bad));
    if (missing > 0)
        program_say("the gaps in the indices hold %s timeslice%s (missing_timeslices)",
                    text_count(missing).text, text_plural(missing));
}

void summary_tell(const struct outcome *outcome)
{
    const struct unpack_report *report = &outcome->report;
    const uint64_t *total = report->total.of;
    for (int i = 0; i < COUNTER_KINDS; i++)
        if (counter_specs[i].is_loss && total[i] > 0)
            program_say("dropped %s %s (%s)", text_count(total[i]).text, counter_specs[i].meaning,
                        counter_specs[i].name);
    if (report->losses.count > 0)
        program_say("warning: %s", losses_describe(&report->losses, &report->total).text);
    if (outcome->feed)
        tell_losses(outcome->feed);
    const char *hardware = report->device_count > 0    ? report->devices[0].gpu.name
                           : report->simd != SIMD_NONE ? simd_names[report->simd]
                                                       : "";
    program_say("%s digi%s from %s timeslice%s in %s (%s/s of STS data; %s%s%s, %d thread%s)",
                text_count(total[COUNT_DIGIS]).text, text_plural(total[COUNT_DIGIS]),
                text_count(total[COUNT_TIMESLICES]).text, text_plural(total[COUNT_TIMESLICES]),
                text_duration(outcome->seconds).text,
                text_bytes((double)total[COUNT_BYTES] / outcome->seconds).text,
                backend_names[report->backend], *hardware ? ", " : "", hardware, report->threads,
                text_plural((uint64_t)report->threads));
    uint64_t pulser = total[COUNT_PULSER_DIGIS];
    if (pulser > 0 && outcome->output)
        program_say("%s pulser digi%s %s", text_count(pulser).text, text_plural(pulser),
                    text_ends_with(outcome->output, ".csv") ||
                            text_ends_with(outcome->output, ".rra")
                        ? "left out: only an .h5 file holds the pulser stream"
                        : "stored apart, in /pulser");
    if (outcome->request->settings.trigger.threshold)
        program_say("%s event%s with %s of the digis", text_count(total[COUNT_TRIGGERS]).text,
                    text_plural(total[COUNT_TRIGGERS]), text_count(total[COUNT_EVENT_DIGIS]).text);
    if (outcome->output_files > 1)
        program_say("wrote %s files, the last of them %s (%s in all)",
                    text_count(outcome->output_files).text, outcome->output,
                    text_bytes((double)outcome->output_bytes).text);
    else if (outcome->output)
        program_say("wrote %s (%s)", outcome->output,
                    text_bytes((double)outcome->output_bytes).text);
}
