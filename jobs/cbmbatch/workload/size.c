#include "jobs/cbmbatch/workload/size.h"

#include "jobs/cbmbatch/workload/settings.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_SECONDS = 20
};

static double bytes_per_digi(const struct manifest *manifest)
{
    if (strcmp(manifest->format, "csv") == 0)
        return 32;
    if (!settings_value(manifest->settings, "compress"))
        return 8;
    return strcmp(manifest->format, "rra") == 0 ? 6.5 : 3.5;
}

struct size_sample workload_sample(const struct manifest *manifest, const char *path)
{
    struct size_sample sample = {-1, -1};
    if (manifest->description)
        return sample;
    struct words command = {0};
    WORDS_ADD(&command, manifest->program, manifest->workload);
    settings_add_words(&command, manifest, (const char *const[]){"skip", "limit", NULL});
    /* A login node's CPUs and GPUs are for everyone. */
    WORDS_ADD(&command, "--limit=1", "--backend=cpu", "--threads=1", "--summary", "-", path);
    const char *kept = settings_value(manifest->settings, "events-only") ? "event_digis" : "digis";
    struct process_output output;
    struct error ignored;
    if (process_run(&command, SAMPLE_SECONDS, &output, &ignored) == 0 && output.exit_code == 0) {
        json_t *summary = json_loads(output.out, 0, NULL);
        int64_t digis = number_from_json(json_object_get(summary, kept)),
                bytes = number_from_json(json_object_get(summary, "archive_bytes"));
        if (digis >= 0 && bytes > 0) {
            sample.output_per_timeslice = (double)digis * bytes_per_digi(manifest);
            sample.output_per_input_byte = sample.output_per_timeslice / (double)bytes;
        }
        json_decref(summary);
    }
    process_output_free(&output);
    words_free(&command);
    return sample;
}

double workload_estimate(const struct manifest *manifest, struct size_sample sample, int64_t size)
{
    double whole = sample.output_per_input_byte * (double)size;
    const char *limit = settings_value(manifest->settings, "limit");
    double limited = limit ? strtod(limit, NULL) * sample.output_per_timeslice : whole;
    return limited < whole ? limited : whole;
}

/* Whether format or backend take several times as long as the usual ones. */
static bool is_slow(const struct manifest *manifest, const json_t *options)
{
    const char *backend = workload_backend(manifest, options);
    return strcmp(manifest->format, "csv") == 0 ||
           (backend && strcasecmp(backend, "reference") == 0);
}

struct needs workload_needs(const struct manifest *manifest, const json_t *options, int64_t size,
                            bool gpu)
{
    struct needs needs =
        resources_estimate(size, manifest->description || is_slow(manifest, options), gpu);
    if (!manifest->description && strcmp(manifest->format, "rra") == 0 &&
        settings_value(manifest->settings, "compress"))
        needs.megabytes += resources_megabytes_for_digis(size);
    int64_t minutes = number_from_json(json_object_get(manifest->description, "minutes"));
    int64_t megabytes = number_from_json(json_object_get(manifest->description, "megabytes"));
    needs.minutes = minutes > 0 ? (uint64_t)minutes : needs.minutes;
    needs.megabytes = megabytes > 0 ? (uint64_t)megabytes : needs.megabytes;
    return needs;
}
