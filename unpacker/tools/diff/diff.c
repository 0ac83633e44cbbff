#include "unpacker/tools/diff/diff.h"

#include "unpacker/tools/diff/window.h"
#include "unpacker/tools/merge/timeline.h"

#include <stdlib.h>
#include <string.h>

struct side {
    struct timeline timeline;
    struct batch batch;
    struct window windows[STREAM_KINDS];
    /* Of the index that is being compared: */
    size_t end;       /* its timeslices lie before this in the timeline's order */
    bool is_sorted;   /* if not, all digis are read before any is compared */
    uint64_t horizon; /* all keys below it have been read */
    uint64_t start;   /* 0 if it is not known */
};

struct comparison {
    struct diff_report *report;
    struct side sides[SIDES];
    uint64_t index;
    bool is_left_out;
    bool has_csv; /* whose rows may come in any order, so that a repeated index means nothing */
};

static void count_lone(struct comparison *comparison, int side, int stream, uint64_t key)
{
    struct diff_report *report = comparison->report;
    struct stream_tally *tally = &report->sides[side].streams[stream];
    tally->modules[key_module(key)].lone++;
    if (tally->total.lone++ == 0)
        tally->first_lone = (struct lone_digi){comparison->index, key_time(key),
                                               report->modules.addresses[key_module(key)],
                                               key_channel(key), key_adc(key)};
}

static void compare_below(struct comparison *comparison, int stream, uint64_t limit)
{
    size_t a_count = 0, b_count = 0;
    uint64_t *a = window_take(&comparison->sides[0].windows[stream], limit, &a_count);
    uint64_t *b = window_take(&comparison->sides[1].windows[stream], limit, &b_count);
    if (a_count == b_count && (a_count == 0 || memcmp(a, b, a_count * sizeof *a) == 0))
        return;
    comparison->report->order_differs = true;
    sort_equal_times(a, a_count);
    sort_equal_times(b, b_count);
    for (size_t i = 0, j = 0; i < a_count || j < b_count;) {
        if (j == b_count || (i < a_count && a[i] < b[j])) {
            count_lone(comparison, 0, stream, a[i++]);
        } else if (i == a_count || b[j] < a[i]) {
            count_lone(comparison, 1, stream, b[j++]);
        } else {
            i++;
            j++;
        }
    }
}

static int read_more(struct comparison *comparison, int number, struct error *error)
{
    struct side *side = &comparison->sides[number];
    if (timeline_next(&side->timeline, &side->batch, error) < 0)
        return -1;
    side->start = side->batch.timeslice_start;
    for (int stream = 0; stream < comparison->report->stream_count; stream++) {
        const struct digis *digis = BATCH_STREAM(&side->batch, stream);
        struct stream_tally *tally = &comparison->report->sides[number].streams[stream];
        if (comparison->is_left_out)
            continue;
        if (window_add(&side->windows[stream], digis, error) < 0)
            return -1;
        tally->total.digis += digis->count;
        for (size_t i = 0; i < digis->count; i++)
            tally->modules[digis->module[i]].digis++;
    }
    const struct digis *digis = &side->batch.digis;
    if (side->timeline.done == side->end) {
        side->horizon = UINT64_MAX;
        if (!side->is_sorted)
            window_sort(&side->windows[STREAM_MAIN]);
        comparison->report->order_differs |= !side->is_sorted;
    } else if (side->is_sorted && digis->count > 0) {
        side->horizon = key_of_time(digis->time[digis->count - 1]);
    }
    return 0;
}

static void compare_starts(struct comparison *comparison)
{
    struct diff_report *report = comparison->report;
    uint64_t a = comparison->sides[0].start, b = comparison->sides[1].start;
    if (a == 0 || b == 0 || a == b || report->shifted_timeslices++ > 0)
        return;
    report->first_shifted = comparison->index;
    report->first_shifted_starts[0] = a;
    report->first_shifted_starts[1] = b;
}

/* Compares the next `counts` timeslices of each side as one. Returns 1 if they had digis. */
static int compare_timeslices(struct comparison *comparison, const size_t counts[SIDES],
                              struct error *error)
{
    struct side *a = &comparison->sides[0], *b = &comparison->sides[1];
    for (int number = 0; number < SIDES; number++) {
        struct side *side = &comparison->sides[number];
        const struct timeline *timeline = &side->timeline;
        side->end = timeline->done + counts[number];
        side->is_sorted = counts[number] == 1 && timeline->order[timeline->done]->is_sorted;
        side->horizon = counts[number] ? 0 : UINT64_MAX;
        side->start = 0;
    }
    bool has_digis = false;
    while (a->horizon < UINT64_MAX || b->horizon < UINT64_MAX) {
        int behind = b->horizon < a->horizon;
        if (read_more(comparison, behind, error) < 0)
            return -1;
        has_digis |= comparison->sides[behind].batch.digis.count > 0;
        compare_below(comparison, STREAM_MAIN, a->horizon < b->horizon ? a->horizon : b->horizon);
    }
    window_sort(&a->windows[STREAM_PULSER]);
    window_sort(&b->windows[STREAM_PULSER]);
    compare_below(comparison, STREAM_PULSER, UINT64_MAX);
    compare_starts(comparison);
    return has_digis;
}

static int compare_index(struct comparison *comparison, bool only_common, struct error *error)
{
    struct diff_report *report = comparison->report;
    size_t counts[SIDES], rounds = 1;
    for (int number = 0; number < SIDES; number++) {
        const struct timeline *timeline = &comparison->sides[number].timeline;
        counts[number] = timeline_count_index(timeline, timeline->done, comparison->index);
    }
    /* An index that is repeated alike in both files pairs its timeslices in their order. */
    if (counts[0] == counts[1] && !comparison->has_csv) {
        rounds = counts[0];
        counts[0] = counts[1] = 1;
    }
    bool is_common = counts[0] > 0 && counts[1] > 0;
    comparison->is_left_out = only_common && !is_common;
    for (size_t round = 0; round < rounds; round++) {
        int has_digis = compare_timeslices(comparison, counts, error);
        if (has_digis < 0)
            return -1;
        report->timeslices += is_common;
        struct diff_side *owner = &report->sides[counts[0] == 0];
        if (!is_common && has_digis && owner->lone_timeslices++ == 0)
            owner->first_lone_timeslice = comparison->index;
    }
    return 0;
}

/* Returns false at the end of both files. */
static bool find_next_index(struct comparison *comparison)
{
    bool found = false;
    for (int number = 0; number < SIDES; number++) {
        const struct timeline *timeline = &comparison->sides[number].timeline;
        if (timeline->done == timeline->count)
            continue;
        uint64_t index = timeline->order[timeline->done]->index;
        comparison->index = found && comparison->index < index ? comparison->index : index;
        found = true;
    }
    return found;
}

static int list_side(struct comparison *comparison, int number, const struct diff_options *options,
                     struct error *error)
{
    struct timeline *timeline = &comparison->sides[number].timeline;
    *timeline = (struct timeline){.modules = &comparison->report->modules,
                                  .takes_any_order = true,
                                  .spool = {.folder = options->spool_folder}};
    struct digi_reader *reader = digi_reader_open(options->paths[number], error);
    if (!reader)
        return -1;
    comparison->report->sides[number].settings = json_incref(reader->settings);
    comparison->report->sides[number].has_pulser = reader->has_pulser;
    comparison->has_csv |= reader->format == &csv_reader_format;
    int status = timeline_add(timeline, reader, error);
    digi_reader_close(reader);
    return status < 0 ? -1 : timeline_sort(timeline, error);
}

static int compare_files(struct comparison *comparison, const struct diff_options *options,
                         struct error *error)
{
    struct diff_report *report = comparison->report;
    for (int number = 0; number < SIDES; number++)
        if (list_side(comparison, number, options, error) < 0)
            return -1;
    report->stream_count =
        report->sides[0].has_pulser && report->sides[1].has_pulser ? STREAM_KINDS : 1;
    while (find_next_index(comparison))
        if (compare_index(comparison, options->only_common, error) < 0)
            return -1;
    return 0;
}

struct diff_report *diff_files(const struct diff_options *options, struct error *error)
{
    struct comparison comparison = {.report = calloc(1, sizeof *comparison.report)};
    int status =
        comparison.report ? compare_files(&comparison, options, error) : error_no_memory(error);
    for (struct side *side = comparison.sides; side < comparison.sides + SIDES; side++) {
        timeline_free(&side->timeline);
        batch_free(&side->batch);
        for (int stream = 0; stream < STREAM_KINDS; stream++)
            buffer_free(&side->windows[stream].storage);
    }
    if (status == 0)
        return comparison.report;
    diff_report_free(comparison.report);
    return NULL;
}

void diff_report_free(struct diff_report *report)
{
    for (int number = 0; report && number < SIDES; number++)
        json_decref(report->sides[number].settings);
    free(report);
}
