#include "unpacker/core/unpack.h"

#include "unpacker/pipeline/choice.h"
#include "unpacker/pipeline/pipeline.h"

#include <stdlib.h>

const char *const rules_names[] = {"plain", "production", "cbmreco", NULL};
const char *const stage_names[] = {"read", "decode", "sort", "trigger", "write", NULL};

int unpack_run(const struct unpack_settings *settings, struct sink *sink,
               struct unpack_report *report, struct error *error)
{
    *report = (struct unpack_report){0};
    report->links = calloc(settings->cabling->link_count, sizeof *report->links);
    if (!report->links)
        return error_no_memory(error);
    struct backend *backend = choose_backend(settings, sink, report, error);
    if (!backend)
        return -1;
    int status = pipeline_run(settings, backend, sink, report, error);
    /* An input without data must not hide that the backend is unusable. */
    if (status == 0 && backend->wait)
        status = backend->wait(backend, error);
    backend->destroy(backend);
    return status;
}

void unpack_report_free(struct unpack_report *report)
{
    free(report->links);
    report->links = NULL;
}
