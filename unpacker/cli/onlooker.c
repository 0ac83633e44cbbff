#include "unpacker/cli/onlooker.h"

#include "common/atomic_file.h"
#include "common/clock.h"
#include "common/program.h"
#include "unpacker/json.h"

#include <stdlib.h>

static const double SECONDS_BETWEEN_SAVES = 0.5;

static void save(struct onlooker *onlooker, const struct unpack_progress *progress)
{
    json_t *object = json_pack("{sf sI}", "fraction", progress->fraction, "archive_bytes",
                               (json_int_t)progress->archive_bytes);
    json_add_counters(object, progress->total);
    char *text = json_dumps(object, JSON_REAL_PRECISION(4));
    struct error error;
    /* The digis matter more than this file. */
    if (text && atomic_file_save(onlooker->path, text, strlen(text), false, &error) < 0) {
        progress_clear(&onlooker->bar);
        program_say("warning: %s", error.message);
        onlooker->path = NULL;
    }
    free(text);
    json_decref(object);
}

static void show_progress(void *context, const struct unpack_progress *progress)
{
    struct onlooker *onlooker = context;
    progress_update(&onlooker->bar, progress->fraction, progress->sts_bytes);
    uint64_t timeslices = progress->total->of[COUNT_TIMESLICES];
    if (!onlooker->path || timeslices == onlooker->timeslices_saved ||
        clock_seconds() - onlooker->last_saved < SECONDS_BETWEEN_SAVES)
        return;
    save(onlooker, progress);
    onlooker->last_saved = clock_seconds();
    onlooker->timeslices_saved = timeslices;
}

static void show_warning(void *context, const char *message)
{
    progress_clear(&((struct onlooker *)context)->bar);
    program_say("warning: %s; its whole timeslices are kept", message);
}

void onlooker_start(struct onlooker *onlooker, const char *path, struct unpack_settings *settings)
{
    *onlooker = (struct onlooker){.path = path};
    progress_start(&onlooker->bar);
    settings->on_progress = show_progress;
    settings->on_warning = show_warning;
    settings->context = onlooker;
}
