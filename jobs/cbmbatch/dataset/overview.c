#include "jobs/cbmbatch/dataset/overview.h"

#include "jobs/cbmbatch/strings.h"

#include <stdlib.h>
#include <string.h>

struct span {
    int64_t start, end;
};

static int compare_spans(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

/* Time in the queue and between reruns does not count. */
static double seconds_covered(struct span *spans, size_t count)
{
    qsort(spans, count, sizeof *spans, compare_spans);
    int64_t covered = 0, reached = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t start = spans[i].start > reached ? spans[i].start : reached;
        if (spans[i].end > start) {
            covered += spans[i].end - start;
            reached = spans[i].end;
        }
    }
    return (double)covered / 1000;
}

static uint64_t or_zero(int64_t number)
{
    return number > 0 ? (uint64_t)number : 0;
}

/* Whether a job that waits for this reason will not start by itself. */
static bool needs_a_person(const char *reason)
{
    static const char *const parts[] = {"Held",    "held",           "Partition",       "Never",
                                        "Invalid", "BadConstraints", "ReqNodeNotAvail", NULL};
    return text_has_any(reason, parts);
}

struct overview overview_of(const struct dataset *dataset)
{
    struct overview overview = {.seconds_left = -1};
    struct span *spans = calloc(dataset->count + 1, sizeof *spans);
    size_t span_count = 0, tasks_left = 0;
    uint64_t bytes_left = 0;
    for (size_t i = 0; i < dataset->count; i++) {
        enum state state = archive_state(&dataset->archives[i]);
        const struct attempt *result = archive_result(&dataset->archives[i]);
        overview.counts[state]++;
        overview.unsettled += !state_is_settled(state);
        overview.active += state_is_active(state);
        if (state_is_active(state) || (state == STATE_PENDING && dataset->planned > 0)) {
            tasks_left++;
            bytes_left += or_zero(dataset->manifest.archives[i].size);
        }
        if (!result)
            continue;
        overview.truncated += archive_is_truncated(&dataset->archives[i]);
        overview.lossy += archive_has_lost_data(&dataset->archives[i]);
        overview.digis += or_zero(result->digis);
        overview.bytes += or_zero(result->bytes);
        overview.output_bytes += or_zero(result->output_bytes);
        if (spans && result->started_at != UNKNOWN)
            spans[span_count++] = (struct span){result->started_at, result->finished_at};
    }
    double seconds = spans ? seconds_covered(spans, span_count) : 0;
    free(spans);
    if (seconds > 0)
        overview.bytes_per_second = (double)overview.bytes / seconds;
    if (seconds <= 0 || tasks_left == 0 ||
        (overview.counts[STATE_RUNNING] == 0 && needs_a_person(dataset->waiting_reason)))
        return overview;
    /* A simulation reports no bytes. */
    overview.seconds_left = overview.bytes > 0 ? (double)bytes_left / overview.bytes_per_second
                                               : seconds * (double)tasks_left / (double)span_count;
    return overview;
}
