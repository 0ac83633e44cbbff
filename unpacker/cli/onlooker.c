#include "unpacker/cli/onlooker.h"

#include "common/clock.h"
#include "common/program.h"
#include "common/text.h"
#include "unpacker/core/json.h"
#include "unpacker/source/feed.h"

#include <stdio.h>

static const double SECONDS_PER_RATE = 1;

static void show_rates(struct onlooker *onlooker, const struct counters *total)
{
    if (!onlooker->bar.enabled || clock_seconds() - onlooker->rates_since < SECONDS_PER_RATE)
        return;
    double seconds = clock_lap(&onlooker->rates_since);
    const uint64_t *now = total->of, *before = onlooker->counted.of;
    const struct feed *feed = onlooker->feed;
    char line[256], losses[100] = "";
    if (feed && feed->is_live)
        snprintf(losses, sizeof losses, "  %s missing  %s bad",
                 text_count(feed->missing_timeslices).text, text_count(feed->bad_messages).text);
    snprintf(
        line, sizeof line, "%s timeslice%s  %s/s  %s digis/s%s",
        text_count(now[COUNT_TIMESLICES]).text, text_plural(now[COUNT_TIMESLICES]),
        text_bytes((double)(now[COUNT_BYTES] - before[COUNT_BYTES]) / seconds).text,
        text_count((uint64_t)((double)(now[COUNT_DIGIS] - before[COUNT_DIGIS]) / seconds)).text,
        losses);
    progress_show(&onlooker->bar, line);
    onlooker->counted = *total;
}

static void show_progress(void *context, const struct unpack_progress *progress)
{
    struct onlooker *onlooker = context;
    if (onlooker->feed || progress->fraction == 0)
        show_rates(onlooker, progress->total);
    else
        progress_update(&onlooker->bar, progress->fraction, progress->sts_bytes);
    uint64_t timeslices = progress->total->of[COUNT_TIMESLICES];
    if (timeslices == onlooker->timeslices_saved || !progress_file_is_due(&onlooker->file))
        return;
    json_t *counts = json_pack("{sI}", "archive_bytes", (json_int_t)progress->archive_bytes);
    json_add_counters(counts, progress->total);
    progress_file_save(&onlooker->file, progress->fraction, counts, &onlooker->bar);
    onlooker->timeslices_saved = timeslices;
}

static void show_warning(void *context, const char *message)
{
    progress_clear(&((struct onlooker *)context)->bar);
    program_say("warning: %s", message);
}

void onlooker_start(struct onlooker *onlooker, const char *path, struct unpack_settings *settings)
{
    *onlooker = (struct onlooker){
        .file.path = path, .feed = settings->feed, .rates_since = clock_seconds()};
    progress_start(&onlooker->bar);
    settings->on_progress = show_progress;
    settings->on_warning = show_warning;
    settings->context = onlooker;
}
