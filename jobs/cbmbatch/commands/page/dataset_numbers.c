#include "jobs/cbmbatch/commands/page/dataset_numbers.h"

#include "common/version.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdlib.h>

enum {
    REPORT_FORMAT_VERSION = 1,
    FEWEST_TO_COMPARE = 3,
    /* Of the median distance from the median: 5.4 standard deviations of a normal distribution. */
    OUTLIER_DISTANCES = 8,
    LEAST_OUTLIER_PERCENT = 20,
};

struct usual_range {
    int64_t median, tolerance; /* UNKNOWN with too few archives */
};

static int compare_numbers(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static int64_t median_of(int64_t *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[count / 2];
}

static int64_t digis_of(const struct archive *archive)
{
    const struct attempt *result = archive_result(archive);
    return result ? result->digis : UNKNOWN;
}

/* Medians, unlike means, do not follow the outliers that they are to show. */
static int find_usual_range(const struct dataset *dataset, struct usual_range *range,
                            struct error *error)
{
    int64_t *numbers = calloc(dataset->count + 1, sizeof *numbers);
    if (!numbers)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < dataset->count; i++)
        if ((numbers[count] = digis_of(&dataset->archives[i])) != UNKNOWN)
            count++;
    *range = (struct usual_range){UNKNOWN, UNKNOWN};
    if (count >= FEWEST_TO_COMPARE) {
        range->median = median_of(numbers, count);
        for (size_t i = 0; i < count; i++)
            numbers[i] = llabs(numbers[i] - range->median);
        int64_t scatter = OUTLIER_DISTANCES * median_of(numbers, count);
        int64_t least = range->median * LEAST_OUTLIER_PERCENT / 100;
        range->tolerance = scatter > least ? scatter : least;
    }
    free(numbers);
    return 0;
}

static json_t *describe_attempt(const struct attempt *attempt)
{
    // clang-format off
    return json_pack("{sI sI ss ss? ss? ss? so so so so}",
        "position", (json_int_t)attempt->position,
        "number", (json_int_t)attempt->number,
        "state", state_names[attempt->state],
        "cause", label_or_null(attempt->cause),
        "node", label_or_null(attempt->node),
        "backend", label_or_null(attempt->backend),
        "queued_at", time_to_json(attempt->queued_at),
        "started_at", time_to_json(attempt->started_at),
        "finished_at", time_to_json(attempt->finished_at),
        "bytes", number_to_json(attempt->bytes));
    // clang-format on
}

static int explain_cause(json_t *explanations, const struct dataset *dataset, const char *name)
{
    if (!name || !*name || json_object_get(explanations, name))
        return 0;
    const struct cause *cause = cause_find(name);
    cause = workload_cause_words(&dataset->manifest, cause);
    return json_object_set_new(
        explanations, name,
        json_pack("{ss? ss?}", "meaning", cause->meaning, "advice", cause->advice));
}

int dataset_add_numbers(json_t *status, const struct dataset *dataset, struct error *error)
{
    struct usual_range usual;
    if (find_usual_range(dataset, &usual, error) < 0)
        return -1;
    json_t *attempts = json_array(), *explanations = json_object();
    int failed = 0;
    for (size_t i = 0; i < dataset->count; i++) {
        const struct archive *archive = &dataset->archives[i];
        int64_t digis = digis_of(archive);
        bool is_outlier = digis != UNKNOWN && usual.median != UNKNOWN &&
                          llabs(digis - usual.median) > usual.tolerance;
        failed |= json_object_update_new(
            json_array_get(json_object_get(status, "archives"), i),
            json_pack("{so sb}", "size", number_to_json(dataset->manifest.archives[i].size),
                      "outlier", is_outlier));
        failed |= explain_cause(explanations, dataset, archive_cause(archive));
        for (size_t number = 0; number < archive->attempt_count; number++) {
            const struct attempt *attempt = &archive->attempts[number].attempt;
            failed |= json_array_append_new(attempts, describe_attempt(attempt));
            failed |= explain_cause(explanations, dataset, attempt->cause);
        }
    }
    // clang-format off
    failed |= json_object_update_new(status, json_pack("{si ss ss so so so so so so}",
        "format_version", REPORT_FORMAT_VERSION,
        "program", "cbmbatch",
        "version", CBM_VERSION,
        "made_at", time_to_json(time_now()),
        "output_bytes", number_to_json((int64_t)overview_of(dataset).output_bytes),
        "median_digis", number_to_json(usual.median),
        "digi_tolerance", number_to_json(usual.tolerance),
        "attempts", attempts,
        "causes", explanations));
    // clang-format on
    return failed ? error_no_memory(error) : 0;
}
