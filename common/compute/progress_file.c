#include "common/compute/progress_file.h"

#include "common/atomic_file.h"
#include "common/clock.h"
#include "common/program.h"

#include <stdlib.h>
#include <string.h>

static const double USUAL_SECONDS = 0.5;

bool is_progress_file(const struct old_file *file)
{
    return old_file_starts_with(file, "{\"") && old_file_contains(file, ", \"fraction\": ");
}

bool progress_file_is_due(const struct progress_file *file)
{
    return file->path && clock_seconds() >= file->next_save;
}

static double seconds_between_saves(void)
{
    const char *given = getenv("CBM_PROGRESS_SECONDS");
    double seconds = given ? strtod(given, NULL) : 0;
    return seconds > 0 ? seconds : USUAL_SECONDS;
}

void progress_file_save(struct progress_file *file, double fraction, json_t *counts,
                        struct progress *bar)
{
    json_object_set_new(counts, "fraction", json_real(fraction));
    char *text = json_dumps(counts, JSON_REAL_PRECISION(4));
    struct error error;
    if (text && atomic_file_save(file->path, text, strlen(text), false, &error) < 0) {
        progress_clear(bar);
        program_say("warning: %s", error.message);
        file->path = NULL;
    }
    free(text);
    json_decref(counts);
    file->next_save = clock_seconds() + seconds_between_saves();
}
