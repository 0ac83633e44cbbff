#include "unpacker/cli/onlooker.h"

#include "common/program.h"
#include "unpacker/json.h"

static void show_progress(void *context, const struct unpack_progress *progress)
{
    struct onlooker *onlooker = context;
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
    program_say("warning: %s; its whole timeslices are kept", message);
}

void onlooker_start(struct onlooker *onlooker, const char *path, struct unpack_settings *settings)
{
    *onlooker = (struct onlooker){.file.path = path};
    progress_start(&onlooker->bar);
    settings->on_progress = show_progress;
    settings->on_warning = show_warning;
    settings->context = onlooker;
}
