#include "jobs/cbmbatch/record/histograms.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define HISTOGRAM_FOLDER "histograms"

static struct path path_of(const char *directory, int64_t position, int64_t number)
{
    return record_path(directory, HISTOGRAM_FOLDER "/%" PRId64 ".%" PRId64 ".hist", position,
                       number);
}

struct path histograms_draft(const char *directory, const struct attempt *attempt)
{
    return path_join(attempt_work_folder(directory, attempt).text, "histograms");
}

struct path histograms_path(const char *directory, const struct attempt *attempt)
{
    return path_of(directory, attempt->position, attempt->number);
}

void histograms_keep(const char *directory, const struct attempt *attempt)
{
    mkdir(record_path(directory, HISTOGRAM_FOLDER).text, 0777);
    rename(histograms_draft(directory, attempt).text, histograms_path(directory, attempt).text);
}

void histograms_drop_earlier(const char *directory, const struct attempt *attempt)
{
    for (int64_t number = 1; number < attempt->number; number++)
        unlink(path_of(directory, attempt->position, number).text);
}
