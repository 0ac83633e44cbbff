#include "unpacker/cli/progress.h"

#include "common/clock.h"
#include "common/program.h"
#include "common/text.h"
#include "unpacker/source/feed.h"

#include <stdio.h>

static const double SECONDS_PER_RATE = 1;

static void show_rates(struct progress_display *display, const struct unpack_report *report)
{
    if (!display->bar.enabled || clock_seconds() - display->rates_since < SECONDS_PER_RATE)
        return;
    double seconds = clock_lap(&display->rates_since);
    const uint64_t *now = report->detectors.of, *before = display->counted.of;
    const struct feed *feed = display->feed;
    char line[256], losses[100] = "";
    if (feed && feed->is_live)
        snprintf(losses, sizeof losses, "  %s missing  %s bad",
                 text_count(feed->missing_timeslices).text, text_count(feed->bad_messages).text);
    snprintf(
        line, sizeof line, "%s timeslice%s  %s/s  %s digis/s%s",
        text_count(report->tallies.timeslices).text, text_plural(report->tallies.timeslices),
        text_bytes((double)(now[COUNT_BYTES] - before[COUNT_BYTES]) / seconds).text,
        text_count((uint64_t)((double)(now[COUNT_DIGIS] - before[COUNT_DIGIS]) / seconds)).text,
        losses);
    progress_show(&display->bar, line);
    display->counted = report->detectors;
}

void progress_display_show(void *display, double fraction, uint64_t bytes)
{
    if (fraction > 0)
        progress_update(&((struct progress_display *)display)->bar, fraction, bytes);
}

void progress_display_follow(void *context, const struct unpack_progress *progress)
{
    struct progress_display *display = context;
    const struct unpack_report *report = progress->report;
    if (display->feed || progress->fraction == 0)
        show_rates(display, report);
    else
        progress_update(&display->bar, progress->fraction, progress->bytes);
    uint64_t timeslices = report->tallies.timeslices;
    if (timeslices == display->timeslices_saved || !progress_file_is_due(&display->file))
        return;
    json_t *counts = json_pack("{sI}", "archive_bytes", (json_int_t)report->archive_bytes);
    unpack_report_to_json(report, counts);
    progress_file_save(&display->file, progress->fraction, counts, &display->bar);
    display->timeslices_saved = timeslices;
}

static void show_warning(void *context, const char *message)
{
    progress_clear(&((struct progress_display *)context)->bar);
    program_say("warning: %s", message);
}

void progress_display_start(struct progress_display *display, const char *path,
                            struct input_settings *source)
{
    *display = (struct progress_display){
        .file.path = path, .feed = source->feed, .rates_since = clock_seconds()};
    progress_start(&display->bar);
    source->on_warning = show_warning;
    source->context = display;
}
