#include "unpacker/core/unpack.h"

#include "unpacker/pipeline/choice.h"
#include "unpacker/pipeline/pipeline.h"
#include "unpacker/source/inputs.h"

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
    return status == 0 ? inputs_check_loss(settings, report, error) : -1;
}

int unpack_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error)
{
    if (!settings->has_max_loss ||
        losses_check(&report->losses, &report->total, settings->max_loss, error) == 0)
        return 0;
    return settings->input_count == 1 ? error_prefix(error, "%s", settings->inputs[0]) : -1;
}

void unpack_report_free(struct unpack_report *report)
{
    free(report->links);
    report->links = NULL;
    timeslice_set_free(&report->timeslices);
}
