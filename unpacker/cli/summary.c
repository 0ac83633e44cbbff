#include "unpacker/cli/summary.h"

#include "common/atomic_file.h"
#include "common/program.h"
#include "common/text.h"
#include "common/version.h"
#include "unpacker/json.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    SUMMARY_FORMAT_VERSION = 1
};

static json_t *describe_seconds(const struct outcome *outcome)
{
    json_t *seconds = json_object();
    for (int stage = 0; stage < STAGE_KINDS; stage++)
        json_object_set_new(seconds, stage_names[stage], json_real(outcome->report.seconds[stage]));
    json_object_set_new(seconds, "startup", json_real(outcome->report.startup_seconds));
    json_object_set_new(seconds, "total", json_real(outcome->seconds));
    return seconds;
}

static void add_devices(json_t *summary, const struct unpack_report *report)
{
    json_t *list = json_array();
    for (const struct device_report *device = report->devices;
         device < report->devices + report->device_count; device++)
        json_array_append_new(list, json_pack("{si so sI}", "number", device->number, "name",
                                              json_from_text(device->name), "timeslices",
                                              (json_int_t)device->timeslices));
    json_object_set_new(summary, "device", json_from_text(report->devices[0].name));
    json_object_set_new(summary, "devices", list);
}

static void add_failure(json_t *summary, const struct error *failure)
{
    json_object_set_new(summary, "error", json_from_text(failure->message));
    if (failure->remedy[0])
        json_object_set_new(summary, "remedy", json_from_text(failure->remedy));
    json_object_set_new(summary, "cause", json_string(error_kind_name(failure->kind)));
    json_object_set_new(summary, "exit_code", json_integer(error_exit_code(failure->kind)));
}

static json_t *describe(const struct outcome *outcome)
{
    const struct unpack_report *report = &outcome->report;
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    json_t *summary = json_pack("{si ss ss}", "format_version", SUMMARY_FORMAT_VERSION, "program",
                                "cbmunpack", "version", CBM_VERSION);
    json_add_counters(summary, &report->total);
    // clang-format off
    json_object_update_new(summary, json_pack("{sb ss ss si so sI sI sI}",
        "truncated", report->truncated,
        "backend", backend_names[report->backend],
        "simd", simd_names[report->simd],
        "threads", report->threads,
        "seconds", describe_seconds(outcome),
        "archive_bytes", (json_int_t)report->archive_bytes,
        "output_bytes", (json_int_t)outcome->output_bytes,
        "peak_memory_bytes", (json_int_t)usage.ru_maxrss * 1024));
    // clang-format on
    if (report->device_count > 0)
        add_devices(summary, report);
    if (outcome->failure)
        add_failure(summary, outcome->failure);
    return summary;
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* Such as a pipe or /dev/null, which cannot be replaced like a file. */
static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

int summary_check(const char *path, struct error *error)
{
    struct atomic_file file = {0};
    if (!is_standard_output(path) && !is_stream(path) && atomic_file_open(&file, path, error) < 0)
        return -1;
    atomic_file_discard(&file);
    return 0;
}

static int save_text(const char *path, const char *text, bool sync, struct error *error)
{
    if (is_standard_output(path)) {
        fputs(text, stdout);
        return 0;
    }
    if (!is_stream(path))
        return atomic_file_save(path, text, strlen(text), sync, error);
    FILE *stream = fopen(path, "we");
    if (stream)
        fputs(text, stream);
    return stream && fclose(stream) == 0
               ? 0
               : error_errno(error, ERROR_WRITE, "%s: cannot write", path);
}

int summary_save(const char *path, const struct outcome *outcome, bool sync, struct error *error)
{
    json_t *summary = describe(outcome);
    char *object = json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(6)), *text = NULL;
    int status = -1;
    if (object && asprintf(&text, "%s\n", object) >= 0) {
        status = save_text(path, text, sync, error);
        free(text);
    } else {
        error_no_memory(error);
    }
    free(object);
    json_decref(summary);
    return status;
}

void summary_tell(const struct outcome *outcome)
{
    const struct unpack_report *report = &outcome->report;
    const uint64_t *total = report->total.of;
    for (int i = 0; i < COUNTER_KINDS; i++)
        if (counter_specs[i].is_loss && total[i] > 0)
            program_say("dropped %s %s (%s)", text_count(total[i]).text, counter_specs[i].meaning,
                        counter_specs[i].name);
    const char *hardware = report->device_count > 0    ? report->devices[0].name
                           : report->simd != SIMD_NONE ? simd_names[report->simd]
                                                       : "";
    program_say("%s digi%s from %s timeslice%s in %s (%s/s of STS data; %s%s%s, %d thread%s)",
                text_count(total[COUNT_DIGIS]).text, text_plural(total[COUNT_DIGIS]),
                text_count(total[COUNT_TIMESLICES]).text, text_plural(total[COUNT_TIMESLICES]),
                text_duration(outcome->seconds).text,
                text_bytes((double)total[COUNT_BYTES] / outcome->seconds).text,
                backend_names[report->backend], *hardware ? ", " : "", hardware, report->threads,
                text_plural((uint64_t)report->threads));
    if (total[COUNT_TRIGGERS] > 0)
        program_say("%s event%s with %s of the digis", text_count(total[COUNT_TRIGGERS]).text,
                    text_plural(total[COUNT_TRIGGERS]), text_count(total[COUNT_EVENT_DIGIS]).text);
    if (outcome->output)
        program_say("wrote %s (%s)", outcome->output,
                    text_bytes((double)outcome->output_bytes).text);
}
