#include "unpacker/tools/report/runs.h"

#include "common/text.h"
#include "common/timeslice_set.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_NOTES = 10
};

static int by_run_then_index(const void *one, const void *other)
{
    const struct timeslice_count *a = one, *b = other;
    if (a->run != b->run)
        return a->run < b->run ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Inputs that do not say their run belong to that of the others, if there is only one. */
static void settle_runs(struct timeslice_count *timeslices, size_t count)
{
    uint64_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (known && timeslices[i].run && timeslices[i].run != known)
            return;
        known = timeslices[i].run ? timeslices[i].run : known;
    }
    for (size_t i = 0; i < count; i++)
        timeslices[i].run = known;
}

static int cover_run(const struct timeslice_count *timeslices, size_t count,
                     struct timeslice_coverage *coverage, struct error *error)
{
    struct timeslice_set set = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = timeslice_set_add(&set, timeslices[i].index, error);
    if (status == 0)
        status = timeslice_sets_cover(&set, 1, coverage, error);
    timeslice_set_free(&set);
    return status;
}

static json_t *describe_run(uint64_t run, const struct timeslice_coverage *coverage)
{
    // clang-format off
    return json_pack("{so so so so so ss ss}",
        "run", run ? json_from_unsigned(run) : json_null(),
        "first_timeslice", json_from_unsigned(coverage->first),
        "last_timeslice", json_from_unsigned(coverage->last),
        "missing_timeslices", json_from_unsigned(coverage->missing),
        "repeated_timeslices", json_from_unsigned(coverage->repeated),
        "missing_indices", coverage->missing_text,
        "repeated_indices", coverage->repeated_text);
    // clang-format on
}

static json_t *note_of(uint64_t run, const struct timeslice_coverage *coverage)
{
    char name[32] = "the run";
    if (run)
        snprintf(name, sizeof name, "run %" PRIu64, run);
    return json_sprintf("The inputs are missing %s timeslice%s of %s: %s.",
                        text_count(coverage->missing).text, text_plural(coverage->missing), name,
                        coverage->missing_text);
}

int report_add_runs(json_t *numbers, struct histograms *histograms, struct error *error)
{
    struct timeslice_count *timeslices = histograms->timeslices.data;
    size_t count = histograms->timeslice_count, noted = 0;
    json_t *runs = json_array(), *notes = json_object_get(numbers, "notes");
    uint64_t missing = 0, repeated = 0;
    if (json_object_set_new(numbers, "runs", runs) < 0)
        return error_no_memory(error);
    settle_runs(timeslices, count);
    if (count > 0)
        qsort(timeslices, count, sizeof *timeslices, by_run_then_index);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t run = timeslices[first].run;
        while (end < count && timeslices[end].run == run)
            end++;
        struct timeslice_coverage coverage = {0};
        if (cover_run(timeslices + first, end - first, &coverage, error) < 0)
            return -1;
        json_array_append_new(runs, describe_run(run, &coverage));
        missing += coverage.missing;
        repeated += coverage.repeated;
        if (coverage.missing > 0 && noted++ < MOST_NOTES)
            json_array_append_new(notes, note_of(run, &coverage));
    }
    if (noted > MOST_NOTES)
        json_array_append_new(
            notes, json_sprintf("In all, %s runs are missing timeslices.", text_count(noted).text));
    json_object_set_new(numbers, "missing_timeslices", json_from_unsigned(missing));
    json_object_set_new(numbers, "repeated_timeslices", json_from_unsigned(repeated));
    return 0;
}
